"""Puts a new extract in a folder, whole or not at all, without losing anything of the user's."""

import json
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.tables import EXTRACT_TABLES
from p2app_orchestration.storage.writer import checksum, flush, flush_tree, make_folder, naming, restrict
from p2app_orchestration.tables.layout import CORRECTIONS_FOLDER, MANIFEST_NAME, files_named

# The source and the checksums of what was last written, by which a user's edit is told from our own output.
RECEIPT_NAME = ".written.json"


@dataclass
class Swap:
    staging: Path
    kept_in: Path | None = None


def check_destination(folder: Path) -> None:
    """Refuse a destination in which tables that are not an extract's would be replaced."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file; an extract needs a folder.")
    _refuse_foreign(folder, _table_files(folder))


@contextmanager
def replacing_extract(folder: Path, source: str, inputs: Collection[Path] = ()) -> Iterator[Swap]:
    """Give a folder to write in, and move its files into `folder` if the block succeeds."""
    check_destination(folder)
    is_new = not folder.exists()
    make_folder(folder, inputs)
    swap = Swap(Path(tempfile.mkdtemp(prefix=".writing-", dir=folder)))
    try:
        with naming(folder):
            yield swap
            swap.kept_in = _move_in(swap.staging, folder, source, inputs)
    finally:
        shutil.rmtree(swap.staging)
        if is_new and not any(folder.iterdir()):
            folder.rmdir()


def _table_files(folder: Path) -> list[str]:
    return [path.name for table in EXTRACT_TABLES for path in files_named(folder, table.name)]


def _refuse_foreign(folder: Path, names: list[str]) -> None:
    if names and not (folder / MANIFEST_NAME).exists():
        raise InputError(
            f"{folder}: holds {', '.join(names)} but no {MANIFEST_NAME}, so it is not an extract. "
            "Nothing was overwritten; choose another folder."
        )


def _move_in(staging: Path, folder: Path, source: str, inputs: Collection[Path]) -> Path | None:
    staged = sorted(path.relative_to(staging).as_posix() for path in staging.rglob("*") if path.is_file())
    # A correction table belongs to the user from the moment that it exists.
    written = {name: checksum(staging / name) for name in staged if not name.startswith(f"{CORRECTIONS_FOLDER}/")}
    arriving = [name for name in staged if name in written or not (folder / name).exists()] + [RECEIPT_NAME]
    (staging / RECEIPT_NAME).write_text(json.dumps({"source": source, "files": written}, indent=1), encoding="utf-8")
    for name in (*staged, RECEIPT_NAME):
        restrict(staging / name, inputs)
    flush_tree(staging)

    old_source, untouched = _untouched_files(folder)
    leaving = sorted({*_table_files(folder), *untouched, *(name for name in arriving if (folder / name).exists())})
    _refuse_foreign(folder, [name for name in leaving if name != RECEIPT_NAME])
    is_disposable = set(leaving) <= {*untouched, RECEIPT_NAME} and _kind(old_source or source) == _kind(source)

    aside = Path(tempfile.mkdtemp(prefix=f"replaced-{date.today()}-", dir=folder))
    # The manifest leaves first and arrives last: a swap that is killed midway cannot be read as a mixed extract.
    moves = [(folder / name, aside / name) for name in sorted(leaving, key=lambda name: name != MANIFEST_NAME)]
    moves += [(staging / name, folder / name) for name in sorted(arriving, key=lambda name: name == MANIFEST_NAME)]
    done = []
    try:
        for origin, destination in moves:
            destination.parent.mkdir(parents=True, exist_ok=True)
            origin.replace(destination)
            done.append((origin, destination))
    except BaseException:
        for origin, destination in reversed(done):
            destination.replace(origin)
        shutil.rmtree(aside)
        raise
    flush(folder)
    if is_disposable:
        shutil.rmtree(aside)
    return None if is_disposable else aside


def _kind(source: str) -> str:
    """The first word of a source, such as simulated or Citeline: only its own kind replaces an extract outright."""
    return "".join(source.casefold().replace(",", " ").split()[:1])


def _untouched_files(folder: Path) -> tuple[str, list[str]]:
    """The source last written, and those of its files that are still as they were written."""
    try:
        receipt = json.loads((folder / RECEIPT_NAME).read_text(encoding="utf-8"))
        source, checksums = str(receipt["source"]), dict(receipt["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return "", []
    inside = [name for name in checksums if (folder / name).resolve().is_relative_to(folder.resolve())]
    return source, [name for name in inside if (folder / name).is_file() and checksum(folder / name) == checksums[name]]
