"""Between probabilities and log odds, for commands that cannot wait for SciPy to load."""

import numpy as np


def expit(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))


def logit(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities) - np.log1p(-probabilities)


def times_odds(probabilities: np.ndarray, factor: np.ndarray | float) -> np.ndarray:
    """The probabilities whose odds are `factor` times as high. 0 and 1 stay as they are."""
    return factor * probabilities / (1 + (factor - 1) * probabilities)
