"""Draws events that have given probabilities, and that depend on each other through shared Normal shocks."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from p2app_orchestration.stats.quadrature import normal_quadrature

_NODES, _WEIGHTS = normal_quadrature(41)
_CELLS_PER_BATCH = 2_000_000


def centres_for(probabilities: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The log odds that give these probabilities on average, once Normal noise of these variances is added.

    >>> centres_for(np.array([0.5, 0.1, 0.1]), np.array([1.0, 0.0, 1.0])).round(2).tolist()
    [0.0, -2.2, -2.56]
    """
    target = logit(probabilities)
    centres, noise = target.copy(), np.sqrt(variances)[:, None] * _NODES
    for _ in range(50):
        chances = expit(centres[:, None] + noise)
        mean = chances @ _WEIGHTS
        step = (target - logit(mean)) * mean * (1 - mean) / ((chances * (1 - chances)) @ _WEIGHTS)
        centres += step
        if np.abs(step).max() < 1e-9:
            break
    return centres


def draw_events(
    probabilities: np.ndarray, dense: np.ndarray, scattered: sparse.csr_matrix, draws: int, random: np.random.Generator
) -> Iterator[np.ndarray]:
    """Batches of draws: whether each event (row) happens in each draw (column).

    `dense` and `scattered` have a column per independent standard Normal shock, and hold what it adds to each event's
    log odds. Every event keeps its probability.
    """
    variances = (dense**2).sum(axis=1) + np.asarray(scattered.power(2).sum(axis=1)).ravel()
    centres = centres_for(probabilities, variances).astype(np.float32)[:, None]
    loadings = [dense.astype(np.float32), scattered.astype(np.float32)]
    batch = max(_CELLS_PER_BATCH // (len(probabilities) + scattered.shape[1]), 50)
    for start in range(0, draws, batch):
        size = min(batch, draws - start)
        shocks = sum(part @ random.standard_normal((part.shape[1], size), np.float32) for part in loadings)
        yield random.random((len(probabilities), size), np.float32) < expit(centres + shocks)
