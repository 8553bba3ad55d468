"""Indicators for the values of a list column."""

import numpy as np
import pandas as pd
from scipy import sparse

from p2app_orchestration.schema.columns import LIST_SEPARATOR


def indicators(cells: pd.Series, prefix: str) -> tuple[sparse.csr_matrix, list[str]]:
    """A sparse 0/1 matrix with a column per value, in alphabetical order, and names like `prefix: value`."""
    members = cells.reset_index(drop=True).astype("str").str.split(LIST_SEPARATOR, regex=False).explode().dropna()
    codes, values = pd.factorize(members, sort=True)
    matrix = sparse.csr_matrix(
        (np.ones(len(codes), dtype=np.float32), (members.index, codes)), shape=(len(cells), len(values))
    )
    return matrix.sign(), [f"{prefix}: {value}" for value in values]
