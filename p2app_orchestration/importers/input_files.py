"""The files that an import is given: named one by one, or lying in folders and zips."""

import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.layout import (
    CORRECTIONS_FOLDER,
    MANIFEST_NAME,
    REPORTS_FOLDER,
    TABLE_SUFFIXES,
    extract_files,
)
from p2app_orchestration.tables.reader import limits

# The whole registry, one JSON file a study, is about 600,000 files.
MAX_ZIP_MEMBERS = 3_000_000
MAX_ZIP_UNPACKED_BYTES = 100 * 10**9

_DATA_SUFFIXES = (*TABLE_SUFFIXES, ".txt", ".xls", ".xlsm", ".json", ".zip")
# Hidden files, Excel's lock files, what macOS adds to a zip, and tables that an import moved aside.
_PASSED_OVER = (".", "~$", "__MACOSX", "replaced-")
_PEEK_BYTES = 8192


@dataclass(frozen=True)
class InputFile:
    # For a file in a zip: the zip's path, then its own.
    path: Path
    size: int
    opener: Callable[[], IO[bytes]]
    # A file that the user named must be understood; one that was only found beside others need not be.
    is_named: bool = False

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as stream:
                yield stream
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise InputError(f"{self.path}: the zip is cut off, damaged or locked ({error}).") from error
        except OSError as error:
            raise InputError(f"{self.path}: cannot be read ({error.strerror or error}).") from error

    def read(self) -> bytes:
        limits.check_size(self.path, self.size, limits.MAX_FILE_BYTES, "bytes in a file")
        with self.open() as stream:
            return stream.read()

    def start(self) -> bytes:
        with self.open() as stream:
            return stream.read(_PEEK_BYTES)


def file_on_disk(path: Path, is_named: bool = True) -> InputFile:
    return InputFile(path, path.stat().st_size, lambda: path.open("rb"), is_named)


def list_files(paths: Iterable[Path], extract_folder: Path, open_zips: ExitStack) -> list[InputFile]:
    """Each file once. Within a folder, extracts are passed over, and so is what an import wrote to `extract_folder`."""
    out = extract_folder.resolve()
    written = {out / CORRECTIONS_FOLDER, out / REPORTS_FOLDER}
    written.update(extract_files(out) if (out / MANIFEST_NAME).exists() else ())
    found: dict[Path, list[InputFile]] = {}
    # Files come last, so that one that is named counts as named although its folder is given too.
    for given in sorted(paths, key=Path.is_file):
        if not given.exists():
            raise InputError(f"{given}: no such file or folder.")
        for path in _files_under(given, written) if given.is_dir() else [given]:
            file = file_on_disk(path, is_named=path == given)
            found[path.resolve()] = _members(path, open_zips) if path.suffix.lower() == ".zip" else [file]
    return [file for key in sorted(found) for file in found[key]]


def _files_under(folder: Path, written: set[Path]) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith(_PASSED_OVER) or path.resolve() in written:
            continue
        if path.is_dir():
            if not (path.is_symlink() or (path / MANIFEST_NAME).exists()):
                yield from _files_under(path, written)
        elif _is_data(path) and path.is_file():
            yield path


def _is_data(path: Path) -> bool:
    return path.suffix.lower() in _DATA_SUFFIXES and not path.name.startswith(_PASSED_OVER)


def _members(path: Path, open_zips: ExitStack) -> list[InputFile]:
    try:
        archive = open_zips.enter_context(zipfile.ZipFile(path))
    except zipfile.BadZipFile as error:
        raise InputError(f"{path}: the zip is cut off or damaged. Download it again.") from error
    entries = archive.infolist()
    limits.check_size(path, len(entries), MAX_ZIP_MEMBERS, "files in a zip")
    limits.check_size(path, sum(entry.file_size for entry in entries), MAX_ZIP_UNPACKED_BYTES, "bytes when unpacked")
    files = [
        InputFile(path / entry.filename.lstrip("/"), entry.file_size, partial(archive.open, entry)) for entry in entries
    ]
    return [file for file in files if _is_data(file.path) and file.path.suffix.lower() != ".zip"]
