"""The version of one function's code: its own text and that of all it can reach, so other edits leave it current."""

import ast
import inspect
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from p2app_orchestration.storage.fingerprints import code_files, fingerprint, versions
from p2app_orchestration.storage.sql_files import PACKAGE_FOLDER, SQL_FOLDER

# They pass on a stage's arguments, which have their own place in its fingerprint.
_WIRING = {PACKAGE_FOLDER / "defs" / "stages.py", PACKAGE_FOLDER / "project.py"}
# Parsing every module would cost more than most stages do.
_IMPORT = re.compile(rf"from {PACKAGE_FOLDER.name}([\w.]*) import (\([^)]*\)|.*)")


@cache
def code_version(function: Callable) -> str:
    """It also covers the versions of the numerical libraries."""
    files = code_files()
    return fingerprint(_own_text(function), sorted(files[path] for path in files_reached(function)), versions())


def files_reached(function: Callable) -> set[Path]:
    """The modules, SQL files, tables and templates that a function may use. If in doubt, a file is among them."""
    reached, pending = set(), _named_in(_own_text(function))
    while pending:
        reached.add(path := pending.pop())
        pending |= _used_by(path) - reached
    return reached


@cache
def _own_text(function: Callable) -> str:
    """The function, and the imports, constants and helpers of its module that it needs."""
    statements = _statements(Path(inspect.getfile(function)))
    needed: dict[str, list[ast.stmt]] = {}
    pending = {function.__qualname__.split(".")[0]}
    while pending:
        name = pending.pop()
        needed[name] = statements.get(name, [])
        nodes = (node for statement in needed[name] for node in ast.walk(statement))
        pending |= {node.id for node in nodes if isinstance(node, ast.Name)} - set(needed)
    return "\n".join(ast.unparse(statement) for name in sorted(needed) for statement in needed[name])


@cache
def _statements(module: Path) -> dict[str, list[ast.stmt]]:
    """The top-level statements that define each name."""
    found: dict[str, list[ast.stmt]] = {}
    for statement in ast.parse(module.read_bytes()).body:
        if isinstance(statement, ast.ImportFrom):
            for alias in statement.names:
                found[alias.asname or alias.name] = [ast.ImportFrom(statement.module, [alias], statement.level)]
        elif isinstance(statement, ast.FunctionDef | ast.ClassDef):
            found[statement.name] = [statement]
        else:
            for node in ast.walk(statement):
                if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    found.setdefault(node.id, []).append(statement)
    return found


@cache
def _used_by(path: Path) -> frozenset[Path]:
    if path.suffix != ".py":
        return frozenset()
    named = _named_in(text := path.read_text(encoding="utf-8"))
    if any(word in text for word in ("importlib.resources", "PackageLoader", "__file__")):
        # It may read any table or template in its folder, or below that.
        named |= {file for file in code_files() if file.suffix not in (".py", ".sql") and path.parent in file.parents}
    return frozenset(named)


def _named_in(text: str) -> set[Path]:
    named = set()
    for module, names in _IMPORT.findall(text):
        base = PACKAGE_FOLDER.joinpath(*module.split("."))
        for stem in (base, *(base / name for name in re.findall(r"\w+", names))):
            named |= {stem.with_suffix(".py"), stem / "__init__.py"}
    # A SQL file is named by a string, whole or after its folder.
    words = set(re.findall(r"""["'/](\w+)(?=["'])""", text))
    named |= {path for word in words for path in _sql_files().get(word, ())}
    return {path for path in named if path in code_files()} - _WIRING


@cache
def _sql_files() -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for path in SQL_FOLDER.rglob("*.sql"):
        found.setdefault(path.stem, []).append(path)
    return found
