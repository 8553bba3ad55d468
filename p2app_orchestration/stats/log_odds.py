"""Between probabilities and log odds, for commands that cannot wait for SciPy to load."""

import numpy as np


def expit(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))


def logit(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities) - np.log1p(-probabilities)
