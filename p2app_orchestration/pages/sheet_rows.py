"""Fills a workbook's first sheet with a table's rows, a column at a time.

XlsxWriter lays out the workbook. It would write the rows cell by cell, for four times the cost.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from html import escape

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

SHEET = "xl/worksheets/sheet1.xml"
ROWS_AT_ONCE = 5000
MAX_CELL_CHARACTERS = 32_767
DAY_ZERO = pd.Timestamp("1899-12-30")
# ECMA-376 spells what XML forbids as _xHHHH_, and so too the underscore of text that looks like such a code.
_NEEDS_CODE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def with_rows(workbook: bytes, table: pd.DataFrame) -> bytes:
    """The sheet must have a header, and under it a row of blank cells in the columns' formats."""
    buffer, blank = io.BytesIO(), zipfile.ZipFile(io.BytesIO(workbook))
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as filled:
        for name in blank.namelist():
            with filled.open(name, "w") as part:
                part.writelines(_filled(blank.read(name), table) if name == SHEET else [blank.read(name)])
    return buffer.getvalue()


def _filled(sheet: bytes, table: pd.DataFrame) -> Iterator[bytes]:
    formats = re.findall(r'<c r="([A-Z]+)2" s="(\d+)"/>', sheet.decode())
    yield sheet[: sheet.index(b'<row r="2"')]
    for start in range(0, len(table), ROWS_AT_ONCE):
        yield _rows(table.iloc[start : start + ROWS_AT_ONCE], start + 2, formats)
    yield sheet[sheet.index(b"</sheetData>") :]


def _rows(table: pd.DataFrame, first_number: int, formats: list[tuple[str, str]]) -> bytes:
    numbers = pa.array(range(first_number, first_number + len(table))).cast(pa.string())
    cells = [
        # A missing value makes the whole cell null, and so leaves it out.
        pc.binary_join_element_wise(f'<c r="{letters}', numbers, f'" s="{style}"', _contents(table[name]), "</c>", "")
        for (letters, style), name in zip(formats, table, strict=True)
    ]
    rows = pc.binary_join_element_wise('<row r="', numbers, '">', *cells, "</row>", "", null_handling="skip")
    return "".join(rows.to_pylist()).encode()


def _contents(values: pd.Series) -> pa.Array:
    """Each cell from its type on. Text is never a formula, since only an <f> element makes one."""
    if values.dtype.kind == "M":
        values = (values - DAY_ZERO).dt.days
    if values.dtype.kind in "biuf":
        kind = ' t="b"' if values.dtype.kind == "b" else ""
        digits = pa.array(values.astype(float), from_pandas=True).cast(pa.string())
        return pc.binary_join_element_wise(f"{kind}><v>", digits, "</v>", "")
    positions, texts = pd.factorize(values)
    contents = [f' t="inlineStr"><is><t xml:space="preserve">{_as_xml(text)}</t></is>' for text in texts]
    return pa.array(contents, pa.string()).take(pa.array(positions, mask=positions < 0))


def _as_xml(text: str) -> str:
    return escape(_NEEDS_CODE.sub(lambda found: f"_x{ord(found[0]):04X}_", text[:MAX_CELL_CHARACTERS]))
