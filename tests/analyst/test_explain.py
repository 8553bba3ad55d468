import re

import pandas as pd
import pytest
from scipy.special import logit

from p2app_orchestration.analyst.explanation import explain
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.schema.results import COMMON_REASON
from tests.analyst.own_assets import KEY, published_forecast, read_csv
from tests.command_line import p2app


@pytest.mark.parametrize("position", [0, 100])
def test_the_steps_add_up_and_are_the_reasons_of_the_forecast(finished_home, small_extract, position):
    row = published_forecast(finished_home, 2015).iloc[position]
    explanation = explain(StoredResult.open(finished_home, 2015), row.drug_id.lower(), row.indication.upper())
    steps = explanation.steps
    assert steps.log_odds.sum() == pytest.approx(logit(row.prob_approval) - logit(row.benchmark_rate), abs=2e-3)
    assert steps.chance.iloc[-1] == pytest.approx(row.prob_approval)
    assert steps.reason[0] == COMMON_REASON
    assert (steps.facts[1:] != "").all()
    named = {f"{step.reason} ({'raises' if step.log_odds > 0 else 'lowers'})" for step in steps.itertuples()}
    assert named >= {row.reason_1, row.reason_2, row.reason_3}

    similar = explanation.similar
    statuses = similar[KEY].merge(read_csv(small_extract / "pairs.csv")).status
    assert statuses.tolist() == similar.outcome.tolist()
    assert 1 <= len(similar) <= 5
    assert (similar.outcome_date <= pd.Timestamp("2015-12-31")).all()
    assert (similar.shares != "").any()


def test_the_printed_points_add_up_as_printed(finished_home):
    forecast = published_forecast(finished_home)
    row = forecast[forecast.duplicated("drug_id", keep=False)].iloc[0]
    printed = p2app("explain", row.drug.swapcase(), "--home", finished_home)
    start, end = (float(re.search(rf"^{name} +([\d.]+)%", printed, re.M)[1]) for name in ("Benchmark", "Forecast"))
    assert start + sum(map(float, re.findall(r" ([-+][\d.]+) +[\d.]+% +x", printed))) == pytest.approx(end)
    assert end == pytest.approx(100 * row.prob_approval, abs=0.051)
    assert "simulated" in printed
    assert not re.search(r"\b20\d\d\.0", printed)
    assert f"ranks {row.peer_rank} of {row.peer_count}" in printed
    assert re.search(rf"^Approval +{row.prob_approval:.1%} +{row.likely_approval_year}$", printed, re.M)
    assert all(name[:20] in printed for name in forecast.indication[forecast.drug_id == row.drug_id])


def test_a_slip_gets_a_suggestion_and_a_resolved_pair_its_outcome(finished_home, small_extract):
    name = max(published_forecast(finished_home).drug, key=len)
    assert f"Did you mean '{name}'" in p2app("explain", name[:3] + name[4:], "--home", finished_home, succeeds=False)
    pair = read_csv(small_extract / "pairs.csv").query("status == 'approved' and outcome_date != ''").iloc[0]
    printed = p2app("explain", pair.drug_id, pair.indication_id, "--home", finished_home, succeeds=False)
    assert f"was approved on {pair.outcome_date}" in printed
