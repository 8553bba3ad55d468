"""Draws that rise and fall together within groups: a Gaussian copula with one factor per group."""

from collections.abc import Iterator, Sequence

import numpy as np

_CELLS_PER_BATCH = 1_000_000


def draw_scores(
    groups: Sequence[np.ndarray], correlations: Sequence[float], draws: int, random: np.random.Generator
) -> Iterator[np.ndarray]:
    """Batches of standard Normal scores, with a row per member and a column per draw.

    Each of `groups` numbers the members' groups of one kind from 0. Two members' scores are correlated by the sum of
    the `correlations` of the kinds in which they share a group. An event that happens when the score is below its
    probability's Normal quantile keeps that probability exactly.
    """
    count = len(groups[0])
    batch = max(_CELLS_PER_BATCH // count, 50)
    for start in range(0, draws, batch):
        size = min(batch, draws - start)
        scores = random.standard_normal((count, size), np.float32) * float(np.sqrt(1 - sum(correlations)))
        for members, correlation in zip(groups, correlations, strict=True):
            factors = random.standard_normal((members.max() + 1, size), np.float32) * float(np.sqrt(correlation))
            scores += factors[members]
        yield scores
