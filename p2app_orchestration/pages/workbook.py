"""Writes a result table as a formatted Excel workbook, with its data dictionary and what it was made from."""

import io
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from p2app_orchestration.pages.figures.colours import BLUE
from p2app_orchestration.pages.sheet_rows import with_rows
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.results import PROBABILITY, PROBABILITY_CHANGE, ResultColumn

MAX_ROWS = 1_048_575
MAX_COLUMN_WIDTH = 42
# By unit, else by kind. Anything else is text, so that an id keeps its leading zeros even when edited.
_NUMBER_FORMATS = {
    PROBABILITY: "0.0%",
    PROBABILITY_CHANGE: "+0.0%;-0.0%;0.0%",
    "number": "General",
    "count": "#,##0",
    "year": "0",
    "date": "yyyy-mm-dd",
}
_HEADER = {"bold": True, "font_color": "#ffffff", "bg_color": BLUE, "valign": "vcenter"}


def workbook_bytes(
    sheet_name: str,
    table: pd.DataFrame,
    declared: Mapping[str, ResultColumn],
    about: Mapping[str, str],
    more: Mapping[str, pd.DataFrame] | None = None,
) -> bytes:
    """The table, any `more` as plain sheets, Dictionary and About. Equal arguments give equal bytes."""
    if len(table) > MAX_ROWS:
        raise InputError(f"An Excel sheet holds {MAX_ROWS:,} rows, and this table has {len(table):,}.")
    columns = [declared[name] for name in table]
    table = pd.DataFrame({column.name: _typed(table[column.name], column) for column in columns})
    buffer = io.BytesIO()
    # In memory, since a confidential table must not pass through the system's temporary folder.
    with Workbook(buffer, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})
        _lay_out(book, book.add_worksheet(sheet_name), table, columns)
        for name, rows in (more or {}).items():
            widths = {column: 16 if rows[column].dtype.kind in "iuf" else 44 for column in rows}
            _write_text(book, name, widths, rows.to_numpy().tolist())
        dictionary = [(column.name, column.heading, column.unit or column.kind, column.meaning) for column in columns]
        _write_text(book, "Dictionary", {"Column": 30, "In words": 30, "Type": 22, "Meaning": 100}, dictionary)
        _write_text(book, "About", {"Item": 22, "Value": 110}, list(about.items()))
    return with_rows(buffer.getvalue(), table)


def _typed(values: pd.Series, column: ResultColumn) -> pd.Series:
    if pd.api.types.infer_dtype(values) == "boolean":
        return values.astype("boolean")
    if _number_format(column) is None:
        return values.astype("str").where(lambda texts: texts != "")
    return pd.to_datetime(values) if column.kind == "date" else values.astype(float)


def _number_format(column: ResultColumn) -> str | None:
    return _NUMBER_FORMATS.get(column.unit) or _NUMBER_FORMATS.get(column.kind)


def _lay_out(book: Workbook, sheet: Worksheet, table: pd.DataFrame, columns: list[ResultColumn]) -> None:
    header = book.add_format(_HEADER)
    for position, column in enumerate(columns):
        is_text = table[column.name].dtype == "str"
        style = book.add_format({"num_format": "@" if is_text else _number_format(column) or "General"})
        longest = max(table[column.name].dropna().str.len(), default=0) if is_text else 10
        # The filter's button covers the end of a heading.
        sheet.set_column(position, position, min(max(longest + 1, len(column.name) + 4), MAX_COLUMN_WIDTH), style)
        sheet.write_string(0, position, column.name, header)
        hint = {"validate": "any", "input_title": column.heading[:32], "input_message": column.meaning[:255]}
        sheet.data_validation(0, position, 0, position, hint)
        # The first row shows `with_rows` the formats, and the last gives the sheet its size.
        for row in (1, max(len(table), 1)):
            sheet.write_blank(row, position, None, style)
    _finish(sheet, len(table), columns)


def _finish(sheet: Worksheet, row_count: int, columns: list[ResultColumn]) -> None:
    first_number = next(position for position, column in enumerate(columns) if column.unit == PROBABILITY)
    bar = {"min_type": "num", "min_value": 0, "max_type": "num", "max_value": 1, "bar_color": "#9fd0ee"}
    sheet.conditional_format(
        1, first_number, max(row_count, 1), first_number, {"type": "data_bar", "bar_solid": True, **bar}
    )
    sheet.autofilter(0, 0, row_count, len(columns) - 1)
    sheet.freeze_panes(1, [column.name for column in columns].index("drug") + 1)
    sheet.ignore_errors({"number_stored_as_text": "A:XFD"})
    sheet.set_row(0, 22)
    sheet.set_landscape()
    sheet.repeat_rows(0)


def _write_text(book: Workbook, name: str, widths: Mapping[str, int], rows: Sequence[Sequence[Any]]) -> None:
    sheet = book.add_worksheet(name)
    header, body = book.add_format(_HEADER), book.add_format({"text_wrap": True, "valign": "top"})
    for position, (heading, width) in enumerate(widths.items()):
        sheet.set_column(position, position, width)
        sheet.write_string(0, position, heading, header)
        for row, cells in enumerate(rows, start=1):
            if isinstance(cell := cells[position], str):
                _write_string(sheet, row, position, cell, body)
            elif pd.notna(cell):
                sheet.write_number(row, position, cell, body)
    sheet.freeze_panes(1, 0)


def _write_string(sheet: Worksheet, row: int, position: int, text: str, style: Any) -> None:
    # XlsxWriter takes a string of this form for rich text, and copies it into the file as XML.
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(row, position, "<", "r", text[2:], style)
    else:
        sheet.write_string(row, position, text, style)
