"""Tests each column of a wide table against an outcome, one at a time, at a cost linear in the non-zero cells."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse, stats
from sklearn.utils import check_X_y

from p2app_orchestration.stats.clusters import cluster_codes, cluster_sums

# A column that leaves its usual value on no more rows than this share is tested as present or absent.
RARE_SHARE = 0.2


def marginal_tests(X: Any, y: ArrayLike, clusters: ArrayLike | None = None) -> pd.DataFrame:
    """One row per column of X, which may be sparse; y has two values or is a number.

    An indicator against two classes gets Fisher's exact test, since a normal approximation finds rare indicators
    significant far too often. All else gets Spearman's. With `clusters`, each column's counts are first divided by
    its design effect. A missing value counts as the column's median.

    The result has `correlation`, `z`, `p_value` (two-sided; missing for a constant column), `design_effect`, and
    `high_count`, `mean_if_high` and `mean_if_low`: the outcome where the column is present or in its upper half,
    and elsewhere.
    """
    X, outcome = check_X_y(X, y, accept_sparse="csc", dtype=np.float64, ensure_all_finite="allow-nan")
    outcome, row_count = outcome.astype(float), len(outcome)
    value_count = len(np.unique(outcome))
    if value_count < 2 or row_count < 3:
        raise ValueError(f"Expected an outcome that varies over 3 samples, got one class or {row_count} sample(s).")
    columns, is_indicator, direction = _indicators_or_ranks(X)
    residuals = stats.zscore(stats.rankdata(outcome))
    codes = cluster_codes(clusters, row_count)
    if codes.max() < 1:
        raise ValueError("Expected at least two clusters, got one.")

    spread = _squared_sums(columns, np.ones(row_count))
    spread[spread < 1e-9] = np.nan
    correlation = (columns.T @ residuals / np.sqrt(spread * row_count)).clip(-1, 1)
    effect = _design_effects(columns, residuals, codes, spread)
    t = correlation * np.sqrt((row_count - 2) / np.maximum(1 - correlation**2, 1e-12) / effect)
    p_values = 2 * stats.t.sf(np.abs(t), min(row_count - 2, codes.max()))
    if value_count == 2:
        exact = is_indicator & ~np.isnan(spread)
        p_values[exact] = _fisher(columns[:, exact], outcome == outcome.max(), effect[exact])

    tests = pd.DataFrame({"correlation": direction * correlation, "p_value": p_values, "design_effect": effect})
    tests.insert(1, "z", np.sign(tests.correlation) * stats.norm.isf(np.maximum(p_values, 1e-300) / 2))
    return tests.assign(**_means(columns, outcome, direction))


def _indicators_or_ranks(X: Any) -> tuple[sparse.csc_array, np.ndarray, np.ndarray]:
    """The columns as 0 and 1 or as centred ranks, which are indicators, and -1 where a 1 stands for a low value."""
    if not sparse.issparse(X):
        X = X - np.nanquantile(np.where(np.isnan(X).all(axis=0), 0, X), 0.5, axis=0, method="lower")
    values = sparse.csc_array(X, copy=True)
    values.data = np.nan_to_num(values.data)
    values.eliminate_zeros()
    present = values.astype(bool).astype(float)
    lowest, highest = values.min(axis=0).toarray(), values.max(axis=0).toarray()
    count = present.sum(axis=0)
    has_two_values = np.isclose(values.sum(axis=0), count * (lowest + highest), rtol=1e-9, atol=0)
    is_indicator = ((lowest == 0) | (highest == 0)) & (has_two_values | (count <= RARE_SHARE * X.shape[0]))
    ranks = stats.rankdata(values[:, ~is_indicator].toarray(), axis=0) - (X.shape[0] + 1) / 2
    columns = sparse.hstack([present[:, is_indicator], sparse.csc_array(ranks)], format="csc")
    original_order = np.argsort(np.argsort(~is_indicator, kind="stable"))
    return columns[:, original_order], is_indicator, np.where(is_indicator & (lowest < 0), -1, 1)


def _squared_sums(columns: sparse.csc_array, weights: np.ndarray, codes: np.ndarray | None = None) -> np.ndarray:
    """Per column, the sum over clusters of (Σ weight × centred value)², without making the matrix dense."""
    mean, sums, totals = columns.mean(axis=0), columns.multiply(weights[:, None]).tocsr(), weights
    if codes is not None:
        by_cluster = cluster_sums(codes)
        sums, totals = by_cluster @ sums, by_cluster @ weights
    return sums.power(2).sum(axis=0) - 2 * mean * (sums.T @ totals) + mean**2 * (totals @ totals)


def _design_effects(
    columns: sparse.csc_array, residuals: np.ndarray, codes: np.ndarray, spread: np.ndarray
) -> np.ndarray:
    """By how much clustering multiplies each test's variance.

    The sandwich estimate fails for a column that few clusters carry, so the effect of one correlation shared by all
    clusters is its floor.
    """
    sizes = np.bincount(codes)
    if sizes.max() == 1:
        return np.ones_like(spread)
    shared = ((np.bincount(codes, residuals) ** 2).sum() - len(codes)) / (sizes @ (sizes - 1))
    exchangeable = 1 + np.clip(shared, 0, 1) * (_squared_sums(columns, np.ones(len(codes)), codes) / spread - 1)
    sandwich = _squared_sums(columns, residuals, codes) / np.maximum(_squared_sums(columns, residuals), 1e-12)
    return np.fmax(np.fmax(exchangeable, sandwich), 1)


def _fisher(indicators: sparse.csc_array, is_event: np.ndarray, design_effect: np.ndarray) -> np.ndarray:
    """Twice the smaller exact tail of each indicator's two-by-two table."""
    present, both, events = indicators.sum(axis=0), indicators.T @ is_event.astype(float), is_event.sum()
    cells = np.array([both, present - both, events - both, len(is_event) - present - events + both])
    # Rare indicators share few distinct tables.
    (a, b, c, d), position = np.unique(np.rint(cells / design_effect).astype(int), axis=1, return_inverse=True)
    total = np.maximum(a + b + c + d, 1)
    tails = stats.hypergeom.sf(a - 1, total, a + c, a + b), stats.hypergeom.sf(b - 1, total, b + d, a + b)
    return np.minimum(2 * np.minimum(*tails), 1)[position]


def _means(columns: sparse.csc_array, outcome: np.ndarray, direction: np.ndarray) -> dict[str, np.ndarray]:
    marked = (columns > 0).astype(float)
    count, total = marked.sum(axis=0), marked.T @ outcome
    count = np.where(direction > 0, count, len(outcome) - count)
    total = np.where(direction > 0, total, outcome.sum() - total)
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            "high_count": count.astype(int),
            "mean_if_high": total / count,
            "mean_if_low": (outcome.sum() - total) / (len(outcome) - count),
        }
