"""The records fetched so far. A page and the place after it are saved together, so a kill loses neither."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from p2app_orchestration.importers.download.api import Record
from p2app_orchestration.schema.errors import InputError

# The index answers `stamps` without reading the records.
_TABLES = """
create table if not exists records (nct_id text primary key, stamp text, text blob);
create index if not exists stamps on records (nct_id, stamp);
create table if not exists notes (name text primary key, value text);
"""


class Cache:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def note(self, name: str) -> Any:
        found = self._database.execute("select value from notes where name = ?", [name]).fetchone()
        return json.loads(found[0]) if found else None

    def save(self, records: Iterable[Record] = (), drop: Iterable[str] = (), **notes: Any) -> None:
        rows = ((record.nct_id, record.stamp, zlib.compress(record.text, 1)) for record in records)
        with self._database as database:
            database.executemany("delete from records where nct_id = ?", ([nct_id] for nct_id in drop))
            database.executemany("replace into records values (?, ?, ?)", rows)
            database.executemany("replace into notes values (?, ?)", [(k, json.dumps(v)) for k, v in notes.items()])

    def stamps(self) -> dict[str, str]:
        return dict(self._database.execute("select nct_id, stamp from records"))

    def texts(self, batch_size: int) -> Iterator[list[bytes]]:
        cursor = self._database.execute("select text from records order by nct_id")
        while rows := cursor.fetchmany(batch_size):
            yield [zlib.decompress(text) for (text,) in rows]


@contextmanager
def open_cache(path: Path) -> Iterator[Cache]:
    try:
        with closing(sqlite3.connect(path)) as database:
            database.executescript(_TABLES)
            yield Cache(database)
    except sqlite3.OperationalError as error:
        raise InputError(f"{path}: {error}.") from error
    except (sqlite3.DatabaseError, zlib.error) as error:
        raise InputError(f"{path} is damaged ({error}). Delete it, and everything is fetched again.") from error
