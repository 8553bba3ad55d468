"""Tells work that is under way from work whose process was killed, on this machine or another.

A process holds a lock and leaves a mark beside it, which it removes when it is done. The system releases the lock of
a process that dies, so a mark whose lock is free was left by a kill.
"""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout


@dataclass(frozen=True)
class Marks:
    folder: Path

    @contextmanager
    def held(self, name: str) -> Iterator[None]:
        mark = self.folder / f"{name}.{uuid.uuid4().hex}.mark"
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(mark.with_suffix(".lock")):
            try:
                mark.touch()
                yield
            finally:
                mark.unlink(missing_ok=True)
        mark.with_suffix(".lock").unlink(missing_ok=True)

    @contextmanager
    def inspected(self) -> Iterator[tuple[set[str], set[str]]]:
        """The names that are alive, and those that were killed. The latter are forgotten if the block succeeds."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / "inspection.lock"):
            marks = set(self.folder.glob("*.mark"))
            abandoned = set(filter(_is_abandoned, marks))
            yield _names(marks - abandoned), _names(abandoned)
            for mark in abandoned:
                mark.unlink()
                mark.with_suffix(".lock").unlink(missing_ok=True)


def _names(marks: set[Path]) -> set[str]:
    return {mark.name.split(".")[0] for mark in marks}


def _is_abandoned(mark: Path) -> bool:
    try:
        with FileLock(mark.with_suffix(".lock"), timeout=0):
            return mark.exists()
    except Timeout:
        return False
