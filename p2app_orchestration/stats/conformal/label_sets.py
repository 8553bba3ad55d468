"""Conformal sets of two labels, from a known threshold. Apart from `split`, so that they need only NumPy."""

import numpy as np
from numpy.typing import ArrayLike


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
