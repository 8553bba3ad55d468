"""Writes CSV files that are safe to open in a spreadsheet."""

import re
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from p2app_orchestration.tables.reader.columnar import series_text

# A spreadsheet runs a cell that begins with one of these, unless an apostrophe comes first. Text that already
# has such apostrophes gets one more, so that the reader can always take exactly one away.
_FORMULA_START = r"'*[ \t\n]*[=+\-@]"
ESCAPED_FORMULA = rf"^'({_FORMULA_START})"
_FORMULA = re.compile(_FORMULA_START)
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")
_TEXT = pa.large_string()
_ROWS_PER_BATCH = 20_000


def as_spreadsheet_text(value: object) -> object:
    """The value, with an apostrophe before it if a spreadsheet would take it for a formula."""
    if not isinstance(value, str):
        return value
    # The csv module leaves a bare carriage return unquoted, where it would start a new row.
    text = re.sub(r"\r\n?", "\n", value)
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def csv_bytes(frame: pd.DataFrame, *, float_format: str | None = None, for_editing: bool = False) -> bytes:
    """UTF-8 with no index. A table `for_editing` gets the byte order mark by which Excel knows UTF-8."""
    return b"".join(csv_parts(frame, float_format=float_format, for_editing=for_editing))


def result_csv(table: pd.DataFrame, *, is_simulated: bool = False) -> bytes:
    """With six significant digits. A table made from simulated data says so in a last column."""
    return csv_bytes(table.assign(data="simulated") if is_simulated else table, float_format="%.6g")


def csv_parts(frame: pd.DataFrame, *, float_format: str | None = None, for_editing: bool = False) -> Iterator[bytes]:
    """The same in pieces, for a table that is too large to hold twice."""
    header = _quoted(pd.Series(map(str, frame.columns), dtype="str")).to_pylist()
    # A line with nothing on it would be no row.
    nothing = '""' if len(header) == 1 else ""
    yield ((",".join(header) or nothing) + "\n").encode("utf-8-sig" if for_editing else "utf-8")
    for start in range(0, len(frame) if header else 0, _ROWS_PER_BATCH):
        cells = [_cells(values, float_format) for _, values in frame.iloc[start : start + _ROWS_PER_BATCH].items()]
        lines = pc.binary_join_element_wise(*cells, _text(","), null_handling="replace", null_replacement=nothing)
        batch = pa.LargeListArray.from_arrays([0, len(lines)], lines)
        yield from (pc.binary_join(batch, _text("\n"))[0].as_buffer(), b"\n")


def _cells(values: pd.Series, float_format: str | None) -> pa.Array:
    """Each distinct value is spelled once, which is several times faster than pandas' writer."""
    if values.dtype == object:
        # As objects, 1 and True would be one value.
        values = values.map(as_spreadsheet_text).astype("str")
        return _quoted(values, is_escaped=True)
    codes, distinct = pd.factorize(values)
    if distinct.dtype.kind == "f":
        texts = pa.array(
            [float_format % number if float_format else str(number) for number in distinct.to_numpy()], _TEXT
        )
    else:
        texts = _quoted(pd.Series(distinct.astype("str")))
    return texts.take(pa.array(codes, mask=codes < 0))


def _quoted(texts: pd.Series, is_escaped: bool = False) -> pa.Array:
    if not is_escaped and (texts.str.match(_FORMULA_START).any() or texts.str.contains("\r", regex=False).any()):
        texts = texts.map(as_spreadsheet_text)
    cells = series_text(texts.astype("str"))
    in_quotes = pc.binary_join_element_wise(_text('"'), pc.replace_substring(cells, '"', '""'), _text('"'), _text(""))
    return pc.if_else(pc.match_substring_regex(cells, r'[",\n]'), in_quotes, cells)


def _text(text: str) -> pa.Scalar:
    return pa.scalar(text, _TEXT)
