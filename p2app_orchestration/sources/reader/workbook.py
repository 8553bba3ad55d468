"""Rows of an Excel sheet, as text."""

import io
from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.sources.reader.header import ROWS_SEARCHED, Header, find_header
from p2app_orchestration.sources.reader.spelling import spelling_key


def workbook_rows(
    path: Path, data: bytes, known: Mapping[str, str], sheet: str | None
) -> tuple[Header | None, Iterator[list[str]]]:
    """The header and all rows of the named sheet or, if there is none, of the one with the most known headers."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        named = [name for name in book.sheet_names if sheet and spelling_key(name) == spelling_key(sheet)]
        sheets = [book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in named or book.sheet_names]
    except CalamineError as error:
        raise InputError(f"{path}: the workbook is cut off, damaged or locked by a password ({error}).") from error
    found = [(header, rows) for rows in sheets if (header := find_header(list(_as_text(rows[:ROWS_SEARCHED])), known))]
    if not found:
        return None, iter(())
    header, rows = max(found, key=lambda candidate: candidate[0].merit)
    return header, _as_text(rows)


def _as_text(rows: list[list[Any]]) -> Iterator[list[str]]:
    return ([cell if type(cell) is str else _cell_text(cell) for cell in row] for row in rows)


def _cell_text(cell: Any) -> str:
    # Excel keeps 15 digits. A longer number stays in exponent form, which shows that an id has lost its end.
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell)) if abs(cell) < 1e15 else f"{cell:.14E}"
    return cell.isoformat() if isinstance(cell, date) else str(cell)
