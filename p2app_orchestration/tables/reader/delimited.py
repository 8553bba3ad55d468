"""Rows of a text file, whatever its encoding and separator."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.reader import limits
from p2app_orchestration.tables.reader.encoding import decode
from p2app_orchestration.tables.reader.header import ROWS_SEARCHED, Header, find_header

SEPARATORS = "\t;,|"

# Some sites call an HTML table an Excel file.
_WEB_PAGE = re.compile(rb"[\s\xef\xbb\xbf]*(?:<[^>]*>\s*){0,20}<(?:html|table)\b", re.IGNORECASE)


@dataclass(frozen=True)
class TextFile:
    path: Path
    # Held as UTF-8, since StringIO would take four bytes a character.
    content: bytes
    separator: str
    header: Header | None

    def rows(self) -> Iterator[list[str]]:
        """All rows from the top of the file."""
        return _checked_rows(self.path, self.content, self.separator)

    def plain_columns(self, positions: list[int]) -> tuple[range, list[pa.ChunkedArray]] | None:
        """The row numbers and these columns, if the file is a header and rows of data with nothing else to it.

        Arrow reads such a file several times faster. It forgives damage, so any other is left to `rows`.
        """
        if not (self.header and self.header.position == 0 and len(self.header.cells) > 1 and positions):
            return None
        names = [str(position) for position in range(len(self.header.cells))]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(self.content),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**24),
                pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=True, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.large_string()),
                    include_columns=[names[position] for position in positions],
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        limits.check_size(self.path, len(table) - 1, limits.MAX_ROWS, "rows")
        # A blank row would leave the first column empty, and a repeated header would show its title there.
        first = pc.utf8_lower(pc.replace_substring_regex(table.column(0), r"[^\pL\pN]+", ""))
        if pc.any(pc.is_in(first[1:], pa.array(["", first[0].as_py()], first.type))).as_py():
            return None
        if not self._is_well_quoted():
            return None
        return range(2, len(table) + 1), [column[1:] for column in table.columns]

    def _is_well_quoted(self) -> bool:
        ends = rf"\x{ord(self.separator):02x}\n"
        cell = rf'(?:"(?:[^"]|"")*"| *(?:[^" {ends}][^{ends}]*)?)'
        offsets = pa.array([0, len(self.content)], pa.int64()).buffers()[1]
        whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, pa.py_buffer(self.content)])
        return b'"' not in self.content or pc.match_substring_regex(whole, rf"\A{cell}(?:[{ends}]{cell})*\z")[0].as_py()


def open_text(path: Path, data: bytes, known: Mapping[str, str]) -> TextFile:
    if _WEB_PAGE.match(data):
        raise InputError(f"{path}: is a web page. Open it in a spreadsheet and save it as .xlsx or CSV.")
    content = decode(path, data).encode()
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b'"' not in content:
        # Without quotation marks each line is a row, so an oversized file need not be parsed to be refused.
        limits.check_size(path, content.count(b"\n") - ROWS_SEARCHED, limits.MAX_ROWS, "rows")
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CELL_CHARACTERS))
    headers = {mark: header for mark in SEPARATORS if (header := find_header(_first_rows(content, mark), known))}
    separator = max(headers, key=lambda mark: (headers[mark].merit, len(headers[mark].cells) > 1), default=",")
    header = headers.get(separator)
    if header and len(header.cells) == 1:
        # A table of one column has no separator: its commas belong to its values.
        separator = "\t"
    return TextFile(path, content, separator, header)


def _split(content: bytes, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _first_rows(content: bytes, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    # A wrong separator may well break the quoting. The right one's faults are reported by the full read.
    with suppress(csv.Error):
        rows.extend(row[: limits.MAX_COLUMNS + 1] for row in islice(_split(content, separator), ROWS_SEARCHED))
    return rows


def _checked_rows(path: Path, content: bytes, separator: str) -> Iterator[list[str]]:
    number = 0
    try:
        for row in _split(content, separator, strict=True):
            number += 1
            yield row
    except csv.Error as error:
        if "field limit" in str(error):
            limits.refuse_size(f"{path}, row {number + 1}", limits.MAX_CELL_CHARACTERS, "characters in a cell")
        cause = "is never closed" if "end of data" in str(error) else "is closed in the middle of a cell"
        raise InputError(f"{path}, row {number + 1}: cut off or damaged: a quotation mark {cause}.") from error
