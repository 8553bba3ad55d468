"""The go/no-go threshold that balances sensitivity and specificity."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import roc_curve


@dataclass(frozen=True)
class OperatingPoint:
    """A score at or above `threshold` is a go. The rates are of the rows that it was measured on."""

    threshold: float
    sensitivity: float
    specificity: float


def _checked(y: ArrayLike, scores: ArrayLike, sample_weight: ArrayLike | None) -> tuple[np.ndarray, ...]:
    labels, values = np.asarray(y, dtype=float), np.asarray(scores, dtype=float)
    weights = np.ones_like(values) if sample_weight is None else np.asarray(sample_weight, dtype=float)
    if not labels.shape == values.shape == weights.shape:
        raise ValueError(f"Expected a label and a weight per score, got {labels.size}, {weights.size}, {values.size}.")
    if not (np.isfinite(values).all() and (weights >= 0).all()):
        raise ValueError("Expected finite scores and non-negative weights.")
    present = np.unique(labels[weights > 0]).tolist()
    if present != [0, 1]:
        raise ValueError(f"Expected both labels, 0 and 1, got {present[:5]}.")
    return labels == 1, values, weights


def rates_at(
    y: ArrayLike, scores: ArrayLike, threshold: float, sample_weight: ArrayLike | None = None
) -> OperatingPoint:
    """Both rates at a threshold, such as one chosen on other rows."""
    is_positive, values, weights = _checked(y, scores, sample_weight)
    is_go = values >= threshold
    return OperatingPoint(
        float(threshold),
        sensitivity=float(np.average(is_go[is_positive], weights=weights[is_positive])),
        specificity=float(np.average(~is_go[~is_positive], weights=weights[~is_positive])),
    )


def balanced_operating_point(y: ArrayLike, scores: ArrayLike, sample_weight: ArrayLike | None = None) -> OperatingPoint:
    """The threshold at which the two rates are closest; of equally close ones, that with the higher rates.

    >>> balanced_operating_point([0, 0, 1, 1], [0.125, 0.25, 0.75, 0.875])
    OperatingPoint(threshold=0.5, sensitivity=1.0, specificity=1.0)
    """
    is_positive, values, weights = _checked(y, scores, sample_weight)
    curve = roc_curve(is_positive, values, sample_weight=weights, drop_intermediate=False)
    false_go, sensitivity, cuts = (column[1:] for column in curve)  # the first point is at an infinite threshold
    best = np.lexsort((false_go - sensitivity, np.abs(sensitivity + false_go - 1).round(12)))[0]
    # Every threshold down to the next score gives these rates; the middle is the safest for new rows.
    next_lower = cuts[min(best + 1, len(cuts) - 1)]
    middle = (cuts[best] + next_lower) / 2
    return rates_at(is_positive, values, middle if middle > next_lower else cuts[best], weights)
