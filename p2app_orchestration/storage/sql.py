"""Runs the project's SQL files on data frames, in an in-memory DuckDB."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import PurePosixPath
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa

from p2app_orchestration.storage.sql_files import sql_text
from p2app_orchestration.storage.usage import SQL_FILES_RUN

Tables = dict[str, pd.DataFrame]

# One thread keeps sums in one order, so results repeat to the bit. Nothing may reach the network or the disk.
_CONFIG: dict[str, Any] = {
    "threads": 1,
    "autoinstall_known_extensions": False,
    "temp_directory": "",
    "python_enable_replacements": False,
}


def run_sql(*names: str, tables: Mapping[str, pd.DataFrame], **parameters: Any) -> pd.DataFrame:
    """The result of the last of the files; each may read those before it by their file names."""
    (result,) = run_sql_steps(names, keep=names[-1:], tables=tables, **parameters).values()
    return result


def run_sql_steps(
    names: Sequence[str], *, keep: Sequence[str], tables: Mapping[str, pd.DataFrame], **parameters: Any
) -> Tables:
    """Runs files in order and returns the results of those in `keep`, by file name."""
    SQL_FILES_RUN.extend(names)
    with database().cursor() as connection:
        for table in _words_in(names) & set(tables):
            connection.register(table, pa.Table.from_pandas(tables[table], preserve_index=False))
        results: dict[str, pa.Table] = {}
        passing: set[str] = set()
        for position, name in enumerate(names, 1):
            text, table, read_later = sql_text(name), _table_of(name), _words_in(names[position:])
            bound = {parameter: parameters[parameter] for parameter in re.findall(r"\$([a-z]\w*)", text)}
            if table in read_later:
                connection.execute(f"create temp table {table} as {text}", bound)
                passing.add(table)
                text, bound = f"from {table}", {}
            if name in keep:
                results[name] = connection.sql(text, params=bound).to_arrow_table()
            # A step's table goes as soon as no later step reads it, which lowers the peak of memory.
            for table in passing - read_later:
                connection.execute(f"drop table {table}")
            passing &= read_later
    return {_table_of(name): results.pop(name).to_pandas(date_as_object=False) for name in keep}


def _words_in(names: Sequence[str]) -> set[str]:
    return set().union(*map(_words_of, names))


@cache
def _words_of(name: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", re.sub("--.*", "", sql_text(name))))


def _table_of(name: str) -> str:
    return PurePosixPath(name).name


@cache
def database() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config=_CONFIG)
    connection.execute(sql_text("macros"))
    return connection
