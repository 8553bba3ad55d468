"""The text cells under a file's header: CSV with any usual separator, Excel or Parquet."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.reader import limits
from p2app_orchestration.tables.reader.columnar import open_parquet, parquet_texts, series_text
from p2app_orchestration.tables.reader.delimited import open_text
from p2app_orchestration.tables.reader.header import Header
from p2app_orchestration.tables.reader.problems import quoted
from p2app_orchestration.tables.reader.rows import NumberedRows, data_rows
from p2app_orchestration.tables.reader.spelling import spelling_key
from p2app_orchestration.tables.reader.totals import without_totals
from p2app_orchestration.tables.reader.workbook import (
    Sheet,
    cell_text,
    continues,
    likeliest_sheet,
    only_sheet,
    open_sheets,
)
from p2app_orchestration.tables.spreadsheet_text import ESCAPED_FORMULA

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ROWS_PER_BATCH = 500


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
    # For the user: which of a workbook's sheets was read.
    notes: tuple[str, ...] = ()


def read_cells(
    path: Path,
    headers: Iterable[str] | Mapping[str, str] = (),
    *,
    sheet: str | None = None,
    chosen_sheet: str | None = None,
    only_known: bool = False,
    data: bytes | None = None,
) -> Cells:
    """Read a table as text.

    `headers` are those to look for, in any case, spacing or punctuation: a list of names, or a mapping from
    spelling to name in which the earlier spelling wins. Other columns keep their header, unless `only_known`.
    `sheet` is the usual name of the table's sheet, and `chosen_sheet` one that the user asked for and must get.
    `data` is the content of a file that is not on disk, as in a zip.
    """
    known, data = _by_spelling_key(headers), _read_bytes(path) if data is None else data
    if _is_workbook(path, data):
        sheets = open_sheets(path, data, known, chosen_sheet)
        if not sheets:
            raise _empty(path)
        found = only_sheet(path, sheets, known, sheet)
        others = ", ".join(quoted(other.name) for other in sheets if other is not found)
        notes = (f"{path}: sheet {quoted(found.name)} was read, and not {others}.",) if others else ()
        return replace(_sheet_cells(path, found, known, only_known), notes=notes)
    if chosen_sheet is not None:
        raise InputError(f"{path}: is not a workbook, so it has no sheet {quoted(chosen_sheet)}.")
    if _is_parquet(path, data):
        file = open_parquet(path, data)
        titles = file.schema_arrow.names
        names = _name_columns(path, titles, known, only_known)
        arrays = parquet_texts(path, file, [titles[position] for position in names])
        return _as_cells(path, titles, known, names, range(1, file.metadata.num_rows + 1), arrays, is_escaped=False)
    return _text_cells(path, data, known, only_known)


def read_every_sheet(path: Path, headers: Mapping[str, str], data: bytes) -> list[Cells]:
    """The known columns of each visible sheet, for tables that may overlap. Any other file is one table."""
    if not _is_workbook(path, data):
        return [read_cells(path, headers, only_known=True, data=data)]
    known = _by_spelling_key(headers)
    sheets = open_sheets(path, data, known)
    for sheet in sheets:
        if not sheet.header.merit[0] and any(other.header.merit[0] and continues(sheet, other) for other in sheets):
            raise InputError(f"{path}: sheet {quoted(sheet.name)} has no header. Copy the header to it, or hide it.")
    labels = [Path(f"{path}, sheet {sheet.name}") if len(sheets) > 1 else path for sheet in sheets]
    return [_sheet_cells(label, sheet, known, only_known=True) for label, sheet in zip(labels, sheets, strict=True)]


def read_titles(path: Path, data: bytes, known: Mapping[str, str]) -> list[str]:
    """A table's headers alone; none if it is empty. `known`, by spelling key, helps to find their row."""
    if _is_parquet(path, data):
        return open_parquet(path, data).schema_arrow.names
    if _is_workbook(path, data):
        sheets = open_sheets(path, data, known)
        return likeliest_sheet(sheets).header.cells if sheets else []
    header = open_text(path, data, known).header
    return header.cells if header else []


def cells_of_frame(label: str, frame: pd.DataFrame) -> Cells:
    """A data frame's values as cells, with its rows numbered from 1."""
    texts = {name: series_text(frame[name]) for name in frame.columns}
    tidy = _tidy_frame(Path(label), texts, range(1, len(frame) + 1), unescape=False)
    return Cells(Path(label), tidy, {name: name for name in texts})


def _is_parquet(path: Path, data: bytes) -> bool:
    return data.startswith(b"PAR1") or path.suffix.lower() == ".parquet"


def _is_workbook(path: Path, data: bytes) -> bool:
    return data.startswith(_WORKBOOK_SIGNATURES) or path.suffix.lower() == ".xlsx"


def _empty(path: Path) -> InputError:
    return InputError(f"{path}: the file is empty; it needs at least a header row.")


def _by_spelling_key(headers: Iterable[str] | Mapping[str, str]) -> dict[str, str]:
    known: dict[str, str] = {}
    for spelling, name in headers.items() if isinstance(headers, Mapping) else ((name, name) for name in headers):
        known.setdefault(spelling_key(spelling), name)
    return known


