"""Where the pairs come from, and how often they have been approved."""

from typing import Any

import pandas as pd

from p2app_orchestration.features.success_rates import OVERALL
from p2app_orchestration.pages.figures.rates import expanding_rate_chart
from p2app_orchestration.pages.report.inputs import ReportInputs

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
    by_area = _rates(inputs, "by_area", "therapeutic_area")
    # An extract of one area is better set against that area's rate than against all.
    is_one_area = len(by_area) == 2 and by_area.published_rate.notna().all()
    published = by_area.iloc[int(is_one_area)]
    references = {f"Published, {published.segment.lower() if is_one_area else 'all areas'}": published.published_rate}
    if inputs.forecast is not None:
        references["Eventual, allowing for open pairs"] = by_area.benchmark_rate.iloc[0]
    year_label = (
        "Training pairs whose phase 2 ended by" if inputs.cutoff.is_presplit else "Pairs resolved by the end of"
    )
    return {
        "pairs": pairs,
        "trials": trials,
        "approved_count": approved,
        "failed_count": resolved - approved,
        "open_count": open_count,
        "later_count": later_count,
        "by_area": by_area,
        "by_group": _rates(inputs, "by_group", "disease_group"),
        "published_source": PUBLISHED_SOURCE,
        "charts": [expanding_rate_chart(expanding, references, inputs.titled("Success rate over time"), year_label)],
    }


def _rates(inputs: ReportInputs, name: str, segment: str) -> pd.DataFrame:
    """A row per segment, all pairs first. Without a forecast there are only counts."""
    if inputs.forecast is None:
        counts = _with_overall(inputs.known_pairs, segment, "is_approved", ["count", "sum"])
        rates = counts.set_axis(["resolved_count", "approved_count"], axis=1).reset_index(names="segment")
    else:
        rates = inputs.success_rates[name]
        open_pairs = _with_overall(inputs.forecast, segment, "prob_approval", ["count", "mean"])
        rates = rates.assign(
            resolved_count=rates.approved_count + rates.failed_count,
            open_count=rates.segment.map(open_pairs["count"]).fillna(0),
            mean_forecast=rates.segment.map(open_pairs["mean"]),
        )
    return rates.assign(
        counted_rate=rates.approved_count / rates.resolved_count.where(rates.resolved_count > 0),
        published_rate=rates.segment.str.casefold().map(PUBLISHED_RATES).astype(float),
    )


def _with_overall(pairs: pd.DataFrame, segment: str, column: str, statistics: list[str]) -> pd.DataFrame:
    overall = pairs[column].agg(statistics).to_frame(OVERALL).T
    return pd.concat([overall, pairs.groupby(segment)[column].agg(statistics).drop(OVERALL, errors="ignore")])
