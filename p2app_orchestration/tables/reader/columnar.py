"""Typed columns, from Parquet or a data frame, as text: one set of rules then serves every format."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from p2app_orchestration.schema.columns import LIST_SEPARATOR
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.reader import limits

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile


def open_parquet(path: Path, data: bytes) -> "ParquetFile":
    from pyarrow.parquet import ParquetFile  # `score` does not wait for it

    try:
        file = ParquetFile(io.BytesIO(data))
    except (pa.ArrowException, OSError, ValueError) as error:
        raise _damaged(path) from error
    facts = file.metadata
    limits.check_size(path, facts.num_rows, limits.MAX_ROWS, "rows")
    unpacked = sum(facts.row_group(group).total_byte_size for group in range(facts.num_row_groups))
    limits.check_size(path, unpacked, limits.MAX_UNPACKED_BYTES, "bytes when unpacked")
    return file


def parquet_texts(path: Path, file: "ParquetFile", names: list[str]) -> list[pa.Array]:
    try:
        table = file.read(columns=names, use_threads=False)
        table.validate(full=True)
        return [as_text(table.column(name).combine_chunks()) for name in names]
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise _damaged(path) from error


def series_text(values: pd.Series) -> pa.Array:
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError):
        array = pa.array(values.astype("str"), from_pandas=True)
    return as_text(array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array)


def as_text(array: pa.Array) -> pa.Array:
    text = pa.large_string()
    if pa.types.is_list(array.type) or pa.types.is_large_list(array.type):
        return pc.binary_join(array.cast(pa.large_list(text)), pa.scalar(LIST_SEPARATOR, text))
    if pa.types.is_timestamp(array.type):
        array = array.cast(pa.date32(), safe=False)
    elif pa.types.is_floating(array.type):
        # Whole numbers are spelled in full: they may be ids, and Arrow would write 1e+10.
        is_whole = pc.and_(pc.equal(pc.floor(array), array), pc.less(pc.abs(array), 2.0**53))
        return pc.if_else(is_whole, array.cast(pa.int64(), safe=False).cast(text), array.cast(text))
    return array.cast(text)


def _damaged(path: Path) -> InputError:
    return InputError(f"{path}: the Parquet file is cut off or damaged, or has a column that is not plain values.")