def _sheet_cells(path: Path, sheet: Sheet, known: Mapping[str, str], only_known: bool) -> Cells:
    titles = _titles(sheet.header)
    names = _name_columns(path, titles, known, only_known)
    body = data_rows(path, sheet.header, sheet.rows(), is_ended=True)
    return _as_cells(path, titles, known, names, *_gather(body, list(names)))


def _text_cells(path: Path, data: bytes, known: Mapping[str, str], only_known: bool) -> Cells:
    text = open_text(path, data, known)
    if text.header is None:
        # Reading on shows whether it is damage that hid the header.
        next(text.rows(), None)
        raise _empty(path)
    titles = _titles(text.header)
    names = _name_columns(path, titles, known, only_known)
    is_ended = text.content.endswith(b"\n")
    body = text.plain_columns(list(names)) or _gather(data_rows(path, text.header, text.rows(), is_ended), list(names))
    return replace(_as_cells(path, titles, known, names, *body), point_is_decimal=text.separator in ",|")


def _titles(header: Header) -> list[str]:
    return [re.sub(ESCAPED_FORMULA, r"\1", title) for title in header.cells]


def _as_cells(
    path: Path,
    titles: list[str],
    known: Mapping[str, str],
    names: Mapping[int, str],
    row_numbers: Iterable[int],
    arrays: list[pa.Array],
    is_escaped: bool = True,
) -> Cells:
    texts: dict[str, pa.Array] = {}
    for (position, name), array in zip(names.items(), arrays, strict=True):
        if not texts.setdefault(name, array).equals(array):
            raise InputError(f"{path}, column {titles[position]}: the header appears more than once.")
    frame = without_totals(_tidy_frame(path, texts, row_numbers, is_escaped), is_declared=bool(known))
    unknown = tuple(title for title in titles if title and spelling_key(title) not in known)
    return Cells(path, frame, {name: titles[at] or name for at, name in names.items()}, unknown)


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
            names |= {position: name for position, other in enumerate(keys) if other == key}
    if not only_known:
        taken = set(names.values())
        for position, title in enumerate(titles):
            if title and position not in names:
                names[position] = f"{title} (column {position + 1})" if title in taken else title
                taken.add(title)
    return dict(sorted(names.items()))


def _gather(body: NumberedRows, positions: list[int]) -> tuple[list[int], list[pa.Array]]:
    """Turn rows into columns a batch at a time, so that few Python strings live at once."""
    numbers: list[int] = []
    chunks: list[list[pa.Array]] = [[] for _ in positions]
    while batch := list(islice(body, _ROWS_PER_BATCH)):
        batch_numbers, rows = zip(*batch, strict=False)
        numbers += batch_numbers
        columns = list(zip(*rows, strict=False))
        for column, position in zip(chunks, positions, strict=True):
            column.append(_text_array(columns[position]))
    return numbers, [pa.chunked_array(column, pa.large_string()).combine_chunks() for column in chunks]


def _text_array(cells: Sequence[object]) -> pa.Array:
    try:
        return pa.array(cells, pa.large_string())
    except pa.ArrowTypeError:
        return pa.array(list(map(cell_text, cells)), pa.large_string())


def _tidy_frame(path: Path, texts: Mapping[str, pa.Array], rows: Iterable[int], unescape: bool) -> pd.DataFrame:
    index = pd.Index(rows, dtype="int64", name="row")
    columns = {}
    for name, text in texts.items():
        # Counting bytes is quick, and no text has more characters than bytes.
        if (pc.max(pc.binary_length(text)).as_py() or 0) > limits.MAX_CELL_CHARACTERS:
            _check_lengths(path, name, text, index)
        chunks = text.chunks if isinstance(text, pa.ChunkedArray) else [text]
        tidy = pa.chunked_array([_tidy_texts(chunk, unescape) for chunk in chunks], pa.large_string())
        columns[name] = pd.array(tidy, dtype="str")
    return pd.DataFrame(columns, index=index, copy=False)


def _tidy_texts(texts: pa.Array, unescape: bool) -> pa.Array:
    if unescape and pc.any(pc.starts_with(texts, "'")).as_py():
        texts = pc.replace_substring_regex(texts, ESCAPED_FORMULA, r"\1")
    is_accented = pc.invert(pc.string_is_ascii(texts)).fill_null(False)
    if pc.any(is_accented).as_py():
        # macOS stores an accent apart from its letter.
        texts = pc.replace_with_mask(texts, is_accented, pc.utf8_normalize(texts.filter(is_accented), "NFC"))
    trimmed = pc.utf8_trim_whitespace(texts)
    if trimmed.equals(texts) and not pc.any(pc.equal(texts, "")).as_py():
        return texts
    texts = trimmed
    # Marking the empty cells as missing needs no copy of the text.
    is_filled = pc.not_equal(texts, "").fill_null(False)
    return pa.Array.from_buffers(texts.type, len(texts), [is_filled.buffers()[1], *texts.buffers()[1:]])


def _check_lengths(path: Path, name: str, text: pa.Array, rows: pd.Index) -> None:
    too_long = pc.index(pc.greater(pc.utf8_length(text), limits.MAX_CELL_CHARACTERS), True).as_py()
    if too_long >= 0:
        where = f"{path}, row {rows[too_long]}, column {name}"
        limits.refuse_size(where, limits.MAX_CELL_CHARACTERS, "characters in a cell")
