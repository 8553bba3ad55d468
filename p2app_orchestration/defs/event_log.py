"""Dagster's default event log, in the same files, with its connections kept open.

Dagster builds an engine and compiles its SQL anew for every event, which is a tenth of a whole cutoff's CPU time.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from dagster._core.instance.ref import InstanceRef
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.sqlite import SQLITE_BUSY_TIMEOUT_SECONDS
from sqlalchemy import Connection, Engine, create_engine, event


def with_connected_log(folder: Path) -> InstanceRef:
    """The instance in `folder`. One whose dagster.yaml chooses its own storage is left as it is."""
    configured, default = InstanceRef.from_dir(str(folder)), InstanceRef.config_defaults(str(folder))
    if configured.storage_data != default["storage"] or configured.event_storage_data is None:
        return configured
    log = {"module": __name__, "class": ConnectedEventLog.__name__, "config": configured.event_storage_data.config_dict}
    return InstanceRef.from_dir(str(folder), overrides={"event_log_storage": log})


class ConnectedEventLog(SqliteEventLogStorage):
    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self._engines: dict[str, Engine] = {}
        self._tables: set[str] = set()
        super().__init__(base_dir, inst_data)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    def has_table(self, table_name: str) -> bool:
        if table_name not in self._tables and super().has_table(table_name):
            self._tables.add(table_name)
        return table_name in self._tables

    def dispose(self) -> None:
        super().dispose()
        for engine in self._engines.values():
            engine.dispose()

    @contextmanager
    def _connect(self, shard: str) -> Iterator[Connection]:
        with self._db_lock:
            if shard not in self._engines:
                arguments = {"timeout": SQLITE_BUSY_TIMEOUT_SECONDS}
                engine = create_engine(self.conn_string_for_shard(shard), connect_args=arguments)
                # With a write-ahead log, this loses nothing to a kill, and spares a disk flush per event.
                event.listen(engine, "connect", lambda database, _: database.execute("pragma synchronous = normal"))
                self._initdb(engine)
                self._engines[shard] = engine
            with self._engines[shard].begin() as connection:
                yield connection
