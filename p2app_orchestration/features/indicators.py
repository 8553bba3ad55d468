"""The values of a list column, and indicators for them."""

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from p2app_orchestration.schema.columns import LIST_SEPARATOR


def members_of(cells: pd.Series) -> pd.Series:
    """Each value of each list, under its cell's index."""
    # Arrow splits this type itself; plain text is split cell by cell in Python.
    lists = cells.astype("str").astype(pd.ArrowDtype(pa.large_string())).str.split(LIST_SEPARATOR)
    return lists.explode().dropna().astype("str")


def indicators(cells: pd.Series, prefix: str) -> tuple[sparse.csr_matrix, list[str]]:
    """A sparse 0/1 matrix with a column per value, in alphabetical order, and names like `prefix: value`."""
    members = members_of(cells.reset_index(drop=True))
    codes, values = pd.factorize(members, sort=True)
    matrix = sparse.csr_matrix(
        (np.ones(len(codes), dtype=np.float32), (members.index, codes)), shape=(len(cells), len(values))
    )
    return matrix.sign(), [f"{prefix}: {value}" for value in values]
