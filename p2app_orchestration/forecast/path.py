"""Where a pair stands, and its way from there: the chance of reaching and of passing each later phase, and when.

The path is built back from the chance of approval, so the two always agree. A pair that is approved without a phase 3
trial counts as having passed that phase.
"""

import numpy as np
import pandas as pd

from p2app_orchestration.forecast.priors import published_pass_rates
from p2app_orchestration.schema.published_rates import PHASE_YEARS, PIPELINE_PHASES

# Whatever the two models say, a phase that is still ahead or under way can be failed.
BEST_PASS_RATE = 0.9
MOST_TO_FILING = 0.98


def stages_of(states: pd.DataFrame) -> pd.DataFrame:
    phase = pd.Series(np.array(PIPELINE_PHASES)[states.phase_number.to_numpy() - 1], dtype="str")
    is_running, is_past_phase2 = (
        (states.furthest_running_count > 0).to_numpy(),
        states.phase2_end_date.notna().to_numpy(),
    )
    stage = np.select(
        [phase == "Review", (phase == "Phase 2") & is_running & is_past_phase2, is_running],
        ["Filed", "More phase 2 under way", phase + " under way"],
        phase + " ended",
    )
    return pd.DataFrame({"phase": phase, "stage": stage, "is_past_phase2": is_past_phase2})


def path_of(
    states: pd.DataFrame, approval: np.ndarray, timing: np.ndarray, advances: np.ndarray, review_rates: np.ndarray
) -> pd.DataFrame:
    """`timing` is the share of approvals come by each year, and `advances` the chance of a later phase by then."""
    phase = states.phase_number.to_numpy()
    to_review = np.where(phase == 4, 1, approval / np.maximum(review_rates, approval / MOST_TO_FILING))
    least_to_phase3 = _to_reach(to_review, BEST_PASS_RATE)
    to_phase2 = np.where(phase == 1, np.maximum(advances[-1], _to_reach(least_to_phase3, BEST_PASS_RATE)), 1)
    # From phase 1, the losses of phases 2 and 3 are shared out as the published ones are.
    losses = np.log(published_pass_rates(states.therapeutic_area)[:, 1:3])
    shared_out = to_phase2 * (to_review / to_phase2) ** (losses[:, 0] / losses.sum(axis=1))
    to_phase3 = np.select([phase == 1, phase == 2], [shared_out, np.maximum(advances[-1], least_to_phase3)], 1)
    reached = np.array([np.ones(len(phase)), to_phase2, to_phase3, to_review, approval])

    to_approval = _median_years(timing)
    to_filing = np.maximum(to_approval - PHASE_YEARS[-1], 0)
    to_next = np.minimum(_median_years(advances / advances[-1]), to_filing)
    from_phase1 = to_next + (to_filing - to_next) * PHASE_YEARS[1] / sum(PHASE_YEARS[1:3])
    now = (states.as_of_date.dt.year + states.as_of_date.dt.day_of_year / 366).to_numpy()

    def year(wait: np.ndarray, applies: np.ndarray) -> pd.Series:
        # What is still to come on 31 December falls in the next year.
        return pd.Series(np.floor(now + np.maximum(wait, 1 / 366))).where(applies).astype("Int64")

    names = ("phase1", "phase2", "phase3", "review")
    return pd.DataFrame(
        {
            **{f"prob_reach_{name}": reached[index] for index, name in enumerate(names) if index},
            **{f"prob_pass_{name}": reached[index + 1] / reached[index] for index, name in enumerate(names)},
            "likely_phase2_year": year(to_next, phase == 1),
            "likely_phase3_year": year(np.where(phase == 1, from_phase1, to_next), phase < 3),
            "likely_filing_year": year(to_filing, phase < 4),
            "likely_approval_year": year(to_approval, phase > 0),
        }
    )


def _to_reach(to_pass: np.ndarray, usual_rate: np.ndarray | float) -> np.ndarray:
    """The chance of reaching a phase, from that of getting through it. A likely pair passes above the usual rate."""
    return to_pass / (usual_rate + (1 - usual_rate) * to_pass)


def _median_years(shares: np.ndarray) -> np.ndarray:
    """When each column's curve passes one half, taking it as straight within a year."""
    steps = np.diff(shares, axis=0, prepend=0)
    return np.clip((0.5 - (shares - steps)) / np.maximum(steps, 1e-12), 0, 1).sum(axis=0)
