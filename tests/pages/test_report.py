"""What report.html says, against the result files beside it."""

import html
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from p2app_orchestration.analyst.provenance import read_verdict
from p2app_orchestration.forecast.backtests import compare_tasks, gather_backtests, score_tasks
from p2app_orchestration.forecast.outcomes import judge_forecast
from p2app_orchestration.pages.figures.backtests import backtest_figures, calibration_bands
from p2app_orchestration.pages.report.benchmarks import benchmarks_section
from p2app_orchestration.pages.report.build import report_files
from p2app_orchestration.pages.report.challenge.models import blend_operating_point
from p2app_orchestration.pages.report.findings import findings_of, verdict_of
from p2app_orchestration.pages.report.trust import checks_of
from p2app_orchestration.tables.extract import read_extract
from tests.command_line import p2app
from tests.importers.challenge_files import write_challenge_files
from tests.pages.made_up import TODAY, made_up_inputs
from tests.pipeline.stages import file_of, plan_for

FORECAST_SECTIONS = ["pipeline", "indications", "owners", "page", "benchmarks", "trust"]
CHALLENGE_SECTIONS = ["challenge", "models", "learned", "cohort", "rates"]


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


@pytest.fixture(scope="module")
def inputs():
    return made_up_inputs()


def judged(inputs, *groups, years=(2018,)):
    """Findings and verdict of backtests. A group is (pairs, approvals, forecast, plain model's, conformal set)."""
    rows = [(at < approved, *rest) for count, approved, *rest in groups for at in range(count)]
    pairs = pd.DataFrame(rows, columns=["is_approved", "prob_approval", "plain_3y", "conformal_set"])
    pairs = pairs.assign(pair_id=pairs.index, drug_id=pairs.index, therapeutic_area="CNS", outcome_date=TODAY)
    forecast = pairs.drop(columns=["is_approved", "outcome_date"]).assign(
        prob_approval_3y=pairs.prob_approval, decision=np.where(pairs.prob_approval > 0.2, "go", "no-go")
    )
    baselines = pairs[["pair_id", "plain_3y"]].assign(base_rate_3y=0.05)
    tables = judge_forecast(forecast, baselines, pairs, TODAY, TODAY + pd.DateOffset(years=3))
    tables |= {"scores": score_tasks(tables["labelled"]), "differences": compare_tasks(tables["labelled"], 0)}
    by_year = dict.fromkeys(years, tables)
    inputs = replace(inputs, forecast_backtest=by_year, backtests=gather_backtests(by_year, {}, 0))
    checks = checks_of(inputs)
    findings = findings_of(inputs, checks)
    return findings, verdict_of(findings, checks)


def test_a_forecast_that_came_true_passes_and_still_says_that_failures_are_inferred(inputs):
    findings, verdict = judged(inputs, (100, 50, 0.5, 0.05, "approved|failed"), (900, 3, 0.003, 0.05, "failed"))
    assert not verdict.is_warning
    assert verdict.sentences == [
        "Failures are inferred from silence.",
        "The forecast of 2018 expected 53 approvals within 3 years, and 53 came.",
        "The forecast was better than a plain model.",
    ]
    assert findings[-1].tone == "good"


@pytest.mark.parametrize(
    ("groups", "bad_news"),
    [
        ([(1000, 100, 0.05, 0.05, "approved|failed")], "expected 50 approvals within 3 years, and 100 came"),
        (
            [(100, 9, 0.09, 0.09, "approved|failed"), (900, 9, 0.01, 0.01, "failed")],
            "Only 9 of 18 approvals had been held",
        ),
        ([(100, 40, 0.05, 0.4, "approved|failed"), (900, 9, 0.05, 0.01, "approved|failed")], "worse than a plain"),
        (
            [(50, 15, 0.7, 0.7, "approved|failed"), (950, 95, 0.08, 0.08, "approved|failed")],
            "35 approvals, and brought 15",
        ),
    ],
)
def test_a_failed_check_comes_first_and_makes_the_verdict_a_warning(inputs, groups, bad_news):
    findings, verdict = judged(inputs, *groups)
    assert (verdict.is_warning, verdict.headline, findings[0].tone) == (True, "The forecast failed a check.", "bad")
    assert bad_news in verdict.sentences[0]


def test_backtests_are_pooled_and_the_same_few_approvals_stay_few(inputs):
    _, verdict = judged(inputs, (200, 15, 0.05, 0.05, "approved|failed"), years=(2016, 2017, 2018))
    assert verdict.headline == "Only roughly checked."
    assert "forecasts of 2016 to 2018 expected 30 approvals within 3 years, and 45 came." in verdict.sentences[0]
    assert "The check rests on only 15 approvals." in verdict.sentences


def test_doubts_stand_first_and_a_run_of_only_the_forecast_has_no_challenge(inputs):
    page = report_files(replace(inputs, doubts=["No approval is dated after <2017>."]))["report.html"].decode()
    assert text_of(page, "doubts").endswith("No approval is dated after <2017>.")
    assert page.index('id="doubts"') < page.index('id="verdict"') < page.index("<section")
    assert sections_of(page) == [*FORECAST_SECTIONS, "card"]
    _, verdict = judged(replace(inputs, is_insisted=True), (100, 50, 0.5, 0.5, "approved|failed"))
    assert (verdict.is_warning, verdict.sentences[0]) == (True, "The extract is incomplete, and was run all the same.")


