"""How far the forecast can be trusted: what happened in the backtests, pooled, as tables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from p2app_orchestration.forecast.backtests import ALL_CUTOFFS
from p2app_orchestration.pages.report.inputs import ReportInputs
from p2app_orchestration.schema.cutoff import FORECAST_HORIZONS
from p2app_orchestration.schema.published_rates import ALL_AREAS
from p2app_orchestration.stats.competing_risks import wilson_interval

TASK_YEARS = {f"forecast_{years}y": years for years in FORECAST_HORIZONS}
FORECAST, PLAIN = "prob_approval", "plain"
MET, SHORT, MISSED, UNTESTED = "met", "short, but within chance", "missed", "not tested: too few cases"
FEWEST_CASES = 10


@dataclass(frozen=True)
class Checks:
    # A row per horizon and cutoff, the pooled one first.
    tests: pd.DataFrame
    # Of all cutoffs, at the shortest horizon: a row per model and pair.
    labelled: pd.DataFrame
    # A row per rate that the calls and the conformal sets promise.
    promises: pd.DataFrame
    # The pairs approved at that horizon, and how many cutoffs counted each on average. Repeats add little evidence.
    approval_count: int
    repeats: float

    @property
    def pooled(self) -> pd.DataFrame:
        return self.tests.drop_duplicates("years")

    def of_model(self, model: str) -> pd.DataFrame:
        return self.labelled[self.labelled.model == model]


def checks_of(inputs: ReportInputs) -> Checks | None:
    """None if no backtest has seen a horizon pass."""
    scores = inputs.backtests.get("scores")
    if scores is None or not scores.task.isin(TASK_YEARS).any():
        return None
    tests = _tests(scores, inputs.backtests["differences"])
    labelled = pd.concat(
        [tables["labelled"] for tables in inputs.forecast_backtest.values() if tables], ignore_index=True
    )
    labelled = labelled[labelled.task == tests.task.iloc[0]].infer_objects()
    approved = labelled.pair_id[(labelled.model == FORECAST) & (labelled.outcome == 1)]
    repeats = len(approved) / approved.nunique() if len(approved) else 1
    return Checks(tests, labelled, _promises(inputs, repeats), approved.nunique(), repeats)


def _tests(scores: pd.DataFrame, differences: pd.DataFrame) -> pd.DataFrame:
    keys = ["task", "cutoff"]
    overall = scores[scores.task.isin(TASK_YEARS) & (scores.therapeutic_area == ALL_AREAS)]
    own, plain = (overall[overall.model == model].set_index(keys) for model in (FORECAST, PLAIN))
    gains = differences[(differences.model == PLAIN) & (differences.measure == "log_loss")].set_index(keys)
    tests = own.join(plain[["expected", "skill"]].add_prefix("plain_")).join(gains[["lower", "upper"]]).reset_index()
    tests = tests.assign(
        years=tests.task.map(TASK_YEARS),
        is_single=tests.cutoff != ALL_CUTOFFS,
        against_plain=np.select(
            [tests.lower > 0, tests.upper < 0, tests.skill > tests.plain_skill],
            ["better", "worse", "not clearly better"],
            "no better",
        ),
    )
    return tests.sort_values(["years", "is_single", "cutoff"], ignore_index=True)


def _promises(inputs: ReportInputs, repeats: float) -> pd.DataFrame:
    if inputs.backtests["calls"].empty:
        return pd.DataFrame()
    calls = inputs.backtests["calls"].assign(kind="call")
    sets = inputs.backtests["coverage"].rename(columns={"covered": "right", "level": "promised"}).assign(kind="set")
    rows = (
        pd.concat([calls, sets])
        .loc[lambda rows: (rows.cutoff != ALL_CUTOFFS) & (rows["count"] > 0)]
        .dropna(subset="promised")
    )
    sums = rows.assign(due=rows.promised * rows["count"]).groupby(["kind", "outcome"])[["count", "right", "due"]].sum()
    observed, promised = sums.right / sums["count"], sums.due / sums["count"]
    _, upper = wilson_interval(observed.to_numpy(float), sums["count"].to_numpy(float) / repeats)
    is_met = observed.round(2) >= promised.round(2)
    status = np.select(
        [is_met & (sums["count"] < FEWEST_CASES), is_met, upper >= promised], [UNTESTED, MET, SHORT], MISSED
    )
    words = {
        ("call", "approved"): "approvals had been called “go”",
        ("call", "failed"): "failures had been called “no-go”",
        ("set", "approved"): "approvals had been held possible",
        ("set", "failed"): "failures had been held possible",
    }
    return sums.assign(words=[words[key] for key in sums.index], observed=observed, promised=promised, status=status)
