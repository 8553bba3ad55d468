"""Reads a few rows of a large Parquet file. DuckDB skips the pages without a match, where Arrow decodes them all."""

import glob
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from p2app_orchestration.storage.sql import database

_FILE = "read_parquet($path, hive_partitioning = false, file_row_number = true)"


def read_rows(path: Path, columns: Sequence[str] | None, among: Mapping[str, Collection[Any]]) -> pd.DataFrame:
    """In the file's order, the rows whose value in each column of `among` is one of that column's values."""
    selected = ", ".join(columns) if columns else "* exclude (file_row_number)"
    conditions = " and ".join(f"{name} in (from {name}_values)" for name in among)
    # A plain scan keeps the file's order by itself.
    query = f"select {selected} from {_FILE}" + (f" where {conditions} order by file_row_number" if among else "")
    return _run(query, path, {f"{name}_values": values for name, values in among.items()})


def count_values(path: Path, columns: Sequence[str]) -> pd.DataFrame:
    """Each distinct combination of the columns with its `row_count`, commonest first."""
    names = ", ".join(columns)
    query = f"select {names}, count(*) as row_count from {_FILE} group by all order by row_count desc, {names}"
    return _run(query, path, {})


def _run(query: str, path: Path, lists: Mapping[str, Collection[Any]]) -> pd.DataFrame:
    with database().cursor() as connection:
        for name, values in lists.items():
            connection.register(name, pa.table({"value": pa.array(list(values))}))
        rows = connection.sql(query, params={"path": glob.escape(str(path))}).to_arrow_table()
    return rows.to_pandas(date_as_object=False, use_threads=False)
