"""Hashes of inputs, code and settings, by which a result is known to be current."""

import hashlib
import json
import platform
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from p2app_orchestration.storage.sql_files import PACKAGE_FOLDER, SQL_FOLDER

# The libraries whose versions can change a number.
_LIBRARIES = ("p2app", "dagster", "duckdb", "numpy", "pandas", "scikit-learn", "scipy", "xgboost", "xgboost-cpu")
_CODE_SUFFIXES = {".py", ".sql", ".csv", ".html", ".js", ".css"}


def fingerprint(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:20]


def hash_files(paths: Iterable[Path], root: Path) -> str:
    """Of the files' names under `root` and their contents, so moving or touching them changes nothing."""
    digests = {}
    for path in paths:
        with path.open("rb") as file:
            digests[path.relative_to(root).as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    return fingerprint(digests)


@cache
def versions() -> dict[str, str]:
    installed = {name: found.version for name in _LIBRARIES for found in metadata.distributions(name=name)}
    return {"python": platform.python_version(), **installed}


@cache
def code_fingerprint() -> str:
    folders = [
        hash_files((path for path in folder.rglob("*") if path.suffix in _CODE_SUFFIXES), folder)
        for folder in (PACKAGE_FOLDER, SQL_FOLDER)
    ]
    return fingerprint(folders, versions())
