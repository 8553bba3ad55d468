"""Turns the other columns of a user's table into numbers, and says what became of each. The outcome plays no part."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from p2app_orchestration.analyst.table_analysis.roles import as_labels, refuse_stray_text
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.stats.subgroups.treatment_effects import MIN_CLUSTERS
from p2app_orchestration.tables.reader.dates import DAY_FIRST, MONTH_FIRST, parse_date
from p2app_orchestration.tables.reader.numbers import is_number

# A value or word on fewer rows can show nothing, and a rare name may identify a person.
MIN_VALUE_ROWS = 3
MAX_VALUES_PER_COLUMN = 1000
MAX_CELLS = 30_000_000

_ID_HEADER = re.compile(r"(?i:(?:^|[\W_])(?:id|uuid|mrn)$|^(?:u?subjid|patid|pid|index|row|unnamed: ?0)$)|[a-z]I[dD]$")
_UNIT_HEADER = re.compile(r"(?i)^(?:patient|subject|participant|person|member)[\W_]*(?:id|no|nr|num|number|code)?\.?$")
_SERIAL_HEADER = re.compile(r"(?i)(?:^|[\W_])(?:no|nr|number|code|key|sample|record|case)\.?$")


@dataclass(frozen=True)
class Predictors:
    """`values` has a column per predictor, `sources` the header of each, and `readings` a row per header."""

    values: pd.DataFrame
    sources: pd.Series
    readings: pd.DataFrame


def is_identifier(column: pd.Series) -> bool:
    """Whether the header names an id, or the values count the rows. An id often gives the outcome away by its order."""
    if _has_id_header(column):
        return column.nunique() >= min(MIN_CLUSTERS, column.count())
    if column.dtype.kind != "f" or not column.is_unique or (column.to_numpy() % 1).any():
        return False
    return bool(_SERIAL_HEADER.search(str(column.name)) or (np.diff(np.sort(column)) == 1).all())


def _has_id_header(column: pd.Series) -> bool:
    return bool(_ID_HEADER.search(str(column.name)) or _UNIT_HEADER.match(str(column.name)))


def encode_predictors(table: pd.DataFrame, categories: Collection[str]) -> Predictors:
    """Numbers stay; categories, lists and free text become indicators; ids, dates and constants are left out."""
    encoded: dict[str, np.ndarray] = {}
    sources, readings = {}, []
    for header, column in table.items():
        reading, predictors = _encode(column, header in categories)
        readings.append((header, reading, len(predictors), int(column.isna().sum())))
        for name, values in predictors.items():
            name = f"{name} (from {header})" if name != header and name in table else name
            encoded[name], sources[name] = values, header
        if len(encoded) * len(table) > MAX_CELLS:
            raise InputError(
                f"over the limit of {MAX_CELLS:,} cells once categories and words are columns; use fewer rows, or "
                "leave columns out with --ignore."
            )
    names = sorted(encoded, key=str.casefold)
    values = np.column_stack([encoded[name] for name in names]) if names else np.empty((len(table), 0))
    return Predictors(
        pd.DataFrame(values, index=table.index, columns=names, dtype=float),
        pd.Series(sources, dtype="str")[names],
        pd.DataFrame(readings, columns=["column", "reading", "predictor_count", "missing_count"]),
    )


def _encode(column: pd.Series, is_category: bool) -> tuple[str, dict[str, np.ndarray]]:
    if column.nunique() < 2 and min(column.count(), column.isna().sum()) < MIN_VALUE_ROWS:
        return f"left out: {'constant' if column.count() else 'empty'}", {}
    if not is_category and is_identifier(column):
        return "left out: an id", {}
    is_category = is_category or _has_id_header(column)  # with few values, as for sites
    if column.dtype.kind == "f" and not is_category:
        _refuse_huge(column)
        reading, predictors = "number", {str(column.name): column.to_numpy()} if column.nunique() > 1 else {}
    else:
        reading, predictors = _encode_text(as_labels(column), is_category)
    if reading.startswith("left out"):
        return reading, {}
    # That a value was not recorded may itself be a signal.
    if column.isna().sum() >= MIN_VALUE_ROWS:
        predictors[f"{column.name} is missing"] = column.isna().to_numpy()
    return (reading, predictors) if predictors else ("left out: constant", {})


def _refuse_huge(column: pd.Series) -> None:
    # Trees hold numbers in single precision.
    if (is_huge := np.abs(column.to_numpy()) > 1e30).any():
        raise InputError(f"row {column.index[is_huge][0]}, column {column.name}: over the limit of 1e30; rescale it.")


def _encode_text(labels: pd.Series, is_category: bool) -> tuple[str, dict[str, np.ndarray]]:
    texts = labels.dropna()
    distinct = sorted(texts.unique())
    if not is_category:
        if np.mean([_is_date(text) for text in distinct[:: 1 + len(distinct) // 50]]) > 0.8:
            return "left out: dates", {}
        refuse_stray_text(labels, ", or name the column in --category or --ignore")
    if not is_category and texts.str.contains("|", regex=False).any():
        reading, verb, members = "list", "has", texts.str.split("|").explode().str.strip()
        members = as_labels(members[members != ""].astype("str"))
    elif not is_category and len(distinct) > max(20, len(texts) / 4) and texts.str.count(r"\s+").mean() >= 2:
        words = texts.astype(object).str.casefold().str.findall(r"\w\w+")
        reading, verb, members = "free text", "mentions", words.explode().dropna()
    else:
        reading, verb, members = "category", "=", texts
    pairs = pd.DataFrame(
        {"row": labels.index.get_indexer(members.index), "value": members.to_numpy()}
    ).drop_duplicates()
    counts = pairs.value.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    common = counts[counts >= MIN_VALUE_ROWS]
    if common.empty:
        return "left out: its values hardly repeat", {}
    kept = common[common < len(texts)].index[:MAX_VALUES_PER_COLUMN]
    if reading == "category" and len(kept) == len(distinct) == 2:
        kept = kept[1:]  # the commoner value says nothing more
    rows_of = pairs.row.groupby(pairs.value)
    everyone = np.arange(len(labels))
    return reading, {f"{labels.name} {verb} {value}": np.isin(everyone, rows_of.get_group(value)) for value in kept}


def _is_date(text: str) -> bool:
    for order in (DAY_FIRST, MONTH_FIRST):
        try:
            return not is_number(text) and parse_date(text, order) is not None
        except ValueError:
            continue
    return False
