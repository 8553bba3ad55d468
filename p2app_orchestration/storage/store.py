"""Keeps each stage's output in a folder named by its fingerprint, so different inputs can never be mixed."""

import json
import shutil
import time
from collections import UserDict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import pandas as pd
from filelock import FileLock
from pyarrow import parquet

from p2app_orchestration.storage.home import Home

# Tables are stored as Parquet under their names; bytes are stored as they are, and their names have a suffix.
Outputs = Mapping[str, pd.DataFrame | bytes]

NOTES_NAME = "entry.json"
# An outdated entry is removed once no run could still be reading it.
KEEP_OUTDATED_SECONDS = 24 * 3600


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
        return (self.folder / NOTES_NAME).exists()

    def lock(self) -> FileLock:
        return self.home.lock(f"{self.stage}-{self.partition}")

    def notes(self) -> dict[str, Any]:
        return json.loads((self.folder / NOTES_NAME).read_text(encoding="utf-8"))

    def tables(self) -> dict[str, pd.DataFrame]:
        self.mark_used()
        paths = sorted(self.folder.glob("*.parquet"))
        return cast(dict[str, pd.DataFrame], _LazyTables({path.stem: path for path in paths}))

    def files(self) -> list[Path]:
        """The outputs that are not tables."""
        return sorted(path for path in self.folder.iterdir() if path.suffix != ".parquet" and path.name != NOTES_NAME)

    def mark_used(self) -> None:
        (self.folder / NOTES_NAME).touch()

    def write(self, outputs: Outputs, notes: Mapping[str, Any]) -> None:
        """Written aside and renamed, so the entry is whole or absent. The caller holds its lock."""
        partial, discarded = (self.folder.with_name(f".{self.partition}.{use}") for use in ("partial", "discarded"))
        try:
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            for name, output in outputs.items():
                if isinstance(output, bytes):
                    (partial / name).write_bytes(output)
                else:
                    output.to_parquet(partial / f"{name}.parquet", index=False, write_statistics=False)
            (partial / NOTES_NAME).write_text(json.dumps(notes), encoding="utf-8")
            for folder in self.folder.parent.glob(f"{self.partition}-*"):
                if folder == self.folder or _idle_seconds(folder) > KEEP_OUTDATED_SECONDS:
                    shutil.rmtree(discarded, ignore_errors=True)
                    folder.rename(discarded)
            partial.rename(self.folder)
        finally:
            for leftover in (partial, discarded):
                shutil.rmtree(leftover, ignore_errors=True)


class _LazyTables(UserDict[str, pd.DataFrame | Path]):
    """Reads a table when it is first asked for: most stages use few of those that they are given."""

    def __getitem__(self, name: str) -> pd.DataFrame:
        table = self.data[name]
        if isinstance(table, Path):
            # `pd.read_parquet` goes through a threaded dataset scanner, which costs more than most of these files.
            with parquet.ParquetFile(table) as file:
                table = self.data[name] = file.read(use_threads=False).to_pandas(use_threads=False)
        return table


def _idle_seconds(folder: Path) -> float:
    return time.time() - max(path.stat().st_mtime for path in (folder, *folder.glob(NOTES_NAME)))
