"""When the failures that have no date left the pipeline.

Today's open pairs hold none that is known to have failed, so the past cases that the model learns from must not
either. Leaving them in makes the past look worse than the present, and the forecast run low. The yearly chance that a
failure gets recorded is estimated by EM, for each kind of year: from dated failures, and from which pairs are marked as
failed today. It needs no dated failure at all.
"""

import warnings

import numpy as np
import pandas as pd

from p2app_orchestration.stats.convergence import ConvergenceWarning

# Years since the last company trial, at which one kind of year ends and the next begins. The first is "under way".
QUIET_BREAKS = (0, 0.5, 1, 2, 3, 5)
MAX_STEPS = 2000
TOLERANCE = 1e-4


def chance_still_open(cases: pd.DataFrame) -> np.ndarray:
    """Per row of `sql/forecast/cases.sql`: the chance that no failure had been recorded by its day."""
    is_undated = cases.is_failure_undated.to_numpy()
    chances = 1.0 - cases.has_failed.to_numpy()
    if not is_undated.any():
        return chances
    quiet = np.searchsorted(QUIET_BREAKS, cases.years_since_company)
    kind = ((quiet * 3 + cases.furthest_phase - 1) * 2 + cases.ended_badly).to_numpy()
    size = kind.max() + 1
    # Half a failure and half a survivor in each kind keep its chance off 0 and 1.
    known_at_risk = np.bincount(kind[~is_undated], minlength=size) + 1
    known_failures = np.bincount(kind[cases.has_failed], minlength=size) + 0.5

    # A row per pair and a column per year, the earliest first.
    kind, years_back = kind[is_undated], cases.years_back.to_numpy()[is_undated]
    pair, pairs = pd.factorize(cases.pair_id[is_undated])
    places = (pair, years_back.max() - years_back)
    hazards, yearly = np.full(size, 0.2), np.zeros((len(pairs), years_back.max() + 1))
    for _ in range(MAX_STEPS):
        yearly[places] = hazards[kind]
        failed_in = yearly * np.cumprod(1 - yearly, axis=1) / (1 - yearly)
        failed_in /= failed_in.sum(axis=1, keepdims=True)
        open_after, failures = (1 - failed_in.cumsum(axis=1))[places], failed_in[places]
        at_risk = known_at_risk + np.bincount(kind, open_after + failures, size)
        previous, hazards = hazards, (known_failures + np.bincount(kind, failures, size)) / at_risk
        if np.abs(hazards - previous).max() < TOLERANCE:
            break
    else:
        warnings.warn(f"The failures' dates did not settle in {MAX_STEPS} steps.", ConvergenceWarning, stacklevel=2)
    chances[is_undated] = np.where(years_back > 0, open_after.clip(0), 0)
    return chances