def test_the_scorecard_shows_the_latest_forecasts_and_the_oldest(inputs):
    card = pd.DataFrame({"forecast_date": pd.date_range("2020-01-01", periods=20, freq="MS")[::-1]}).assign(
        forecaster="The model",
        years_passed=2.5,
        pair_count=1200,
        expected=7.25,
        observed=9,
        brier=0.01,
        skill=np.nan,
        note="",
    )
    page = report_files(replace(inputs, expert_review=inputs.expert_review | {"scorecard": card}))["report.html"]
    text = text_of(page.decode(), "scorecard")
    assert text.count("The model") == 7
    assert text.endswith("2021-03-01 The model 2.5 1,200 9 7.2 0.0100 – 2020-01-01 The model 2.5 1,200 9 7.2 0.0100 –")


def test_the_published_rate_is_of_the_same_area_and_the_same_span(inputs):
    def published(spells):
        table = benchmarks_section(replace(inputs, phase_spells={"spells": spells}))["table"]
        rows = table.query("area == 'All' and sponsors == 'All' and goal == 'pass the phase' and phase == 'Phase 3'")
        return rows.set_index("segment").published_chance

    rates = published(inputs.spells)
    assert rates[["All", "Oncology"]].tolist() == pytest.approx([0.578 * 0.906, 0.477 * 0.92])
    assert np.isnan(rates["Solid tumours"])
    assert published(inputs.spells.assign(therapeutic_area="Oncology", has_review_date=True))["All"] == 0.477


@pytest.mark.parametrize("year", ["2015", "2019"])
def test_every_section_is_there_and_simulated_data_is_called_so(finished_home, year):
    page = report_of(finished_home / "results" / year)
    assert sections_of(page) == [*FORECAST_SECTIONS, *CHALLENGE_SECTIONS, "card"]
    assert "(simulated)</title>" in page
    assert page.count("<svg ") == page.count("(simulated)</text>") == 5
    learned = text_of(page, "learned")
    assert all(words in learned for words in ("Fixed effect", "Disease group", "XGBoost 1 Gain Cover Frequency"))
    assert "1.00" in text_of(page, "correlations")
    assert not re.search(r"\b(nan|inf)\b|>None<", re.sub(r"<(script|style|dl).*?</\1>", "", page, flags=re.DOTALL))


def test_the_verdict_counts_the_approvals_that_came(backtest, small_extract):
    forecast = pd.read_csv(backtest / "forecast.csv").merge(
        pd.read_csv(small_extract / "pairs.csv"), on=["drug_id", "indication_id"]
    )
    dates = forecast.outcome_date[forecast.status == "approved"]
    came = int(re.search(r"and (\d+) came", text_of(report_of(backtest), "verdict"))[1])
    # An approval without a date is given one, which may fall on either side.
    assert 0 <= came - (dates <= "2018-12-31").sum() <= dates.isna().sum() < came / 4
    expected = f"expected {forecast.prob_approval_3y.sum():.0f} approvals within 3 years, and {came} came"
    assert expected in " ".join(read_verdict(backtest).sentences)


def test_the_live_report_shows_the_calls_and_scores_of_the_backtest(finished_home, backtest, small_extract):
    live, own = report_of(finished_home / "results" / "2019"), report_of(backtest)
    for table in ("forecast-tests", "bands", "promises", "scores", "blend-point"):
        assert text_of(live, table) == text_of(own, table)
    pairs = pd.read_csv(small_extract / "pairs.csv").query("status == 'approved'")
    calls = pd.read_csv(backtest / "forecast.csv").merge(pairs, on=["drug_id", "indication_id"]).decision
    assert f"{(calls == 'go').sum()} of {len(calls)} approvals had been called “go”" in text_of(live, "promises")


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


def test_calibration_has_many_points_where_approvals_are_rare_and_the_roc_has_the_right_area():
    random = np.random.default_rng(0)
    chances = random.beta(0.1, 6, 1500)
    rows = pd.DataFrame({"probability": chances, "outcome": random.binomial(1, chances), "row_count": 1})
    bands = calibration_bands(rows)
    assert (bands["count"] >= 5).sum() >= 5
    assert bands.predicted.between(bands.lower, bands.upper).mean() > 0.8
    assert list(backtest_figures({"a": rows.assign(outcome=0)}, "x")) == ["calibration"]
    tied = pd.DataFrame({"probability": [0.1, 0.5, 0.5, 0.9], "outcome": [0, 0, 1, 1], "row_count": [4, 1, 1, 1]})
    assert backtest_figures({"a": tied}, "x")["roc"].axes[0].lines[0].get_label() == "a, AUC 0.95"


def test_a_tiny_extract_without_optional_columns_or_a_backtest_gets_a_whole_report(hostile_files):
    page = report_of(hostile_files)
    assert sections_of(page) == [*FORECAST_SECTIONS, *CHALLENGE_SECTIONS, "card"]
    assert text_of(page, "verdict").startswith("Not checked yet")
    assert "simulated" not in page.casefold()


def test_a_presplit_extract_gets_a_report_without_a_forecast(tiny_extract, tmp_path):
    training, test = write_challenge_files(read_extract(tiny_extract), tmp_path / "files")
    p2app("import", "challenge", training, test, "--out", tmp_path / "extract")
    plan = plan_for(tmp_path / "extract", tmp_path / "home")
    page = file_of(plan, "report", "report.html").decode()
    assert sections_of(page) == [*CHALLENGE_SECTIONS, "card"]
    assert "There is no forecast" in page
    assert "Scores in cross-validation" in page
    pairs = pd.read_csv(tmp_path / "extract" / "pairs.csv").query("split == 'train'")
    assert f"All pairs {len(pairs)} {(pairs.status == 'approved').sum()} " in text_of(page, "rates")
    assert plan.stored("workbook").files() == []
