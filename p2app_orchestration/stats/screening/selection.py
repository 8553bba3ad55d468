"""Which of many columns are tied to an outcome: thresholds on p-values, and learning then confirming.

A missing p-value belongs to a column that could not be tested. It is never selected and does not count as a test.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import optimize, sparse, stats

from p2app_orchestration.stats.clusters import cluster_codes, random_half
from p2app_orchestration.stats.screening.marginal_tests import marginal_tests

Rule = Literal["higher_criticism", "benjamini_hochberg", "local_fdr", "none"]

# Donoho and Jin (2008) search the smallest tenth of the p-values. A limit on the value is the same where signals
# are rare, and does not cut them off where they are common.
HIGHER_CRITICISM_LIMIT = 0.1


def _checked(p_values: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The p-values, and which are present."""
    values = np.asarray(p_values, dtype=float)
    if values.ndim != 1 or ((values < 0) | (values > 1)).any():
        raise ValueError("Expected a vector of p-values between 0 and 1.")
    return values, ~np.isnan(values)


def higher_criticism_threshold(p_values: ArrayLike) -> float:
    """The p-value at which small ones most exceed their expected number; minus infinity if they never do.

    It keeps weak signals at the price of many false ones, so it suits prediction and discovery, not claims.
    """
    values, is_tested = _checked(p_values)
    ordered = np.sort(values[is_tested])
    expected = np.arange(1, len(ordered) + 1) / (len(ordered) + 1)
    excess = ((expected - ordered) / np.sqrt(expected * (1 - expected)))[ordered <= HIGHER_CRITICISM_LIMIT]
    return float(ordered[excess.argmax()]) if (excess > 0).any() else -np.inf


def q_values(p_values: ArrayLike) -> np.ndarray:
    """The lowest false discovery rate at which Benjamini and Hochberg's rule selects each test.

    >>> q_values([0.01, 0.04, 0.9]).round(3).tolist()
    [0.03, 0.06, 0.9]
    """
    values, is_tested = _checked(p_values)
    adjusted = np.full_like(values, np.nan)
    adjusted[is_tested] = stats.false_discovery_control(values[is_tested])
    return adjusted


def local_fdr(p_values: ArrayLike) -> np.ndarray:
    """The probability that each test is null: the share of nulls over the p-values' density, taken as decreasing."""
    values, is_tested = _checked(p_values)
    rates = np.full_like(values, np.nan)
    if is_tested.any():
        tested = np.maximum(values[is_tested], 1e-300)
        null_share = min(1, 2 * ((tested > 0.5).sum() + 1) / len(tested))
        distinct, position, counts = np.unique(tested, return_inverse=True, return_counts=True)
        # Grenander's estimate, through its reciprocal: the gap per test, which grows with p.
        gaps = np.diff(distinct, prepend=0) / counts * len(tested)
        rates[is_tested] = np.minimum(null_share * optimize.isotonic_regression(gaps, weights=counts).x, 1)[position]
    return rates


def select(p_values: ArrayLike, rule: Rule = "higher_criticism", fdr: float = 0.1) -> np.ndarray:
    """Which tests a rule keeps. Higher criticism needs no `fdr`."""
    values, is_tested = _checked(p_values)
    if not 0 < fdr < 1:
        raise ValueError(f"Expected an fdr between 0 and 1, got {fdr}.")
    match rule:
        case "higher_criticism":
            return values <= higher_criticism_threshold(values)
        case "benjamini_hochberg":
            return q_values(values) <= fdr
        case "local_fdr":
            return local_fdr(values) <= fdr
        case "none":
            return is_tested
    raise ValueError(f"Expected the rule higher_criticism, benjamini_hochberg, local_fdr or none, got {rule!r}.")


@dataclass(frozen=True)
class Screening:
    """What `learn_and_confirm` found.

    `table` has a row per column, strongest first: its `name`; the `marginal_tests` on all rows, with `q_value`,
    `local_fdr` and `is_kept` (by higher criticism); then `discovery_z`, `is_learned`, `validation_z`,
    `validation_q_value` and `is_confirmed`.
    """

    table: pd.DataFrame
    fdr: float
    discovery_count: int
    validation_count: int
    is_binary: bool


def learn_and_confirm(
    X: Any,
    y: ArrayLike,
    names: ArrayLike | None = None,
    is_discovery: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
    fdr: float = 0.1,
    seed: int = 0,
) -> Screening:
    """Higher criticism picks columns on the discovery rows; Benjamini-Hochberg confirms them on the others.

    The discovery rows are a random half by default. A column is confirmed only in the direction in which it was
    learned. Rows of a cluster that was seen in discovery confirm nothing, since they would repeat its luck.
    """
    if names is None:
        names = X.columns if isinstance(X, pd.DataFrame) else np.arange(np.shape(X)[1])
    X, y = sparse.csr_array(X) if sparse.issparse(X) else np.asarray(X, dtype=float), np.asarray(y, dtype=float)
    codes = cluster_codes(clusters, len(y))
    table = marginal_tests(X, y, codes)
    discovery = random_half(codes, seed, strata=y) if is_discovery is None else np.asarray(is_discovery, dtype=bool)
    validation = ~np.isin(codes, codes[discovery])
    for part, rows in (("discovery", discovery), ("validation", validation)):
        if len(np.unique(y[rows])) < 2:
            raise ValueError(f"The outcome does not vary among the {rows.sum()} {part} rows.")
    learned, checked = (marginal_tests(X[rows], y[rows], codes[rows]) for rows in (discovery, validation))
    is_learned = select(learned.p_value)
    one_sided = stats.norm.sf(checked.z * np.sign(learned.z))
    confirmation = q_values(np.where(is_learned, one_sided, np.nan))
    table = table.assign(
        q_value=q_values(table.p_value),
        local_fdr=local_fdr(table.p_value),
        is_kept=select(table.p_value),
        discovery_z=learned.z,
        is_learned=is_learned,
        validation_z=checked.z,
        validation_q_value=confirmation,
        is_confirmed=confirmation <= fdr,
    )
    table.insert(0, "name", np.asarray(names))
    table = table.sort_values("p_value", kind="stable")
    return Screening(table, fdr, int(discovery.sum()), int(validation.sum()), is_binary=len(np.unique(y)) == 2)
