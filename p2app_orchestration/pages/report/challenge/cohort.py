"""Which pairs the challenge counts, and how often they have been approved."""

from typing import Any

import pandas as pd

from p2app_orchestration.pages.figures.canvas import titled
from p2app_orchestration.pages.figures.rates import expanding_rate_figure
from p2app_orchestration.pages.report.challenge.inputs import ChallengeInputs


def cohort_section(inputs: ChallengeInputs) -> dict[str, Any]:
    resolved, approved = (int(inputs.expanding_rates[name].iloc[-1]) for name in ("resolved_count", "approved_count"))
    pairs, trials = (inputs.attrition[inputs.attrition.level == level] for level in ("pair", "trial"))
    known = inputs.known_pairs.dropna(subset="is_approved")
    by_area = pd.concat([known.assign(therapeutic_area="All pairs"), known]).groupby("therapeutic_area").is_approved
    year_label = (
        "Training pairs whose phase 2 ended by" if inputs.cutoff.is_presplit else "Pairs resolved by the end of"
    )
    title = titled("Success rate over time", inputs.is_simulated)
    return {
        "pairs": pairs,
        "trials": trials,
        "approved_count": approved,
        "failed_count": resolved - approved,
        "later_count": int(pairs.remaining_count.iloc[-1]) - resolved,
        "by_area": by_area.agg(["count", "sum", "mean"])
        .sort_values("count", ascending=False, kind="stable")
        .reset_index(),
        "figures": {"rates": expanding_rate_figure(inputs.expanding_rates, title, year_label)},
    }
