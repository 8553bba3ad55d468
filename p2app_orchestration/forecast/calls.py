"""Conformal sets and go/no-go calls. A set is never empty, and always holds the outcome that the call expects."""

import numpy as np
import pandas as pd

from p2app_orchestration.forecast.priors import published_chances
from p2app_orchestration.stats.log_odds import times_odds

CONFORMAL_LEVEL = 0.9
# No "go" asks for more than an even chance, and no outcome that is the likelier one is ruled out.
EVEN = 0.5


def sets_and_calls(
    states: pd.DataFrame, chances: np.ndarray, calibration: pd.DataFrame, level_margin: np.ndarray
) -> pd.DataFrame:
    """A pair is "go" if it is as likely as the average programme of its phase, in the extract and as published.

    The sets' limits come from past years, whose levels are fitted. Today's may be off by `level_margin` in log odds.
    """
    limits = calibration.iloc[states.phase_number.to_numpy() - 1]
    bar = np.minimum(np.maximum(published_chances(states), limits.go_from.to_numpy()), EVEN)
    has_failed_phase3 = (
        (states.late_negative_count >= states.late_positive_count.clip(lower=1))
        & (states.late_running_count == 0)
        & states.years_since_filing.isna()
    )
    is_go = (chances >= bar) & ~has_failed_phase3.to_numpy()
    lowest = times_odds(limits.approved_from.to_numpy(), np.exp(-level_margin))
    highest = times_odds(limits.failed_to.to_numpy(), np.exp(level_margin))
    # Adding an outcome to a set can only raise its coverage.
    may_pass = is_go | (chances >= np.minimum(lowest, EVEN))
    may_fail = ~is_go | (chances <= np.maximum(highest, EVEN))
    return pd.DataFrame(
        {
            "conformal_set": np.select([may_pass & may_fail, may_pass], ["approved|failed", "approved"], "failed"),
            "decision": np.where(is_go, "go", "no-go"),
        }
    )
