"""Rows that belong together, such as the visits of one patient."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse


def cluster_codes(clusters: ArrayLike | None, row_count: int) -> np.ndarray:
    """Each row's cluster, numbered from 0. Without clusters, each row is its own."""
    if clusters is None:
        return np.arange(row_count)
    codes = pd.factorize(np.asarray(clusters), sort=True)[0]
    if len(codes) != row_count or (codes < 0).any():
        raise ValueError(f"Expected a cluster for each of {row_count} rows, got {(codes >= 0).sum()}.")
    return codes


def cluster_sums(codes: np.ndarray) -> sparse.csr_array:
    """The matrix that sums rows by cluster."""
    return sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))


def random_half(codes: np.ndarray, seed: int, strata: np.ndarray | None = None) -> np.ndarray:
    """A mask of about half the rows that splits no cluster, and is balanced in the clusters' mean of `strata`."""
    sizes = np.bincount(codes)
    random = np.random.default_rng(seed)
    means = np.zeros(len(sizes)) if strata is None else np.bincount(codes, strata) / sizes
    ranks = np.argsort(np.lexsort((random.random(len(sizes)), means)))
    # Neighbours in that order pair up, and a coin sends one of each pair to each half.
    return (ranks % 2 == random.integers(2, size=len(sizes))[ranks // 2])[codes]
