"""Keeps SQLite files open and statements compiled, for a library that makes a new SQLAlchemy engine for each.

Dagster does so a thousand times in a run, which would be a tenth of a cutoff's CPU time. Only SQLAlchemy's public
events are used.
"""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, Dialect, Engine, event

_DIALECTS: dict[str, Dialect] = {}
_COMPILED: dict[Any, Any] = {}


class _KeptConnection(sqlite3.Connection):
    is_in_use = False

    def close(self) -> None:
        self.rollback()
        self.is_in_use = False


@contextmanager
def kept_connections() -> Iterator[None]:
    """Within the block, SQLAlchemy's connections of this thread are used again."""
    kept: dict[str, _KeptConnection] = {}
    thread = threading.get_ident()

    def connect(dialect: Any, _: Any, arguments: list[Any], options: dict[str, Any]) -> _KeptConnection | None:
        if dialect.name != "sqlite" or threading.get_ident() != thread or (path := arguments[0]) == ":memory:":
            return None
        if path not in kept:
            kept[path] = sqlite3.connect(path, factory=_KeptConnection, **options)
            # Dagster turns to a write-ahead log only once it has made its tables, with a disk flush for each.
            kept[path].execute("pragma journal_mode = wal")
            # With that log, this loses nothing to a kill, and spares a disk flush per event.
            kept[path].execute("pragma synchronous = normal")
        if kept[path].is_in_use:
            return None
        kept[path].is_in_use = True
        return kept[path]

    def share_statements(connection: Connection) -> None:
        if connection.dialect.name == "sqlite":
            # A compiled statement is looked up by its dialect, of which each engine has its own.
            connection.dialect = _DIALECTS.setdefault("sqlite", connection.dialect)
            connection.execution_options(compiled_cache=_COMPILED)

    event.listen(Engine, "do_connect", connect)
    event.listen(Engine, "engine_connect", share_statements)
    try:
        yield
    finally:
        event.remove(Engine, "do_connect", connect)
        event.remove(Engine, "engine_connect", share_statements)
        for connection in kept.values():
            sqlite3.Connection.close(connection)
