"""Rows of a text file, whatever its encoding and separator."""

import csv
import io
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.reader import limits
from p2app_orchestration.tables.reader.header import ROWS_SEARCHED, Header, find_header

# In order of preference. Left to rank all code pages, the detector takes a short Western file for a Baltic one.
ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_16_le", "utf_16_be"]
SEPARATORS = "\t;,|"


def decode(path: Path, data: bytes) -> str:
    if not data:
        return ""
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False)
    for match in sorted(matches, key=lambda match: min(map(ENCODINGS.index, match.could_be_from_charset))):
        # Any even number of bytes decodes as UTF-16, but only the right reading has lines.
        if "\0" not in str(match) and (b"\0" not in data or "\n" in str(match) or "\r" in str(match)):
            return str(match).removeprefix("\ufeff")
    raise InputError(f"{path}: damaged, or not text in UTF-8, UTF-16 or Windows-1252. Save it again as CSV UTF-8.")


def delimited_rows(path: Path, data: bytes, known: Mapping[str, str]) -> tuple[Header | None, Iterator[list[str]], str]:
    """The header, all rows from the top of the file, and the separator."""
    # Held as UTF-8, since StringIO would take four bytes a character.
    content = decode(path, data).encode()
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
    return header, _checked_rows(path, content, separator, header), separator


def _split(content: bytes, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _first_rows(content: bytes, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    # A wrong separator may well break the quoting. The right one's faults are reported by the full read.
    with suppress(csv.Error):
        rows.extend(row[: limits.MAX_COLUMNS + 1] for row in islice(_split(content, separator), ROWS_SEARCHED))
    return rows


def _checked_rows(path: Path, content: bytes, separator: str, header: Header | None) -> Iterator[list[str]]:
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
