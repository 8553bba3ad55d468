"""The text cells under a file's header: CSV with any usual separator, Excel or Parquet."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.reader import limits
from p2app_orchestration.tables.reader.columnar import open_parquet, parquet_texts, series_text
from p2app_orchestration.tables.reader.delimited import delimited_rows
from p2app_orchestration.tables.reader.header import Header
from p2app_orchestration.tables.reader.rows import data_rows
from p2app_orchestration.tables.reader.spelling import spelling_key
from p2app_orchestration.tables.reader.workbook import workbook_rows
from p2app_orchestration.tables.spreadsheet_text import ESCAPED_FORMULA

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Some sites call an HTML table an Excel file.
_WEB_PAGE = re.compile(rb"[\s\xef\xbb\xbf]*(?:<[^>]*>\s*){0,20}<(?:html|table)\b", re.IGNORECASE)
_ROWS_PER_BATCH = 20_000


@dataclass(frozen=True)
class Cells:
    path: Path
    # Stripped text, NaN where empty, indexed by the row number that a spreadsheet shows.
    frame: pd.DataFrame
    # Each column's header as the file spells it, and the headers that were not asked for.
    spellings: Mapping[str, str]
    unknown_headers: tuple[str, ...] = ()
    # False where the file may come from a country that writes a thousand as 1.000.
    point_is_decimal: bool = True


def read_cells(
    path: Path,
    headers: Iterable[str] | Mapping[str, str] = (),
    *,
    sheet: str | None = None,
    only_known: bool = False,
    data: bytes | None = None,
) -> Cells:
    """Read a table as text.

    `headers` are those to look for, in any case, spacing or punctuation: a list of names, or a mapping from
    spelling to name in which the earlier spelling wins. Other columns keep their header, unless `only_known`.
    `sheet` is used if the workbook has it. `data` is the content of a file that is not on disk, as in a zip.
    """
    spellings = headers if isinstance(headers, Mapping) else {name: name for name in headers}
    known: dict[str, str] = {}
    for spelling, name in spellings.items():
        known.setdefault(spelling_key(spelling), name)
    data = _read_bytes(path) if data is None else data
    separator = ","
    is_parquet = _is_parquet(path, data)
    if is_parquet:
        file = open_parquet(path, data)
        titles = file.schema_arrow.names
        names = _name_columns(path, titles, known, only_known)
        arrays = parquet_texts(path, file, [titles[position] for position in names])
        row_numbers: Iterable[int] = range(1, file.metadata.num_rows + 1)
    else:
        header, rows, separator = _header_and_rows(path, data, known, sheet)
        if header is None:
            # Reading on shows whether it is damage that hid the header.
            next(rows, None)
            raise InputError(f"{path}: the file is empty; it needs at least a header row.")
        titles = [re.sub(ESCAPED_FORMULA, r"\1", title) for title in header.cells]
        names = _name_columns(path, titles, known, only_known)
        is_ended = data.rstrip(b"\0").endswith((b"\n", b"\r"))
        row_numbers, arrays = _gather(path, data_rows(path, header, rows, is_ended), list(names))
    frame = _tidy_frame(path, dict(zip(names.values(), arrays, strict=True)), row_numbers, not is_parquet)
    unknown = tuple(title for title in titles if title and spelling_key(title) not in known)
    return Cells(path, frame, {name: titles[at] or name for at, name in names.items()}, unknown, separator in ",|")


def read_titles(path: Path, data: bytes, known: Mapping[str, str]) -> list[str]:
    """A table's headers alone; none if it is empty. `known`, by spelling key, helps to find their row."""
    if _is_parquet(path, data):
        return open_parquet(path, data).schema_arrow.names
    header = _header_and_rows(path, data, known, None)[0]
    return header.cells if header else []


def cells_of_frame(label: str, frame: pd.DataFrame) -> Cells:
    """A data frame's values as cells, with its rows numbered from 1."""
    texts = {name: series_text(frame[name]) for name in frame.columns}
    tidy = _tidy_frame(Path(label), texts, range(1, len(frame) + 1), unescape=False)
    return Cells(Path(label), tidy, {name: name for name in texts})


def _is_parquet(path: Path, data: bytes) -> bool:
    return data.startswith(b"PAR1") or path.suffix.lower() == ".parquet"


def _header_and_rows(
    path: Path, data: bytes, known: Mapping[str, str], sheet: str | None
) -> tuple[Header | None, Iterator[list[str]], str]:
    """Of a workbook or a text file, with its separator."""
    if data.startswith(_WORKBOOK_SIGNATURES) or path.suffix.lower() == ".xlsx":
        return *workbook_rows(path, data, known, sheet), ","
    if _WEB_PAGE.match(data):
        raise InputError(f"{path}: is a web page. Open it in a spreadsheet and save it as .xlsx or CSV.")
    return delimited_rows(path, data, known)


def _read_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"{path}: {'is not a file' if path.exists() else 'no such file'}.")
    limits.check_size(path, path.stat().st_size, limits.MAX_FILE_BYTES, "bytes in a file")
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from error


def _name_columns(path: Path, titles: list[str], known: Mapping[str, str], only_known: bool) -> dict[int, str]:
    """The name of each column to keep, by its position."""
    limits.check_size(path, len(titles), limits.MAX_COLUMNS, "columns")
    keys = [spelling_key(title) for title in titles]
    names: dict[int, str] = {}
    for key, name in known.items():
        if key in keys and name not in names.values():
            if keys.count(key) > 1:
                raise InputError(f"{path}, column {titles[keys.index(key)]}: the header appears more than once.")
            names[keys.index(key)] = name
    if not only_known:
        taken = set(names.values())
        for position, title in enumerate(titles):
            if title and position not in names:
                names[position] = f"{title} (column {position + 1})" if title in taken else title
                taken.add(title)
    return dict(sorted(names.items()))


def _gather(
    path: Path, body: Iterator[tuple[int, list[str]]], positions: list[int]
) -> tuple[list[int], list[pa.Array]]:
    """Turn rows into columns a batch at a time, so that few Python strings live at once."""
    numbers: list[int] = []
    chunks: list[list[pa.Array]] = [[] for _ in positions]
    while batch := list(islice(body, _ROWS_PER_BATCH)):
        numbers.extend(number for number, _ in batch)
        for column, position in zip(chunks, positions, strict=True):
            column.append(pa.array([row[position] for _, row in batch], pa.large_string()))
    return numbers, [pa.chunked_array(column, pa.large_string()).combine_chunks() for column in chunks]


def _tidy_frame(path: Path, texts: Mapping[str, pa.Array], rows: Iterable[int], unescape: bool) -> pd.DataFrame:
    index = pd.Index(rows, dtype="int64", name="row")
    columns = {}
    for name, text in texts.items():
        too_long = pc.index(pc.greater(pc.utf8_length(text), limits.MAX_CELL_CHARACTERS), True).as_py()
        if too_long >= 0:
            where = f"{path}, row {index[too_long]}, column {name}"
            limits.refuse_size(where, limits.MAX_CELL_CHARACTERS, "characters in a cell")
        if unescape and pc.any(pc.starts_with(text, "'")).as_py():
            text = pc.replace_substring_regex(text, ESCAPED_FORMULA, r"\1")
        if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
            text = pc.utf8_normalize(text, "NFC")  # macOS stores an accent apart from its letter.
        text = pc.utf8_trim_whitespace(text)
        columns[name] = pd.array(pc.if_else(pc.equal(text, ""), None, text), dtype="str")
    return pd.DataFrame(columns, index=index)
