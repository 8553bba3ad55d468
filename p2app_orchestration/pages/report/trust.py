"""How far the forecast can be trusted: what happened in the backtests."""

from typing import Any

import pandas as pd

from p2app_orchestration.forecast.backtests import ALL_AREAS, ALL_CUTOFFS
from p2app_orchestration.pages.figures.backtests import backtest_charts
from p2app_orchestration.pages.report.inputs import ReportInputs

FORECAST_TASK = "forecast_"
# With fewer approvals, an AUC is uncertain by about 0.1 either way.
FEW_APPROVALS = 30


def trust_section(inputs: ReportInputs) -> dict[str, Any]:
    coverage = inputs.backtests["coverage"]
    section = {"coverage": coverage[coverage.pair_count > 0], "calls": _calls(inputs), "lead": None, "charts": []}
    nearest = inputs.nearest_labelled(FORECAST_TASK)
    if nearest is None:
        return section
    year, labelled = nearest
    tests = _forecast_tests(inputs.backtests["scores"], inputs.backtests["differences"])
    lead = tests[tests.cutoff == str(year)].iloc[-1]
    rows = labelled[(labelled.task == lead.task) & (labelled.model == "prob_approval")]
    title = inputs.titled(f"{lead.years} years on from {year}")
    return section | {
        "tests": tests.assign(cutoff=tests.cutoff.replace(ALL_CUTOFFS, "All together")),
        "lead": lead.to_dict() | {"is_own": year == inputs.cutoff.year, "is_thin": lead.approved < FEW_APPROVALS},
        "charts": backtest_charts({"Forecast": rows}, title),
    }


def _forecast_tests(scores: pd.DataFrame, differences: pd.DataFrame) -> pd.DataFrame:
    """One row per cutoff and horizon that has passed: the forecast against one rate for all pairs."""
    keys = ["cutoff", "task"]
    overall = scores[scores.task.str.startswith(FORECAST_TASK) & (scores.therapeutic_area == ALL_AREAS)]
    own, base = (overall[overall.model == model].set_index(keys) for model in ("prob_approval", "base_rate"))
    gains = differences[(differences.model == "base_rate") & (differences.measure == "log_loss")].set_index(keys)
    tests = own.assign(base_log_loss=base.log_loss).join(gains[["lower", "upper"]]).sort_index().reset_index()
    return tests.assign(
        years=tests.task.str.extract(r"(\d+)", expand=False).astype(int),
        expected=tests["count"] * tests.mean_probability,
        approved=(tests["count"] * tests.approval_rate).round(),
        verdict=[_verdict(row.lower, row.upper) for row in tests.itertuples()],
    )


def _calls(inputs: ReportInputs) -> list[dict[str, Any]]:
    """Per backtest, how its calls stand on the snapshot date."""
    rows = []
    for year in sorted(inputs.forecasts.keys() & inputs.metrics.keys()):
        outcomes, is_go = inputs.later_outcomes(year), inputs.forecasts[year].decision == "go"
        if outcomes.notna().any():
            counted = {
                "approved": is_go[outcomes == 1],
                "failed": ~is_go[outcomes == 0],
                "open": is_go[outcomes.isna()],
            }
            rows.append({"cutoff": year} | {name: (int(calls.sum()), len(calls)) for name, calls in counted.items()})
    return rows


def _verdict(lower: float, upper: float) -> str:
    return "better" if lower > 0 else "worse" if upper < 0 else "not clearly better"
