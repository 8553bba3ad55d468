"""The small tables through which users correct how their files are read."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from p2app_orchestration.schema.columns import Column, Table
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.tables import EXTRACT_TABLES
from p2app_orchestration.tables.layout import CORRECTIONS_FOLDER, HEADER_CORRECTIONS, VALUE_CORRECTIONS, table_file
from p2app_orchestration.tables.reader.conversion import ValueCorrections, dtype_of
from p2app_orchestration.tables.reader.problems import quoted
from p2app_orchestration.tables.reader.spelling import plain_characters, spelling_key
from p2app_orchestration.tables.reader.table import read_table

_REGULATORS_LISTS = ("fda", "fda_new_drugs", "fda_yearly", "fda_accelerated", "ema", "pmda")
_HEADED = (*(t.name for t in EXTRACT_TABLES), "challenge", "citeline", *_REGULATORS_LISTS, "outcomes", "dictionary")

HEADERS = Table(
    HEADER_CORRECTIONS,
    key=("table", "header"),
    columns=(
        Column("table", "choice", "The extract's table, or the kind of file", required=True, choices=_HEADED),
        Column("header", "id", "The header in the user's file", required=True),
        Column("means", "id", "The documented header that it stands for", required=True),
    ),
)

VALUES = Table(
    VALUE_CORRECTIONS,
    key=("column", "value"),
    columns=(
        Column("column", "id", "The column", required=True),
        Column("value", "id", "The value in the user's file", required=True),
        Column("means", "text", "The documented value that it stands for; empty for none", required=True),
    ),
)


def read_corrections(
    extract_folder: Path, table: Table, date_order: str | None = None, aliases: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """One of an extract's correction tables; without rows if the user has none."""
    path = table_file(extract_folder / CORRECTIONS_FOLDER, table.name)
    headers = {name: name for name in table.column_names} | dict(aliases or {})
    return read_table(path, table, aliases=headers, date_order=date_order) if path else _without_rows(table)


def blank_corrections(extract_folder: Path, tables: Iterable[Table]) -> dict[str, pd.DataFrame]:
    """Header-only files for the correction tables that the user does not have yet, to pass to `write_extract`."""
    return {
        f"{CORRECTIONS_FOLDER}/{table.name}.csv": _without_rows(table)
        for table in tables
        if table_file(extract_folder / CORRECTIONS_FOLDER, table.name) is None
    }


def with_corrected_headers(documented: Mapping[str, str], extract_folder: Path, table_name: str) -> dict[str, str]:
    """A mapping from header to column, led by the user's own headers for this table or kind of export."""
    names = {spelling_key(header): name for header, name in documented.items()}
    rows = read_corrections(extract_folder, HEADERS)
    corrected = {}
    for row, header, means in rows.loc[rows["table"] == table_name, ["header", "means"]].itertuples():
        if spelling_key(means) not in names:
            path = table_file(extract_folder / CORRECTIONS_FOLDER, HEADERS.name)
            raise InputError(f"{path}, row {row}, column means: {quoted(means)} is not a header of {table_name}.")
        corrected[header] = names[spelling_key(means)]
    return corrected | {header: name for header, name in documented.items() if header not in corrected}


def value_corrections(extract_folder: Path) -> ValueCorrections:
    corrections: dict[str, dict[str, str]] = {}
    for column, value, means in read_corrections(extract_folder, VALUES).fillna("").itertuples(index=False):
        name = "_".join(re.findall("[a-z0-9]+", plain_characters(column).lower()))
        corrections.setdefault(name, {})[value] = means
    return corrections


def _without_rows(table: Table) -> pd.DataFrame:
    return pd.DataFrame({column.name: pd.Series(dtype=dtype_of(column)) for column in table.columns})
