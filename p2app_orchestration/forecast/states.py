"""Where an open pair's development stands on a date."""

import numpy as np
import pandas as pd

from p2app_orchestration.challenge.cure.terms import Terms

STATES = {
    "in_phase2": "More phase 2 under way",
    "waiting": "Phase 2 ended",
    "in_phase3": "Phase 3 under way",
    "after_phase3": "Phase 3 ended",
}
# Of the phase 3 trials, and of the phase 2 trials that are still running.
PLAN_FEATURES = [
    f"{trials}_{measure}"
    for trials in ("phase3", "running")
    for measure in ("log_target", "log_sites", "biomarker_share")
]
# Half-lives, in years, of the curves from which the effect of time passing is built.
_CLOCK_YEARS = (0.25, 1.0, 3.0)


def states_of(pairs: pd.DataFrame) -> pd.DataFrame:
    """One true column per pair: the furthest of STATES that it has reached."""
    state = np.select(
        [pairs.phase3_ongoing_count > 0, pairs.phase3_count > 0, pairs.phase2_ongoing_count > 0],
        ["in_phase3", "after_phase3", "in_phase2"],
        default="waiting",
    )
    return pd.DataFrame({name: state == name for name in STATES}, index=pairs.index)


def state_terms(pairs: pd.DataFrame) -> Terms:
    states = states_of(pairs)
    reached_phase3 = pairs.phase3_count > 0
    has_positive = pairs.phase3_positive_count > 0
    return {
        "Stage of development": {
            **dict(states.items()),
            "phase3_trials": np.log1p(pairs.phase3_count),
            "phase2_trials_running": np.log1p(pairs.phase2_ongoing_count),
            "phase2_running_in_phase3": reached_phase3 & (pairs.phase2_ongoing_count > 0),
            "in_phase4": pairs.phase4_count > 0,
        },
        "Phase 3 results": {
            "has_positive_phase3": has_positive,
            "has_negative_phase3": pairs.phase3_negative_count > 0,
            "has_inconclusive_phase3": pairs.phase3_inconclusive_count > 0,
            "has_terminated_phase3": pairs.phase3_terminated_count > 0,
            "phase3_positive_share": pairs.phase3_positive_count / pairs.phase3_count.clip(lower=1),
            "phase3_negative_share": pairs.phase3_negative_count / pairs.phase3_count.clip(lower=1),
        },
        "Plan of the later trials": {name: pairs[name] for name in PLAN_FEATURES},
        "Recency of trial news": {
            **_clock("waiting", states.waiting, pairs.years_since_phase2),
            **_clock("phase2_running", states.in_phase2, pairs.years_since_phase2_start),
            **_clock("in_phase3", states.in_phase3, pairs.years_since_phase3_start),
            **_clock("after_phase3", states.after_phase3, pairs.years_since_phase3_end),
            **_clock("after_positive_phase3", states.after_phase3 & has_positive, pairs.years_since_phase3_end),
            "years_since_phase2": np.log1p(pairs.years_since_phase2),
            "years_since_activity": np.log1p(pairs.years_since_activity),
            "long_silence": (pairs.years_since_activity - 2).clip(0, 6) * (pairs.ongoing_count == 0),
        },
    }


def _clock(name: str, applies: pd.Series, years: pd.Series) -> dict[str, pd.Series]:
    return {
        f"{name}_clock_{half_life}": (1 - 0.5 ** (years / half_life)).where(applies, 0) for half_life in _CLOCK_YEARS
    }
