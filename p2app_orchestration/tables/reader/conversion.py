"""Turns columns of text into their declared types. Each distinct value is parsed once."""

import math
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from p2app_orchestration.schema.columns import Column
from p2app_orchestration.tables.reader import dates, numbers, words
from p2app_orchestration.tables.reader.cells import Cells
from p2app_orchestration.tables.reader.problems import Problems
from p2app_orchestration.tables.reader.spelling import MISSING_MARKERS, name_key

NUMERIC_KINDS = ("count", "number", "year")
DATE_DTYPE = "datetime64[us]"

# By column name, then by a value as users spell it: what it means.
ValueCorrections = Mapping[str, Mapping[str, str]]


def dtype_of(column: Column) -> str:
    return "float64" if column.kind in NUMERIC_KINDS else DATE_DTYPE if column.kind == "date" else "str"


def convert_cells(
    cells: Cells,
    columns: Iterable[Column],
    problems: Problems,
    *,
    date_order: str | None = None,
    latest: date | None = None,
    values: ValueCorrections | None = None,
) -> pd.DataFrame:
    """The columns in their types, indexed by source row. Absent columns and bad values come out missing."""
    columns = list(columns)
    present = [column for column in columns if column.name in cells.frame]
    factors = {column.name: pd.factorize(cells.frame[column.name]) for column in present if column.kind != "id"}
    distinct = {name: uniques.tolist() for name, (_, uniques) in factors.items()}
    orders = {c.name: dates.date_orders_shown(distinct[c.name]) for c in present if c.kind == "date"}
    marks = {c.name: numbers.decimal_marks_shown(distinct[c.name]) for c in present if c.kind in NUMERIC_KINDS}

    def parser(column: Column) -> Callable[[str], Any]:
        corrections = {name_key(old): new for old, new in (values or {}).get(column.name, {}).items()}
        if column.kind == "date":
            return partial(dates.parse_date, order=date_order or _convention(orders, column.name), latest=latest)
        if column.kind in NUMERIC_KINDS:
            return partial(_parse_quantity, column, _convention(marks, column.name), cells.point_is_decimal)
        if column.kind == "choice":
            return partial(words.parse_choice, column=column, corrections=corrections)
        if column.kind == "list":
            return partial(
                words.parse_list, spellings=words.member_spellings(distinct[column.name], column, corrections)
            )
        return partial(words.parse_text, vocabulary=words.vocabulary_of(column), corrections=corrections)

    converted = {}
    for column in columns:
        codes = np.full(len(cells.frame), -1)
        parsed: list[Any] = []
        if column in present:
            texts, title = cells.frame[column.name], cells.spellings[column.name]
            if column.kind == "id":
                converted[column.name] = _convert_ids(cells, column, problems).array
                continue
            codes = factors[column.name][0]
            parsed, causes = _parse_each(distinct[column.name], parser(column))
            if column.kind in NUMERIC_KINDS:
                causes |= _other_currencies(distinct[column.name])
            if causes:
                problems.add_rows(cells.path, title, texts[texts.isin(causes)], causes)
            if column.required and column.kind == "choice":
                is_empty = np.array([value is None for value in [*parsed, None]])[codes] & ~texts.isin(causes)
                cause = f"is empty; expected one of {', '.join(column.choices)}"
                problems.add_rows(cells.path, title, texts[is_empty], cause)
        converted[column.name] = pd.Series([*parsed, None], dtype=dtype_of(column)).array.take(codes)
    return pd.DataFrame(converted, index=cells.frame.index)


def _convention(shown: Mapping[str, set[str]], name: str) -> str | None:
    """The one convention that a column's values prove or, if they prove none, that the rest of its file does."""
    proven = shown[name] or set().union(*shown.values())
    return next(iter(proven)) if len(proven) == 1 else None


def _parse_each(texts: list[str], parse: Callable[[str], Any]) -> tuple[list[Any], dict[str, str]]:
    parsed, causes = [], {}
    for text in texts:
        try:
            parsed.append(parse(text))
        except ValueError as error:
            parsed.append(None)
            causes[text] = str(error)
    return parsed, causes


def _other_currencies(texts: list[str]) -> dict[str, str]:
    signs = {text: sign for text in texts if (sign := numbers.currency_of(text))}
    first = next(iter(signs.values()), "")
    return {text: f"is not in {first}, as the amounts above are" for text, sign in signs.items() if sign != first}


def _parse_quantity(column: Column, mark: str | None, point_is_decimal: bool, text: str) -> float:
    value = numbers.parse_number(text, mark, column.kind != "number", point_is_decimal)
    if math.isnan(value) or (column.kind == "year" and value == dates.MISSING_YEAR):
        return math.nan
    if column.kind == "count" and (value < 0 or not value.is_integer()):
        raise ValueError("is not a count: a whole number, 0 or more")
    if column.kind == "year" and not (dates.MISSING_YEAR < value <= dates.LAST_YEAR and value.is_integer()):
        raise ValueError("is not a year")
    return value


def _convert_ids(cells: Cells, column: Column, problems: Problems) -> pd.Series:
    """A required id is whatever was written, NA and None included. An optional one may be marked missing throughout."""
    ids, rounded = words.plain_ids(cells.frame[column.name])
    title = cells.spellings[column.name]
    problems.add_rows(cells.path, title, rounded, "is an id that a spreadsheet has rounded; save the column as text")
    if column.required:
        problems.add_rows(cells.path, title, ids[ids.isna()], "is empty; every row needs this id")
    elif ids.dropna().str.lower().isin(MISSING_MARKERS).all():
        return ids.mask(ids.notna())
    return ids
