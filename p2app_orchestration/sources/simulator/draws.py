"""Random columns."""

import numpy as np
from numpy.typing import ArrayLike


class Draws:
    """Each call draws from a stream of its own, so the first rows of a column do not depend on how many follow.

    That is what lets a later snapshot describe an old trial in the same words.
    """

    def __init__(self, seed: int) -> None:
        self._root = np.random.default_rng(seed)

    def _stream(self) -> np.random.Generator:
        return self._root.spawn(1)[0]

    def uniform(self, size: int | tuple[int, int]) -> np.ndarray:
        return self._stream().random(size)

    def normal(self, size: int | tuple[int, int]) -> np.ndarray:
        return self._stream().standard_normal(size)

    def spread(self, sigma: float, size: int) -> np.ndarray:
        """Log-normal factors with a median of 1."""
        return np.exp(sigma * self.normal(size))

    def wait(self, size: int) -> np.ndarray:
        """Exponential waiting times with a mean of 1."""
        return self._stream().standard_exponential(size)

    def count(self, means: ArrayLike) -> np.ndarray:
        return self._stream().poisson(np.asarray(means, dtype=float))

    def chance(self, probabilities: ArrayLike, size: int | None = None) -> np.ndarray:
        probabilities = np.asarray(probabilities)
        return self._stream().random(probabilities.shape if size is None else size) < probabilities

    def pick(self, weights: ArrayLike, size: int) -> np.ndarray:
        """Positions in `weights`, in proportion to them."""
        totals = np.cumsum(np.asarray(weights, dtype=float))
        return np.searchsorted(totals, self.uniform(size) * totals[-1], side="right")

    def pick_within(self, groups: np.ndarray, member_groups: ArrayLike, weights: ArrayLike) -> np.ndarray:
        """For each of `groups`, the position of one of that group's members, in proportion to `weights`."""
        member_groups, weights = np.asarray(member_groups), np.asarray(weights, dtype=float)
        order = np.argsort(member_groups, kind="stable")
        # Each group's shares add up to 1, so group g owns the stretch from g to g + 1 of the running total.
        totals = np.cumsum((weights / np.bincount(member_groups, weights)[member_groups])[order])
        return order[np.searchsorted(totals[:-1], groups + self.uniform(len(groups)), side="right")]


def owners_of(counts: ArrayLike) -> np.ndarray:
    """Each position, repeated by its count.

    >>> owners_of([2, 0, 1]).tolist()
    [0, 0, 2]
    """
    counts = np.asarray(counts, dtype=int)
    return np.repeat(np.arange(len(counts)), counts)
