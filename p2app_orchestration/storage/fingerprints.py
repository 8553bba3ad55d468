"""Hashes of inputs, code and settings, by which a result is known to be current."""

import hashlib
import json
import platform
import time
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path
from typing import Any

from p2app_orchestration.storage.sql_files import PACKAGE_FOLDER, SQL_FOLDER
from p2app_orchestration.storage.writer import checksum

# The libraries whose versions can change a number.
_LIBRARIES = ("p2app", "dagster", "duckdb", "numpy", "pandas", "scikit-learn", "scipy", "xgboost", "xgboost-cpu")
_CODE_SUFFIXES = {".py", ".sql", ".csv", ".json", ".toml", ".html", ".js", ".css"}
# Two writes this close together can leave the same time on a file.
_CLOCK_TICK_SECONDS = 0.05


def fingerprint(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:20]


def content_hash(path: Path) -> str:
    """A file is read again only if it has been written since. Any write changes its ctime."""
    status = path.stat()
    if time.time() - status.st_ctime < _CLOCK_TICK_SECONDS:
        return checksum(path)
    return _remembered_checksum(path, status.st_ino, status.st_size, status.st_ctime_ns)


@lru_cache(maxsize=10_000)
def _remembered_checksum(path: Path, *_: int) -> str:
    return checksum(path)


def is_whole(folder: Path, checksums: Mapping[str, str]) -> bool:
    """Whether the folder still has these files as they were written."""
    try:
        return all(content_hash(folder / name) == expected for name, expected in checksums.items())
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        return False


def hash_files(paths: Iterable[Path], root: Path) -> str:
    """Of the files' names under `root` and their contents, so moving or touching them changes nothing."""
    return fingerprint({path.relative_to(root).as_posix(): content_hash(path) for path in paths})


@cache
def versions() -> dict[str, str]:
    installed = {name: found.version for name in _LIBRARIES for found in metadata.distributions(name=name)}
    return {"python": platform.python_version(), **installed}


@cache
def code_files() -> dict[Path, str]:
    """Each file of p2app, with a hash of its name and contents."""
    return {
        path: fingerprint(path.relative_to(folder).as_posix(), checksum(path))
        for folder in (PACKAGE_FOLDER, SQL_FOLDER)
        for path in folder.rglob("*")
        if path.suffix in _CODE_SUFFIXES
    }


def code_fingerprint() -> str:
    return fingerprint(sorted(code_files().values()), versions())
