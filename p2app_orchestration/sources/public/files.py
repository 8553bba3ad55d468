"""Lists the files in folders and zips, and tells by its content what each one holds."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.sources.layout import MANIFEST_NAME
from p2app_orchestration.sources.reader import limits
from p2app_orchestration.sources.reader.columnar import open_parquet
from p2app_orchestration.sources.reader.delimited import delimited_rows
from p2app_orchestration.sources.reader.spelling import spelling_key
from p2app_orchestration.sources.reader.workbook import workbook_rows

# The whole registry, one JSON file a study, is about 600,000 files.
MAX_ZIP_MEMBERS = 3_000_000
MAX_ZIP_UNPACKED_BYTES = 100 * 10**9

_DATA_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".parquet", ".json", ".zip")
_PEEK_BYTES = 8192
_AACT_HEADER = re.compile(rb"((?:\w+\|)*nct_id(?:\|\w+)+)\r?\n")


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

    def read(self) -> bytes:
        limits.check_size(self.path, self.size, limits.MAX_FILE_BYTES, "bytes in a file")
        with self.open() as stream:
            return stream.read()

    def start(self) -> bytes:
        with self.open() as stream:
            return stream.read(_PEEK_BYTES)


def file_on_disk(path: Path, is_named: bool = True) -> InputFile:
    return InputFile(path, path.stat().st_size, lambda: path.open("rb"), is_named)


def list_files(paths: Iterable[Path], open_zips: ExitStack) -> list[InputFile]:
    """Each file once. Hidden files, and extracts that lie within a folder, are passed over."""
    found: dict[Path, list[InputFile]] = {}
    for given in paths:
        if not given.exists():
            raise InputError(f"{given}: no such file or folder.")
        for path in _files_under(given) if given.is_dir() else [given]:
            file = file_on_disk(path, is_named=path == given)
            found[path.resolve()] = _members(path, open_zips) if path.suffix.lower() == ".zip" else [file]
    return [file for key in sorted(found) for file in found[key]]


def _files_under(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.is_dir():
            if not (path.name.startswith(".") or path.is_symlink() or (path / MANIFEST_NAME).exists()):
                yield from _files_under(path)
        elif _is_data(path) and path.is_file():
            yield path


def _is_data(path: Path) -> bool:
    # Excel's lock files begin with ~$.
    return path.suffix.lower() in _DATA_SUFFIXES and not path.name.startswith((".", "~$"))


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


def is_json(file: InputFile) -> bool:
    return file.path.suffix.lower() == ".json" or b'"protocolSection"' in file.start()


def aact_text_header(file: InputFile) -> list[str] | None:
    """The columns of a table that is still as AACT wrote it."""
    match = _AACT_HEADER.match(file.start())
    return match[1].decode().split("|") if match else None


def header_keys(file: InputFile, known: Mapping[str, str]) -> set[str]:
    """The spelling keys of a table's headers. `known` helps to find the header row."""
    titles = aact_text_header(file)
    if titles is None:
        data = file.read()
        if data.startswith(b"PAR1") or file.path.suffix.lower() == ".parquet":
            titles = open_parquet(file.path, data).schema_arrow.names
        elif re.search(rb"<(html|table)\b", data[:_PEEK_BYTES], re.IGNORECASE):
            raise InputError(f"{file.path}: is a web page. Open it in a spreadsheet and save it as .xlsx or CSV.")
        else:
            if data.startswith((b"PK", b"\xd0\xcf")) or file.path.suffix.lower() == ".xlsx":
                header = workbook_rows(file.path, data, known, None)[0]
            else:
                header = delimited_rows(file.path, data, known)[0]
            titles = header.cells if header else []
    return set(map(spelling_key, titles))
