"""Turns columns of text into their declared types. Each distinct value is parsed once."""

import math
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from functools import partial
from typing import Any

import pandas as pd

from p2app_orchestration.schema.columns import Column
from p2app_orchestration.tables.reader import dates, numbers, words
from p2app_orchestration.tables.reader.cells import Cells
from p2app_orchestration.tables.reader.columnar import series_text
from p2app_orchestration.tables.reader.lists import tidy_lists
from p2app_orchestration.tables.reader.problems import Problems
from p2app_orchestration.tables.reader.spelling import MISSING_MARKERS, is_missing_text, name_key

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
    parsed_kinds = ("date", *NUMERIC_KINDS)
    factors = {c.name: pd.factorize(cells.frame[c.name]) for c in present if c.kind in parsed_kinds}
    distinct = {name: uniques.tolist() for name, (_, uniques) in factors.items()}
    orders = {c.name: dates.date_orders_shown(distinct[c.name]) for c in present if c.kind == "date"}
    marks = {c.name: numbers.decimal_marks_shown(distinct[c.name]) for c in present if c.kind in NUMERIC_KINDS}

    def parse(column: Column, texts: pd.Index, corrections: Mapping[str, str]) -> tuple[Any, dict[str, str]]:
        if column.kind == "list":
            return tidy_lists(series_text(pd.Series(texts)), column, corrections)
        if column.kind == "date":
            order = date_order or _convention(orders, column.name)
            return _parse_each(texts.tolist(), partial(dates.parse_date, order=order, latest=latest))
        if column.kind in NUMERIC_KINDS:
            quantity = partial(_parse_quantity, column, _convention(marks, column.name), cells.point_is_decimal)
            parsed, causes = _parse_each(texts.tolist(), quantity)
            return parsed, causes | _other_currencies(texts.tolist())
        if column.kind == "choice":
            return _parse_each(texts.tolist(), partial(words.parse_choice, column=column, corrections=corrections))
        vocabulary = words.vocabulary_of(column)
        return [words.parse_text(text, vocabulary, corrections) for text in texts.tolist()], {}

    def convert(column: Column) -> Any:
        if column not in present:
            return pd.Series(index=cells.frame.index, dtype=dtype_of(column)).array
        texts, title = cells.frame[column.name], cells.spellings[column.name]
        corrections = {name_key(old): new for old, new in (values or {}).get(column.name, {}).items()}
        if column.kind == "id":
            return _convert_ids(cells, column, problems).array
        if column.kind == "text" and not corrections and not words.vocabulary_of(column):
            return _without_missing_markers(texts).array
        codes, uniques = factors.get(column.name) or pd.factorize(texts)
        parsed, causes = parse(column, uniques, corrections)
        meanings = pd.array(parsed, dtype=dtype_of(column))
        converted = texts.array if meanings.equals(uniques.array) else meanings.take(codes, allow_fill=True)
        if causes:
            problems.add_rows(cells.path, title, texts[texts.isin(causes)], causes)
        if column.required and column.kind == "choice":
            cause = f"is empty; expected one of {', '.join(column.choices)}"
            problems.add_rows(cells.path, title, texts[converted.isna() & ~texts.isin(causes)], cause)
        return converted

    return pd.DataFrame({column.name: convert(column) for column in columns}, index=cells.frame.index, copy=False)


def _without_missing_markers(texts: pd.Series) -> pd.Series:
    """Free text is long and seldom repeats, so only the short cells are looked at."""
    short = texts[texts.str.len() <= max(map(len, MISSING_MARKERS))]
    markers = list(filter(is_missing_text, short.unique().tolist()))
    return texts.mask(texts.isin(markers)) if markers else texts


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
        problems.add_rows(cells.path, title, ids[ids.isna()], "is empty; every row needs one")
    elif ids.dropna().str.lower().isin(MISSING_MARKERS).all():
        return ids.mask(ids.notna())
    return ids
