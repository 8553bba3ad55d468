"""What published rates promise a company's good news, where the extract has too few such cases to learn from."""

import numpy as np
import pandas as pd

from p2app_orchestration.forecast import priors
from p2app_orchestration.schema.published_rates import PHASE_YEARS

YEARS_AHEAD = np.arange(1, priors.PERIOD_ENDS[-1] + 1)
_, _, PHASE3_YEARS, REVIEW_YEARS = PHASE_YEARS


def published_floor(states: pd.DataFrame, calibration: pd.DataFrame) -> np.ndarray:
    """Per year ahead and pair: the least chance of approval by then. It falls while a pair waits for its next step."""
    _, _, passes_phase3, passes_review = priors.published_pass_rates(states.therapeutic_area).T
    floors = [np.zeros((len(YEARS_AHEAD), len(states)))]
    if calibration.proof_count.sum() < priors.ENOUGH_CASES:
        proof = states.years_since_own_proof.where(states.negative_count == 0)
        waited = proof.where(states.late_stopped_count == 0)
        will_go_on = _after_waiting(priors.ADVANCED_SHARE_OF_POSITIVES, waited, priors.ADVANCE_YEARS)[-1]
        has_gone_on = (states.late_owner_standing * proof.notna()).to_numpy()
        chance = np.maximum(will_go_on, has_gone_on) * passes_phase3 * passes_review
        floors.append(_timed(chance, priors.ADVANCE_YEARS + PHASE3_YEARS + priors.FILING_YEARS + REVIEW_YEARS))
    if calibration.success_count.sum() < priors.ENOUGH_CASES:
        waited = states.years_since_own_success.where(states.late_negative_count == 0)
        wait = priors.FILING_YEARS + REVIEW_YEARS
        floors.append(_timed(_after_waiting(priors.FILED_SHARE_OF_POSITIVES * passes_review, waited, wait)[-1], wait))
    if calibration.case_count.iloc[-1] < priors.ENOUGH_CASES:
        floors.append(_after_waiting(passes_review, states.years_since_filing, REVIEW_YEARS))
    return np.max(floors, axis=0)


def _timed(chance: np.ndarray, median_years: float) -> np.ndarray:
    """With a fresh readout's timing, so that a second success cannot lower the chance of an early approval."""
    timing = priors.share_come_by(YEARS_AHEAD, median_years)
    return np.outer(timing / timing[-1], chance)


def _after_waiting(chance: np.ndarray | float, waited: pd.Series, median_years: float) -> np.ndarray:
    """The chance of a step within each year ahead, given that it has not come in the years waited; 0 without them."""
    years = waited.to_numpy(dtype=float, na_value=np.nan) + np.r_[0, YEARS_AHEAD][:, None]
    come = chance * priors.share_come_by(years, median_years)
    return np.nan_to_num((come[1:] - come[0]) / (1 - come[0]))
