"""Keeps SQLite files open for a while, for a library that connects anew for each statement.

Dagster does so a thousand times in a run. Each time, SQLite would read the schema, then empty its log and flush it.
"""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Engine, event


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
            # With a write-ahead log, this loses nothing to a kill, and spares a disk flush per event.
            kept[path].execute("pragma synchronous = normal")
        if kept[path].is_in_use:
            return None
        kept[path].is_in_use = True
        return kept[path]

    event.listen(Engine, "do_connect", connect)
    try:
        yield
    finally:
        event.remove(Engine, "do_connect", connect)
        for connection in kept.values():
            sqlite3.Connection.close(connection)
