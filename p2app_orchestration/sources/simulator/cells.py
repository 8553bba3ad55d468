"""Turns arrays of positions and years into the extract's text, list and date cells."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from p2app_orchestration.schema.columns import LIST_SEPARATOR


def words(labels: Iterable[str], positions: ArrayLike) -> pd.Series:
    return pd.Series(list(labels), dtype="str").take(np.asarray(positions, dtype=int)).reset_index(drop=True)


def numbered(prefix: str, positions: ArrayLike, digits: int) -> pd.Series:
    return prefix + pd.Series(np.asarray(positions) + 1).astype("str").str.zfill(digits)


def lists(labels: Iterable[str], owners: ArrayLike, members: ArrayLike, size: int) -> pd.Series:
    """A list cell for each of `size` owners, without repeats; missing where an owner has no member."""
    names = pa.array(list(labels), pa.large_string())
    keys = np.sort(pd.unique(np.asarray(owners, dtype=np.int64) * len(names) + np.asarray(members)))
    offsets = np.searchsorted(keys // len(names), np.arange(size + 1))
    grouped = pa.LargeListArray.from_arrays(offsets, names.take(keys % len(names)))
    joined = pd.Series(pc.binary_join(grouped, pa.scalar(LIST_SEPARATOR, pa.large_string())), dtype="str")
    return joined.where(np.diff(offsets) > 0)


def flagged(flags: dict[str, np.ndarray]) -> pd.Series:
    """A list cell of the labels whose flag is set."""
    matrix = np.column_stack(list(flags.values()))
    owners, members = np.nonzero(matrix)
    return lists(flags, owners, members, len(matrix))


def dates(years: ArrayLike) -> pd.Series:
    """Days from decimal years; NaN and infinity mean never."""
    days = np.floor((np.asarray(years, dtype=float) - 1970) * 365.25)
    return pd.Series(np.where(np.isfinite(days), days, np.nan).astype("datetime64[D]").astype("datetime64[s]"))
