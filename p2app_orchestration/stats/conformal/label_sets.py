"""Conformal thresholds, and sets of two labels. Apart from `split`, so that they need only NumPy."""

import numpy as np
from numpy.typing import ArrayLike


def conformal_threshold(scores: ArrayLike, level: float = 0.9, weights: ArrayLike | None = None) -> float:
    """The score that a new row stays at or under with probability `level`; infinite if rows are too few.

    Weights count rows, and the new row counts as one more, so do not rescale them. A row whose label is unknown may
    enter once per label, with that label's probability as its weight.

    >>> conformal_threshold(range(1, 20), level=0.9)
    18.0
    >>> conformal_threshold([1, 2, 3], level=0.9)
    inf
    """
    if not 0 < level < 1:
        raise ValueError(f"Expected a level between 0 and 1, got {level}.")
    values = np.asarray(scores, dtype=float)
    counts = np.ones_like(values) if weights is None else np.asarray(weights, dtype=float)
    if values.ndim != 1 or counts.shape != values.shape:
        raise ValueError(f"Expected a vector of scores and a weight for each, got {values.shape} and {counts.shape}.")
    if np.isnan(values).any() or not (np.isfinite(counts) & (counts >= 0)).all():
        raise ValueError("Expected scores without missing values, and finite weights of at least 0.")
    order = np.argsort(values)
    needed = level * (counts.sum() + 1) * (1 - 1e-12)  # a whole number of rows must not round up to the next
    position = np.searchsorted(np.cumsum(counts[order]), needed)
    return float(values[order[position]]) if position < len(values) else np.inf


def label_scores(probabilities: ArrayLike, labels: ArrayLike) -> np.ndarray:
    """How strange each label (0 or 1) is, given the probability of 1: one less the label's own probability."""
    of_one = np.asarray(probabilities, dtype=float)
    return np.where(np.asarray(labels) == 1, 1 - of_one, of_one)


def prediction_sets(probabilities: ArrayLike, thresholds: ArrayLike) -> np.ndarray:
    """Whether each row's set holds label 0 (first column) and label 1 (second), given the probability of 1.

    `thresholds` is one number, one per label (shape 2), one per row (rows × 1), or one per row and label.

    >>> prediction_sets([0.1, 0.5, 0.9], 0.6).tolist()
    [[True, False], [True, True], [False, True]]
    """
    return label_scores(np.asarray(probabilities)[:, None], [0, 1]) <= np.asarray(thresholds)
