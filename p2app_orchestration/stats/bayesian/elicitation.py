"""Turns experts' opinions on a count of events into limits for predicted probabilities."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit, logit

CHIP_COLUMNS = ["expert", "low", "high", "chips"]
SMALLEST_PROBABILITY = 1e-9

# (probabilities, floor, ceiling) -> limited probabilities
Rule = Callable[[np.ndarray, float, float], np.ndarray]


@dataclass(frozen=True)
class Limits:
    floor: float
    ceiling: float
    expected_log_loss: float
    expected_log_loss_without_limits: float


def expert_distributions(chips: pd.DataFrame, group_size: int) -> pd.DataFrame:
    """Each expert's (column) probability of each count from 0 to `group_size` (row).

    In the roulette method an expert stacks chips on bins. A row of `chips` is one stack: `expert`, the bin's `low` and
    `high` counts (both included), and `chips`, which are spread evenly over the bin.
    """
    _check_chips(chips, group_size)
    counts = pd.RangeIndex(group_size + 1, name="count")
    low, high, stack = chips[CHIP_COLUMNS[1:]].to_numpy(dtype=float).T[:, :, None]
    spread = ((low <= counts.to_numpy()) & (counts.to_numpy() <= high)) * stack / (high - low + 1)
    totals = pd.DataFrame(spread, columns=counts).groupby(chips["expert"].to_numpy()).sum().T
    return totals / totals.sum()


def pool_chips(chips: pd.DataFrame, group_size: int) -> pd.Series:
    """The mixture of the experts' distributions. Each has an equal say, however many chips they used.

    >>> chips = pd.DataFrame([("A", 0, 1, 20), ("B", 2, 2, 5)], columns=CHIP_COLUMNS)
    >>> pool_chips(chips, group_size=3).tolist()
    [0.25, 0.25, 0.5, 0.0]
    """
    return expert_distributions(chips, group_size).mean(axis=1).rename("probability")


def scale_between(probabilities: np.ndarray, floor: float, ceiling: float) -> np.ndarray:
    return floor + (ceiling - floor) * probabilities


def best_limits(
    pooled: ArrayLike,
    probabilities: ArrayLike,
    rule: Rule = scale_between,
    calibration_slope: float = 1.0,
    lowest: float = 1e-4,
) -> Limits:
    """The floor and ceiling, from `lowest` to 1, with which `rule` has the least expected log-loss on a group.

    The experts (`pooled`, over counts from 0) say what share of the group has the event. A model's `probabilities` say
    which members: their logits, times `calibration_slope`, are shifted until they give that share. A slope of 1 trusts
    the model's ranking fully, which leaves little need for a floor; 0 ignores it.
    """
    pooled, given = np.asarray(pooled, dtype=float), np.asarray(probabilities, dtype=float)
    if len(pooled) < 2 or (pooled < 0).any() or not np.isclose(pooled.sum(), 1):
        raise ValueError(f"Expected probabilities of two or more counts that add up to 1, got a sum of {pooled.sum()}.")
    if given.ndim != 1 or not len(given) or not ((given >= 0) & (given <= 1)).all():
        raise ValueError("Expected one or more probabilities, each from 0 to 1.")
    if not (0 < lowest < 1 and calibration_slope >= 0):
        raise ValueError(f"Expected 0 < lowest < 1 and calibration_slope >= 0, got {lowest} and {calibration_slope}.")
    believed = _believed_probabilities(pooled, calibration_slope * logit(_off_the_ends(given)))

    def expected_loss(predicted: np.ndarray) -> float:
        predicted = _off_the_ends(predicted)
        return float(-np.mean(believed * np.log(predicted) + (1 - believed) * np.log1p(-predicted)))

    def limits_at(point: ArrayLike) -> list[float]:
        return np.sort(np.exp(point)).clip(lowest, 1).tolist()

    def loss_at(point: ArrayLike) -> float:
        return expected_loss(rule(given, *limits_at(point)))

    # A rule with a minimum or maximum in it has flat stretches, so the local search starts from the best of a grid.
    grid = itertools.combinations_with_replacement(np.linspace(np.log(lowest), 0, 30), 2)
    start = np.array(min(grid, key=loss_at))
    options = {"initial_simplex": start + np.array([[0, 0], [0.3, 0], [0, -0.3]]), "xatol": 1e-6, "fatol": 1e-14}
    best = minimize(loss_at, start, method="Nelder-Mead", options=options)
    floor, ceiling = limits_at(best.x)
    return Limits(floor, ceiling, float(best.fun), expected_loss(given))


def _believed_probabilities(pooled: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """Each member's probability, averaged over the experts' counts. Log-loss is linear in it, so it is all we need."""
    shifts = np.linspace(-logits.max() - 25, -logits.min() + 25, 3000)
    shares = [expit(logits + shift).mean() for shift in shifts]
    counts = np.flatnonzero(pooled)
    needed = np.interp(counts / (len(pooled) - 1), shares, shifts)
    return np.asarray(sum(pooled[count] * expit(logits + shift) for count, shift in zip(counts, needed, strict=True)))


def _off_the_ends(probabilities: np.ndarray) -> np.ndarray:
    return probabilities.clip(SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY)


def _check_chips(chips: pd.DataFrame, group_size: int) -> None:
    if not set(CHIP_COLUMNS) <= set(chips.columns) or chips.empty:
        raise ValueError(f"Expected rows with columns {CHIP_COLUMNS}, got {len(chips)} with {list(chips.columns)}.")
    for label, expert, low, high, stack in chips[CHIP_COLUMNS].itertuples():
        if pd.isna([expert, low, high, stack]).any():
            raise ValueError(f"Row {label}: expected a value in each of {CHIP_COLUMNS}.")
        if not (0 <= low <= high <= group_size and low % 1 == high % 1 == 0):
            raise ValueError(f"Row {label}: expected whole 0 <= low <= high <= {group_size}, got {low} and {high}.")
        if not 0 <= stack < np.inf:
            raise ValueError(f"Row {label}: expected 0 or more chips, got {stack}.")
    totals = chips.groupby("expert")["chips"].sum()
    if (totals == 0).any():
        raise ValueError(f"Expected chips from every expert, got none from {totals.index[totals == 0].tolist()}.")
