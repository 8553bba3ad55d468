"""The sheets of an Excel workbook, as rows of text."""

import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.reader import limits
from p2app_orchestration.tables.reader.header import ROWS_SEARCHED, Header, find_header
from p2app_orchestration.tables.reader.problems import quoted
from p2app_orchestration.tables.reader.spelling import spelling_key

# The column of a cell that holds something; a cell that is only formatted closes itself.
_FILLED_COLUMN = re.compile(rb' r="([A-Z]{1,3}+)[^>]*+(?<!/)>')
_FILLED_ROW = re.compile(rb'(?s:.*) r="[A-Z]{1,3}+([0-9]{1,9})"[^>]*+(?<!/)>')
# A sheet with this share of another's headers holds the same table.
_SHARE_OF_HEADERS = 0.75


@dataclass(frozen=True)
class Sheet:
    name: str
    header: Header
    content: CalamineSheet

    def rows(self) -> Iterator[list[Any]]:
        """Numbers and dates keep their types; `cell_text` spells them."""
        return _rows_of(self.content)


def open_sheets(path: Path, data: bytes, known: Mapping[str, str], chosen: str | None = None) -> list[Sheet]:
    """The visible sheets that are not empty, or the one that the user chose."""
    with _refusing_damage(path):
        if data.startswith(b"PK"):
            _check_unpacked_size(path, data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        tabs = [tab for tab in book.sheets_metadata if tab.typ == SheetTypeEnum.WorkSheet]
        names = [tab.name for tab in tabs if tab.visible == SheetVisibleEnum.Visible]
        if chosen is not None:
            names = [_find_name(path, chosen, [tab.name for tab in tabs])]
        contents = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    headers = [find_header(_first_rows(content), known) for content in contents]
    return [Sheet(content.name, header, content) for content, header in zip(contents, headers, strict=True) if header]


def likeliest_sheet(sheets: list[Sheet], usual: str | None = None) -> Sheet:
    """The one with the usual name, else the one with the most known headers."""
    named = [s for s in sheets if usual and spelling_key(s.name) == spelling_key(usual) and s.header.merit[0]]
    return max(named or sheets, key=lambda sheet: sheet.header.merit)


def only_sheet(path: Path, sheets: list[Sheet], known: Mapping[str, str], usual: str | None) -> Sheet:
    """The sheet that holds the table. A second may continue it or be an older copy, and only the user knows which."""
    best = likeliest_sheet(sheets, usual)
    wanted = _columns(best, known)
    alike = [
        sheet
        for sheet in sheets
        if len(_columns(sheet, known) & wanted) >= max(1, _SHARE_OF_HEADERS * len(wanted)) or continues(sheet, best)
    ]
    filled = [sheet for sheet in alike if sheet is best or _has_rows(sheet)]
    if len(filled) > 1:
        other_way = "" if known else ", or name one with --sheet"
        raise InputError(
            f"{path}: the sheets {' and '.join(quoted(sheet.name) for sheet in filled)} seem to hold the same table. "
            f"Put all its rows on one sheet, and delete or hide the rest{other_way}."
        )
    return best


def continues(sheet: Sheet, first: Sheet) -> bool:
    """Whether it is named as Results (2) is after Results."""
    return bool(re.fullmatch(rf"{re.escape(first.name)}[\s(_-]+\d+\)?", sheet.name, re.IGNORECASE))


def _columns(sheet: Sheet, known: Mapping[str, str]) -> set[str]:
    keys = {spelling_key(title) for title in sheet.header.cells if title}
    return {known[key] for key in keys & known.keys()} if known else keys


def _has_rows(sheet: Sheet) -> bool:
    return any(cell != "" for row in islice(sheet.rows(), sheet.header.position + 1, None) for cell in row)


def _find_name(path: Path, chosen: str, names: list[str]) -> str:
    matches = [chosen] if chosen in names else [name for name in names if spelling_key(name) == spelling_key(chosen)]
    if len(matches) != 1:
        raise InputError(f"{path}: has no sheet {quoted(chosen)}. Its sheets are {', '.join(map(quoted, names))}.")
    return matches[0]


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, KeyboardInterrupt, MemoryError):
        raise
    # Damage shows as errors of zip, zlib and calamine, and as Rust panics, which are not even an Exception.
    except BaseException as error:
        raise InputError(f"{path}: the workbook is cut off, damaged or locked by a password.") from error


def _check_unpacked_size(path: Path, data: bytes) -> None:
    """Calamine holds a sheet as a full rectangle, so one stray cell in a far corner would exhaust the memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_size(path, unpacked, limits.MAX_UNPACKED_BYTES, "bytes when unpacked")
        empty_count = 0
        for name in (name for name in archive.namelist() if "worksheets/" in name and name.endswith(".xml")):
            letters, height, filled_count = {b"A"}, 0, 0
            with archive.open(name) as sheet:
                while chunk := sheet.read(2**20):
                    columns = _FILLED_COLUMN.findall(chunk)
                    letters.update(columns)
                    filled_count += len(columns)
                    height = max(height, int(last[1]) if (last := _FILLED_ROW.match(chunk)) else 0)
            column = max(letters, key=lambda column: (len(column), column))
            cell_count = height * sum((code - 64) * 26**at for at, code in enumerate(reversed(column)))
            limits.check_size(path, cell_count, limits.MAX_SHEET_CELLS, "cells in a sheet, empty ones included")
            empty_count += max(0, cell_count - limits.SHEET_CELLS_PER_VALUE * filled_count)
            if empty_count > limits.MAX_EMPTY_CELLS:
                raise InputError(
                    f"{path}: a sheet reaches to column {column.decode()} and row {height:,} but is nearly empty, "
                    f"which is over the limit of {limits.MAX_EMPTY_CELLS:,} empty cells. Delete the stray cells there."
                )


def _rows_of(content: CalamineSheet) -> Iterator[list[Any]]:
    """From the sheet's first row, so that rows keep their numbers."""
    return content.iter_rows() if content.start else iter(())


def _first_rows(content: CalamineSheet) -> list[list[str]]:
    return [list(map(cell_text, row)) for row in islice(_rows_of(content), ROWS_SEARCHED)]


# Numbers and dates repeat. Typed, or 1 and True would be one.
@lru_cache(maxsize=20_000, typed=True)
def cell_text(cell: Any) -> str:
    # Excel keeps 15 digits. A longer number stays in exponent form, which shows that an id has lost its end.
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell)) if abs(cell) < 1e15 else f"{cell:.14E}"
    return cell.isoformat() if isinstance(cell, date) else str(cell)
