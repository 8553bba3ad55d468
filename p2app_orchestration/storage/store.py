"""Keeps each stage's output in a folder named by its fingerprint, so different inputs can never be mixed."""

import json
import shutil
import time
from collections import OrderedDict, UserDict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import pandas as pd
import pyarrow as pa
from filelock import FileLock
from pyarrow import parquet

from p2app_orchestration.storage.fingerprints import content_hash, is_whole
from p2app_orchestration.storage.home import Home
from p2app_orchestration.storage.writer import naming

# Tables are stored as Parquet under their names; bytes are stored as they are, and their names have a suffix.
Outputs = Mapping[str, pd.DataFrame | bytes]

NOTES_NAME = "entry.json"
# An outdated entry is removed once no run could still be reading it.
KEEP_OUTDATED_SECONDS = 24 * 3600
# Many stages read the same tables, so a process remembers those that it last wrote or read, by checksum.
REMEMBERED_BYTES = 160_000_000
_remembered: OrderedDict[str, tuple[pa.Table | pd.DataFrame, int]] = OrderedDict()
# Twice as quick to write and read as the defaults, for files two fifths larger.
_QUICK_PARQUET: dict[str, Any] = {
    "compression": "lz4",
    "use_dictionary": False,
    "write_statistics": False,
    "write_batch_size": 65_536,
}


@dataclass(frozen=True)
class Entry:
    home: Home
    stage: str
    # A cutoff year, or "all".
    partition: str
    fingerprint: str

    @property
    def folder(self) -> Path:
        return self.home.store / self.stage / f"{self.partition}-{self.fingerprint}"

    def exists(self) -> bool:
        """A damaged entry does not, and so is computed again. That spares flushing each one to disk."""
        try:
            return is_whole(self.folder, self.notes()["checksums"])
        except (FileNotFoundError, ValueError, KeyError):
            return False

    def lock(self) -> FileLock:
        return self.home.lock(f"{self.stage}-{self.partition}")

    def notes(self) -> dict[str, Any]:
        return json.loads((self.folder / NOTES_NAME).read_text(encoding="utf-8"))

    def tables(self) -> dict[str, pd.DataFrame]:
        self.mark_used()
        paths = [path for path in self._paths() if path.suffix == ".parquet"]
        return cast(dict[str, pd.DataFrame], _LazyTables({path.stem: path for path in paths}))

    def files(self) -> list[Path]:
        """The outputs that are not tables."""
        return [path for path in self._paths() if path.suffix != ".parquet"]

    def _paths(self) -> list[Path]:
        return [self.folder / name for name in sorted(self.notes()["checksums"])]

    def mark_used(self) -> None:
        (self.folder / NOTES_NAME).touch()

    def write(self, outputs: Outputs, notes: Mapping[str, Any]) -> None:
        """Written aside and renamed, so the entry is whole or absent. The caller holds its lock."""
        partial, discarded = (self.folder.with_name(f".{self.partition}.{use}") for use in ("partial", "discarded"))
        try:
            shutil.rmtree(partial, ignore_errors=True)
            with naming(self.folder):
                _fill(partial, outputs, notes)
            for folder in self.folder.parent.glob(f"{self.partition}-*"):
                if folder == self.folder or _idle_seconds(folder) > KEEP_OUTDATED_SECONDS:
                    shutil.rmtree(discarded, ignore_errors=True)
                    folder.rename(discarded)
            partial.rename(self.folder)
        finally:
            for leftover in (partial, discarded):
                shutil.rmtree(leftover, ignore_errors=True)


def _fill(folder: Path, outputs: Outputs, notes: Mapping[str, Any]) -> None:
    folder.mkdir(parents=True)
    checksums = {}
    for name, output in outputs.items():
        path = folder / (name if isinstance(output, bytes) else f"{name}.parquet")
        if isinstance(output, bytes):
            path.write_bytes(output)
        else:
            parquet.write_table(table := pa.Table.from_pandas(output, preserve_index=False), path, **_QUICK_PARQUET)
        checksums[path.name] = content_hash(path)
        if not isinstance(output, bytes):
            _remember(checksums[path.name], table, table.nbytes)
    tables = {
        name: {"rows": len(rows), "columns": {str(column): str(kind) for column, kind in rows.dtypes.items()}}
        for name, rows in outputs.items()
        if not isinstance(rows, bytes)
    }
    (folder / NOTES_NAME).write_text(json.dumps({**notes, "tables": tables, "checksums": checksums}), encoding="utf-8")


class _LazyTables(UserDict[str, pd.DataFrame | Path]):
    """Reads a table when it is first asked for: most stages use few of those that they are given."""

    def __getitem__(self, name: str) -> pd.DataFrame:
        if isinstance(table := self.data[name], Path):
            table = self.data[name] = _read(table)
        return table


def _read(path: Path) -> pd.DataFrame:
    checksum = content_hash(path)
    table, size = _remembered.pop(checksum, (None, 0))
    if table is None:
        # `pd.read_parquet` goes through a threaded dataset scanner, which costs more than most of these files.
        with parquet.ParquetFile(path) as file:
            table = file.read(use_threads=False)
    if isinstance(table, pa.Table):
        table, size = table.to_pandas(use_threads=False), table.nbytes
    _remember(checksum, table, size)
    # Pandas copies on write, so what one stage does to its copy reaches no other.
    return table.copy(deep=False)


def _remember(checksum: str, table: pa.Table | pd.DataFrame, size: int) -> None:
    if size < REMEMBERED_BYTES / 4:
        _remembered[checksum] = table, size
    while sum(size for _, size in _remembered.values()) > REMEMBERED_BYTES:
        _remembered.popitem(last=False)


def _idle_seconds(folder: Path) -> float:
    return time.time() - max(path.stat().st_mtime for path in (folder, *folder.glob(NOTES_NAME)))
