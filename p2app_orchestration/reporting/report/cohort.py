"""Where the pairs come from, and how often they have been approved."""

from typing import Any

import pandas as pd

from p2app_orchestration.features.success_rates import OVERALL
from p2app_orchestration.reporting.figures.rates import expanding_rate_figure
from p2app_orchestration.reporting.report.inputs import ReportInputs

PUBLISHED_SOURCE = "BIO, Clinical Development Success Rates 2011–2020, read from secondary copies"
# From phase 2 to approval. BIO's neurology stands beside CNS, which also holds psychiatry.
PUBLISHED_RATES = {
    OVERALL.casefold(): 0.151,
    "oncology": 0.108,
    "infectious disease": 0.228,
    "cns": 0.123,
    "cardiovascular": 0.096,
    "haematology": 0.344,
}


def cohort_section(inputs: ReportInputs) -> dict[str, Any]:
    expanding = inputs.success_rates["expanding"]
    resolved, approved = (int(expanding[name].iloc[-1]) for name in ("resolved_count", "approved_count"))
    open_count = 0 if inputs.forecast is None else len(inputs.forecast)
    pairs, trials = (inputs.attrition[inputs.attrition.level == level] for level in ("pair", "trial"))
    later_count = int(pairs.remaining_count.iloc[-1]) - resolved - open_count
    by_area = _rates(inputs.success_rates["by_area"], inputs.forecast, "therapeutic_area")
    references = {"Published, all areas": PUBLISHED_RATES[OVERALL.casefold()]}
    if len(by_area):
        references["Eventual, allowing for open pairs"] = by_area.benchmark_rate.iloc[0]
    return {
        "pairs": pairs,
        "trials": trials,
        "approved_count": approved,
        "failed_count": resolved - approved,
        "open_count": open_count,
        "later_count": later_count,
        "by_area": by_area,
        "by_group": _rates(inputs.success_rates["by_group"], inputs.forecast, "disease_group"),
        "published_source": PUBLISHED_SOURCE,
        "figure": expanding_rate_figure(
            expanding,
            references,
            inputs.titled("Share of pairs approved"),
            "Training pairs whose phase 2 ended by" if inputs.cutoff.is_presplit else "Pairs resolved by the end of",
        ),
    }


def _rates(rates: pd.DataFrame, forecast: pd.DataFrame | None, segment: str) -> pd.DataFrame:
    if forecast is None:
        return rates
    segments = forecast.groupby(segment).prob_approval.agg(["size", "mean"])
    segments.loc[OVERALL] = len(forecast), forecast.prob_approval.mean()
    resolved = rates.approved_count + rates.failed_count
    return rates.assign(
        resolved_count=resolved,
        counted_rate=rates.approved_count / resolved.where(resolved > 0),
        published_rate=rates.segment.str.casefold().map(PUBLISHED_RATES).astype(float),
        open_count=rates.segment.map(segments["size"]).fillna(0),
        mean_forecast=rates.segment.map(segments["mean"]),
    )
