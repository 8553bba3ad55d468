"""Reads a file into a typed table."""

from collections.abc import Mapping
from datetime import date
from difflib import get_close_matches
from pathlib import Path

import pandas as pd

from p2app_orchestration.schema.columns import Column, Table
from p2app_orchestration.tables.reader.cells import Cells, read_cells
from p2app_orchestration.tables.reader.conversion import ValueCorrections, convert_cells
from p2app_orchestration.tables.reader.numbers import is_number
from p2app_orchestration.tables.reader.problems import Problems, quoted
from p2app_orchestration.tables.reader.spelling import is_missing_text, is_missing_value


def read_table(
    path: Path,
    table: Table,
    *,
    aliases: Mapping[str, str] | None = None,
    date_order: str | None = None,
    latest: date | None = None,
    values: ValueCorrections | None = None,
    problems: Problems | None = None,
) -> pd.DataFrame:
    """Every declared column in its type, in the file's row order and indexed by the file's row numbers.

    `aliases` maps other headers to column names, and `values` other spellings to a column's values. `date_order`
    is "day-first" or "month-first". A month or year that contains `latest` is read as that day. All faults are
    raised as one InputError; given `problems`, those of single cells and columns are added to it instead.
    """
    found = Problems() if problems is None else problems
    headers = dict(aliases or {})
    headers |= {name: name for name in table.column_names if name not in headers}
    cells = read_cells(path, headers, sheet=table.name, only_known=True)
    found.warnings += cells.notes
    check_headers(cells, table, found)
    if cells.unknown_headers:
        found.warnings.append(f"{path}: columns not read: {', '.join(map(quoted, cells.unknown_headers[:30]))}.")
    frame = convert_cells(cells, table.columns, found, date_order=date_order, latest=latest, values=values)
    check_key(path, frame, table.key, found)
    if problems is None:
        found.raise_if_any()
    return frame


def read_any_table(path: Path, *, sheet: str | None = None) -> pd.DataFrame:
    """A table with undeclared columns: floats where every value is a number, else text. Indexed by source row.

    Its `attrs["notes"]` say which of several sheets was read.
    """
    cells = read_cells(path, chosen_sheet=sheet)
    columns = [Column(name, "number" if _holds_numbers(cells.frame[name]) else "text", "") for name in cells.frame]
    problems = Problems()
    frame = convert_cells(cells, [column for column in columns if column.kind == "number"], problems)
    problems.raise_if_any()
    for column in columns:
        if column.kind == "text":
            texts = cells.frame[column.name]
            frame[column.name] = texts.mask(texts.isin(list(filter(is_missing_text, texts.dropna().unique()))))
    frame = frame[list(cells.frame)].dropna(how="all")
    frame.attrs = {"notes": cells.notes} if cells.notes else {}
    return frame


def check_headers(cells: Cells, table: Table, problems: Problems) -> None:
    """A required column must be there. An unknown header that resembles an absent column is probably a slip."""
    unknown = {header.casefold(): header for header in cells.unknown_headers}
    for column in table.columns:
        if column.name in cells.frame:
            continue
        near = [quoted(unknown[match]) for match in get_close_matches(column.name, unknown, n=1, cutoff=0.8)]
        if column.required:
            hint = f"; is it {near[0]}?" if near else ""
            problems.add(f"{cells.path}, column {column.name}: this required column is missing{hint}")
        elif near:
            doubt = f"{cells.path.name}: column {near[0]} is not read; is it meant to be {column.name}?"
            problems.warnings.append(doubt)
            problems.doubts.append(doubt)


def check_key(path: Path, frame: pd.DataFrame, key: tuple[str, ...], problems: Problems) -> None:
    keys = frame[list(key)].dropna()
    if key and keys.duplicated().any():
        repeated = keys[keys.duplicated(keep=False)].astype("str")
        labels = (
            repeated[key[0]].str.cat([repeated[name] for name in key[1:]], sep=", ") if key[1:] else repeated[key[0]]
        )
        causes = {label: f"is a duplicate of row {row}" for row, label in labels.drop_duplicates().items()}
        problems.add_rows(path, " + ".join(key), labels[labels.duplicated()], causes)


def _holds_numbers(texts: pd.Series) -> bool:
    distinct = texts.dropna().unique().tolist()
    # Digits after a leading zero are a code, such as 007.
    if texts.str.fullmatch(r"0\d+").any() or not all(is_number(t) or is_missing_value(t) for t in distinct):
        return False
    return any(map(is_number, distinct)) or all(map(is_missing_text, distinct))
