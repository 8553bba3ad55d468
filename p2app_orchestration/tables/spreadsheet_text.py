"""Writes CSV files that are safe to open in a spreadsheet."""

import re
from pathlib import Path

import pandas as pd

# A spreadsheet runs a cell that begins with one of these, unless an apostrophe comes first. Text that already
# has such apostrophes gets one more, so that the reader can always take exactly one away.
_FORMULA_START = r"'*[ \t\n]*[=+\-@]"
ESCAPED_FORMULA = rf"^'({_FORMULA_START})"
_FORMULA = re.compile(_FORMULA_START)
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")


def as_spreadsheet_text(value: object) -> object:
    """The value, with an apostrophe before it if a spreadsheet would take it for a formula."""
    if not isinstance(value, str):
        return value
    # The csv module leaves a bare carriage return unquoted, where it would start a new row.
    text = re.sub(r"\r\n?", "\n", value)
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def write_csv(frame: pd.DataFrame, path: Path, *, float_format: str | None = None, for_editing: bool = False) -> None:
    content = csv_bytes(frame, float_format=float_format, for_editing=for_editing)
    path.write_bytes(content) if isinstance(path, Path) else path.write(content)


def csv_bytes(frame: pd.DataFrame, *, float_format: str | None = None, for_editing: bool = False) -> bytes:
    """UTF-8 with no index. A table `for_editing` gets the byte order mark by which Excel knows UTF-8."""
    safe = frame.reset_index(drop=True).rename(columns=as_spreadsheet_text)
    for position in range(safe.shape[1]):
        values = safe.iloc[:, position]
        if values.dtype.kind == "O" and values.astype("str").str.contains(rf"^{_FORMULA_START}|\r").any():
            safe.isetitem(position, values.astype(object).map(as_spreadsheet_text))
    text = safe.to_csv(index=False, lineterminator="\n", float_format=float_format)
    return text.encode("utf-8-sig" if for_editing else "utf-8")
