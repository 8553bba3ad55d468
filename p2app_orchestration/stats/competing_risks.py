"""The chance that a wait ends in success rather than failure, and how long success takes, when some still wait.

This is the Aalen-Johansen estimate from a life table, for many groups at once.
"""

import numpy as np
import pandas as pd

SUCCESS, FAILURE, WAITING = range(3)
STEPS_PER_YEAR = 4
LONGEST_YEARS = 25
Z_95 = 1.96


def life_table(groups: np.ndarray, years: np.ndarray, endings: np.ndarray, group_count: int) -> np.ndarray:
    """Counts by ending, group and quarter of a year. `groups` are numbered from 0."""
    step_count = STEPS_PER_YEAR * LONGEST_YEARS
    steps = np.clip(years * STEPS_PER_YEAR, 0, step_count - 1).astype(int)
    cells = (endings * group_count + groups) * step_count + steps
    return np.bincount(cells, minlength=3 * group_count * step_count).reshape(3, group_count, step_count)


def eventual_success(table: np.ndarray) -> pd.DataFrame:
    """A row per group of a life table: its counts, the `chance` with a 95% interval, and the years to success.

    Those who outlast all follow-up are shared out like the others; `unseen_share` says how many they are.
    """
    successes, failures, waiting = table
    # One who was last seen during a step was at risk for half of it.
    at_risk = np.maximum(_from_the_end(table.sum(axis=0)) - waiting / 2, 0.5)
    stays = np.cumprod(1 - (successes + failures) / at_risk, axis=1)
    # The share of the whole group for which each member stands.
    weights = np.column_stack([np.ones(len(stays)), stays[:, :-1]]) / at_risk
    by_step, seen_share = np.cumsum(weights * successes, axis=1), 1 - stays[:, -1]
    with np.errstate(invalid="ignore", divide="ignore"):
        chance = np.clip(by_step[:, -1] / seen_share, 0, 1)
        variance = _variance(chance, successes, failures, weights, at_risk) / seen_share**2
        resolved_count = (successes + failures).sum(axis=1)
        is_mixed = successes.any(axis=1) & failures.any(axis=1)
        worth = np.where(is_mixed, np.minimum(chance * (1 - chance) / variance, resolved_count), resolved_count)
        low, high = wilson_interval(chance, worth)
        quartiles = [_years_until(by_step / by_step[:, -1:], share) for share in (0.25, 0.5, 0.75)]
    return pd.DataFrame(
        dict(zip(("passed_count", "failed_count", "open_count"), table.sum(axis=2), strict=True))
        | {"chance": chance, "chance_low": low, "chance_high": high, "unseen_share": stays[:, -1]}
        | dict(zip(("years_low", "years", "years_high"), quartiles, strict=True))
    )


def wilson_interval(share: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95% interval of a share of `count` independent cases."""
    centre = (count * share + Z_95**2 / 2) / (count + Z_95**2)
    margin = Z_95 * np.sqrt(count * share * (1 - share) + Z_95**2 / 4) / (count + Z_95**2)
    return np.maximum(centre - margin, 0), np.minimum(centre + margin, 1)


def _variance(
    chance: np.ndarray, successes: np.ndarray, failures: np.ndarray, weights: np.ndarray, at_risk: np.ndarray
) -> np.ndarray:
    """By the delta method. A success scores 1 - chance, a failure -chance, and who stays scores what lies ahead."""
    win, loss, stayers = 1 - chance[:, None], -chance[:, None], at_risk - successes - failures
    scores = weights * (successes * win + failures * loss)
    from_here = _from_the_end(scores)
    ahead = np.where(stayers > 0, (from_here - scores) ** 2 / stayers, 0)
    return (weights**2 * (successes * win**2 + failures * loss**2) + ahead - from_here**2 / at_risk).sum(axis=1)


def _years_until(shares: np.ndarray, wanted: float) -> np.ndarray:
    """When each row's running share reaches the wanted one, taking it to rise evenly within a step."""
    rows, step = np.arange(len(shares)), (shares < wanted).sum(axis=1)
    before = np.where(step > 0, shares[rows, step - 1], 0)
    return (step + (wanted - before) / (shares[rows, step] - before)) / STEPS_PER_YEAR


def _from_the_end(values: np.ndarray) -> np.ndarray:
    return np.cumsum(values[:, ::-1], axis=1)[:, ::-1]
