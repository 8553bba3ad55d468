"""Rows of an Excel sheet, as text."""

import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.reader import limits
from p2app_orchestration.tables.reader.header import ROWS_SEARCHED, Header, find_header
from p2app_orchestration.tables.reader.spelling import spelling_key

_COLUMN_LETTERS = re.compile(rb' r="([A-Z]{1,3})[0-9]')
_ROW_NUMBER = re.compile(rb'row r="([0-9]{1,9})"')


def workbook_rows(
    path: Path, data: bytes, known: Mapping[str, str], sheet: str | None
) -> tuple[Header | None, Iterator[list[str]]]:
    """The header and all rows of the named sheet or, if there is none, of the one with the most known headers."""
    try:
        if data.startswith(b"PK"):
            _check_unpacked_size(path, data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        named = [name for name in book.sheet_names if sheet and spelling_key(name) == spelling_key(sheet)]
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in named or book.sheet_names
        ]
    except (InputError, KeyboardInterrupt, MemoryError):
        raise
    # Damage shows as errors of zip, zlib and calamine, and as Rust panics, which are not even an Exception.
    except BaseException as error:
        raise InputError(f"{path}: the workbook is cut off, damaged or locked by a password.") from error
    found = [(header, rows) for rows in sheets if (header := find_header(list(_as_text(rows[:ROWS_SEARCHED])), known))]
    if not found:
        return None, iter(())
    header, rows = max(found, key=lambda candidate: candidate[0].merit)
    return header, _as_text(rows)


def _check_unpacked_size(path: Path, data: bytes) -> None:
    """Calamine holds a sheet as a full rectangle, so one stray cell in a far corner would exhaust the memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_size(path, unpacked, limits.MAX_UNPACKED_BYTES, "bytes when unpacked")
        for name in (name for name in archive.namelist() if "worksheets/" in name and name.endswith(".xml")):
            letters, height = {b"A"}, 0
            with archive.open(name) as sheet:
                while chunk := sheet.read(2**24):
                    letters.update(_COLUMN_LETTERS.findall(chunk))
                    height = max([height, *map(int, _ROW_NUMBER.findall(chunk))])
            width = max(sum((code - 64) * 26**at for at, code in enumerate(reversed(column))) for column in letters)
            limits.check_size(path, width * height, limits.MAX_SHEET_CELLS, "cells in a sheet, empty ones included")


def _as_text(rows: list[list[Any]]) -> Iterator[list[str]]:
    return ([cell if type(cell) is str else _cell_text(cell) for cell in row] for row in rows)


def _cell_text(cell: Any) -> str:
    # Excel keeps 15 digits. A longer number stays in exponent form, which shows that an id has lost its end.
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell)) if abs(cell) < 1e15 else f"{cell:.14E}"
    return cell.isoformat() if isinstance(cell, date) else str(cell)
