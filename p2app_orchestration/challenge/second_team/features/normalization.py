"""Takes the drift out of numbers by setting each against the others of its year."""

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import rankdata

# Earlier years have too few trials to stand alone.
FIRST_YEAR = 2001
RANK_LIMITS = (0.02, 0.98)
Z_SUFFIX, RANK_SUFFIX = " (z in year)", " (rank in year)"


def pooled_years(years: pd.Series) -> pd.Series:
    return years.clip(lower=FIRST_YEAR)


def normalize_by_year(numbers: pd.DataFrame, years: pd.Series) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Z-scores, and normal scores of the ranks. `numbers` has no gaps; a year without spread gets zeros.

    >>> z, ranks = normalize_by_year(pd.DataFrame({"sites": [1, 3, 10, 30]}), pd.Series([2005, 2005, 2006, 2006]))
    >>> z["sites (z in year)"].tolist()
    [-1.0, 1.0, -1.0, 1.0]
    """
    values = numbers.to_numpy(dtype=float)
    z, ranks = np.zeros((2, *values.shape), dtype=np.float32)
    for rows in years.groupby(pooled_years(years)).indices.values():
        block = values[rows]
        z[rows] = (block - block.mean(axis=0)) / np.where(np.ptp(block, axis=0) > 0, block.std(axis=0), np.inf)
        ranks[rows] = ndtri(np.clip((rankdata(block, axis=0) - 0.5) / len(rows), *RANK_LIMITS))
    return (
        pd.DataFrame(z, numbers.index, numbers.columns + Z_SUFFIX),
        pd.DataFrame(ranks, numbers.index, numbers.columns + RANK_SUFFIX),
    )
