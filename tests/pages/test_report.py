"""What report.html says, against the result files beside it."""

import html
import re

import numpy as np
import pandas as pd
import pytest

from p2app_orchestration.pages.figures.backtests import backtest_charts, calibration_bins
from p2app_orchestration.pages.report.models import blend_operating_point
from p2app_orchestration.tables.extract import read_extract
from tests.command_line import p2app
from tests.importers.challenge_files import write_challenge_files
from tests.pipeline.stages import file_of, plan_for

SECTIONS = ["forecast", "trust", "cohort", "rates", "models", "learned", "card"]


def report_of(folder):
    return (folder / "report.html").read_text(encoding="utf-8")


def sections_of(page):
    return re.findall(r'<section id="(\w+)"', page)


def text_of(page, element_id):
    inside = re.search(rf'<(\w+)[^>]* id="{element_id}"[^>]*>(.*?)</\1>', page, re.DOTALL)[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", inside)).split())


@pytest.fixture(scope="module")
def backtest(finished_home):
    return finished_home / "results" / "2015"


@pytest.mark.parametrize("year", ["2015", "2019"])
def test_every_section_is_there_and_simulated_data_is_called_so(finished_home, year):
    page = report_of(finished_home / "results" / year)
    assert sections_of(page) == SECTIONS
    assert "(simulated)</title>" in page
    charts = re.findall(r'<svg role="img" aria-label="([^"]*)"', page)
    assert len(charts) == 5
    assert all(title.endswith("(simulated)") for title in charts)
    learned = text_of(page, "learned")
    assert all(words in learned for words in ("Fixed effect", "Disease group", "XGBoost 1 Gain Cover Frequency"))
    assert "1.00" in text_of(page, "correlations")
    assert not re.search(r"\b(nan|inf)\b|>None<", re.sub(r"<(script|style|dl).*?</\1>", "", page, flags=re.DOTALL))


def test_the_verdict_counts_the_approvals_that_came(backtest, small_extract):
    forecast = pd.read_csv(backtest / "forecast.csv").merge(pd.read_csv(small_extract / "pairs.csv"))
    came = ((forecast.status == "approved") & (forecast.outcome_date <= "2018-12-31")).sum()
    expected = f"expected {forecast.prob_approval_3y.sum():.0f} approvals within 3 years, and {came} came"
    assert expected in text_of(report_of(backtest), "verdict")


def test_the_live_report_shows_the_calls_coverage_and_scores_of_the_backtest(finished_home, backtest):
    live, own = report_of(finished_home / "results" / "2019"), report_of(backtest)
    for table in ("forecast-tests", "calls", "coverage", "scores", "blend-point"):
        assert text_of(live, table) == text_of(own, table)
    outcomes = pd.read_csv(backtest / "holdout.csv").drop_duplicates(["drug_id", "indication_id"])
    calls = pd.read_csv(backtest / "forecast.csv").merge(outcomes, on=["drug_id", "indication_id"])
    for outcome, call in ((1, "go"), (0, "no-go")):
        decisions = calls.decision[calls.outcome == outcome]
        assert f" {(decisions == call).sum()} of {len(decisions)} " in text_of(live, "calls")
    bounds = pd.read_csv(backtest / "backtest_coverage.csv").iloc[0]
    assert f"{bounds.lower:.0%} {bounds.upper:.0%}" in text_of(live, "coverage")
    assert re.search(r"\d+% of approvals .* \d+% of failures", text_of(live, "operating-point"))


def test_the_blends_threshold_is_chosen_in_the_rehearsal_and_only_measured_on_the_holdout():
    labelled = pd.DataFrame(
        {
            "task": ["rehearsal"] * 4 + ["holdout"] * 4,
            "model": "prob_approval",
            "outcome": [0, 0, 1, 1] * 2,
            "probability": [0.1, 0.2, 0.4, 0.9, 0.1, 0.5, 0.7, 0.8],
        }
    )
    point = blend_operating_point(labelled)
    assert point["threshold"] == pytest.approx(0.3)
    assert point["rates"][["sensitivity", "specificity"]].to_numpy().tolist() == [[1, 1], [1, 0.5]]
    assert blend_operating_point(labelled[labelled.task == "holdout"]) is None


def test_calibration_groups_spread_out_and_a_true_forecast_lies_within_their_intervals():
    random = np.random.default_rng(0)
    chances = random.beta(0.3, 3, 20_000)
    rows = pd.DataFrame({"probability": chances, "outcome": random.binomial(1, chances), "row_count": 1})
    bins = calibration_bins(rows)
    assert (bins.predicted > 0.05).sum() == len(bins) - 1
    assert bins.predicted.between(bins.lower, bins.upper).mean() > 0.8
    assert len(calibration_bins(rows.assign(probability=0.1))) == 1
    assert [chart.title for chart in backtest_charts({"a": rows.assign(outcome=0)}, "x")] == ["Calibration: x"]


def test_a_tiny_extract_without_optional_columns_or_a_backtest_gets_a_whole_report(hostile_files):
    page = report_of(hostile_files)
    assert sections_of(page) == SECTIONS
    assert text_of(page, "verdict").startswith("Not checked yet")
    assert "simulated" not in page.casefold()
    assert (hostile_files / "rates.png").read_bytes().startswith(b"\x89PNG")


def test_a_presplit_extract_gets_a_report_without_a_forecast(tiny_extract, tmp_path):
    training, test = write_challenge_files(read_extract(tiny_extract), tmp_path / "files")
    p2app("import", "challenge", training, test, "--out", tmp_path / "extract")
    plan = plan_for(tmp_path / "extract", tmp_path / "home")
    plan.stored("metrics")
    page = file_of(plan, "report", "report.html").decode()
    assert sections_of(page) == SECTIONS[2:]
    assert "There is no forecast" in page
    assert "Scores in cross-validation" in page
    pairs = pd.read_csv(tmp_path / "extract" / "pairs.csv").query("split == 'train'")
    assert f"All pairs {len(pairs)} {(pairs.status == 'approved').sum()} " in text_of(page, "rates")
    assert plan.stored("workbook").files() == []
