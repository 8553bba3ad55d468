"""What `p2app run` writes, by the contract."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from p2app_orchestration.defs.stages import STAGES, FailedCheckError
from p2app_orchestration.schema.settings.run import validate_settings
from p2app_orchestration.schema.tables import EXTRACT_TABLES
from p2app_orchestration.tables.extract import make_extract, read_extract, write_extract
from tests.command_line import p2app
from tests.operations.homes import forget
from tests.pipeline.stages import plan_for


@pytest.fixture(scope="module")
def result(finished_home):
    return finished_home / "results" / "2015"


def test_the_submission_has_a_row_per_holdout_trial(result):
    submission, holdout = (pd.read_csv(result / f"{name}.csv") for name in ("submission", "holdout"))
    assert list(submission) == ["row_id", "prob_approval"]
    assert submission.equals(holdout[list(submission)])
    assert {"trial_id", "drug_id", "indication_id", "outcome", "top_team", "second_team", "base_rate"} < set(holdout)
    assert (holdout.groupby(["drug_id", "indication_id"]).prob_approval.nunique() == 1).all()


def test_the_metrics_are_those_of_the_holdout_file(result):
    holdout, metrics = pd.read_csv(result / "holdout.csv"), json.loads((result / "metrics.json").read_text())
    pairs = holdout.drop_duplicates(["drug_id", "indication_id"])
    for name in ("prob_approval", "top_team", "second_team", "base_rate", "cure_model"):
        tasks = metrics["models"][name]
        for level, rows in (("per_row", holdout), ("per_pair", pairs)):
            assert tasks["holdout"][level]["log_loss"] == pytest.approx(log_loss(rows.outcome, rows[name]), abs=1e-4)
            assert {"log_loss", "auc", "brier", "f1"} <= set(tasks["cross_validation"][level])
    assert sum(metrics["super_learner_weights"].values()) == pytest.approx(1, abs=1e-4)
    assert metrics["is_simulated"]


def test_the_blend_beats_the_recipes_and_the_base_rate_on_simulated_data(result):
    holdout = pd.read_csv(result / "holdout.csv")
    losses = {name: log_loss(holdout.outcome, holdout[name]) for name in ("top_team", "second_team", "base_rate")}
    assert log_loss(holdout.outcome, holdout.prob_approval) < min(losses.values())


def test_the_forecast_is_not_dragged_down_by_failures_being_known_first(result, small_extract):
    forecast = pd.read_csv(result / "forecast.csv").merge(pd.read_csv(small_extract / "truth.csv"))
    assert forecast.prob_approval.mean() == pytest.approx(forecast.approved.mean(), abs=0.1)
    constant = np.full(len(forecast), forecast.approved.mean())
    assert log_loss(forecast.approved, forecast.prob_approval) < log_loss(forecast.approved, constant)
    assert (forecast.likely_approval_year > 2015).all()
    assert set(forecast.conformal_set.fillna("")) <= {"approved", "failed", "approved|failed", ""}


def test_the_live_cutoff_has_a_forecast_and_headers_without_rows(finished_home, result):
    live = finished_home / "results" / "2019"
    for name in ("submission.csv", "holdout.csv"):
        assert (live / name).read_text().splitlines() == (result / name).read_text().splitlines()[:1]
    assert set(pd.read_csv(live / "forecast.csv").data) == {"simulated"}


def test_a_changed_setting_makes_stale_only_what_depends_on_it(small_extract, tmp_path):
    changed = validate_settings({"top_team": {"xgboost_2": {"max_depth": 3}}}, "test")
    before, after = plan_for(small_extract, tmp_path), plan_for(small_extract, tmp_path, settings=changed)
    stale = {name for name in STAGES if before.entry(name) != after.entry(name)}
    assert {"xgboost_2", "top_team", "super_learner", "submission"} <= stale
    assert not {"xgboost_1", "histories", "cure_model", "forecast_model"} & stale


def test_a_stage_that_fails_a_check_is_not_stored(small_extract, home_copy, monkeypatch):
    def cv_folds(top_team_features, cutoff, seed):
        return {"folds": pd.DataFrame({"fold": 0, "pair_id": 1, "is_validation": [True, False]})}

    monkeypatch.setitem(STAGES, "cv_folds", replace(STAGES["cv_folds"], compute=cv_folds))
    plan = plan_for(small_extract, home_copy, settings=validate_settings({"seed": 1}, "test"))
    with pytest.raises(FailedCheckError, match="no_pair_is_on_both_sides_of_a_fold"):
        plan.build("cv_folds", force=False)
    assert not plan.entry("cv_folds").exists()


@pytest.mark.filterwarnings("error:The odds did not converge")
def test_only_required_columns_and_the_first_workable_cutoff_still_run_and_refusals_stop_no_others(
    small_extract, tmp_path
):
    extract = read_extract(small_extract)
    tables = {
        table.name: getattr(extract, table.name)[[column.name for column in table.columns if column.required]]
        for table in EXTRACT_TABLES
    }
    write_extract(make_extract(extract.snapshot, "", tables), tmp_path / "bare")
    counts = plan_for(tmp_path / "bare", tmp_path / "home").stored("filtered_pairs").tables()["training_counts"]
    first = counts.query("approved_count > 0 and approved_count + failed_count >= 30").cutoff.min()
    output = p2app("run", tmp_path / "bare", "--cutoff", f"{first - 1}-{first}", "--home", tmp_path / "home")
    assert f"Cutoff {first - 1} cannot be run" in output
    assert f"would work: {first} to 2019" in output
    forecast = pd.read_csv(tmp_path / "home" / "results" / str(first) / "forecast.csv")
    assert (forecast.prob_high - forecast.prob_low).median() > 0.4


def test_one_core_gives_the_results_of_two(small_extract, finished_home, tmp_path, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    p2app("run", small_extract, "--home", tmp_path)
    for name in ("2015/holdout.csv", "2015/forecast.csv", "2019/forecast.csv", "2019/backtest_scores.csv"):
        assert (tmp_path / "results" / name).read_bytes() == (finished_home / "results" / name).read_bytes()


def test_the_forecast_alone_needs_no_resolved_pairs_and_none_of_the_challenge(small_extract, tmp_path):
    arguments = ("run", small_extract, "--home", tmp_path, "--cutoff", 1997)
    assert "--only forecast" in p2app(*arguments, succeeds=False)
    p2app(*arguments, "--only", "forecast")
    names = {path.name for path in (tmp_path / "results" / "1997").iterdir()}
    assert {"forecast.csv", "forecast.xlsx", "backtest_scores.csv", "report.html"} <= names
    assert not {"submission.csv", "metrics.json"} & names
    assert not {"holdout_pairs", "known_features", "xgboost_1"} & {path.name for path in (tmp_path / "store").iterdir()}
    assert "was up to date" in p2app(*arguments, "--only", "forecast")


def test_a_whole_run_completes_a_forecast_and_a_forecast_takes_nothing_from_a_whole_one(
    small_extract, finished_home, home_copy
):
    arguments, result = ("run", small_extract, "--home", home_copy, "--cutoff", 2019), home_copy / "results" / "2019"
    shutil.rmtree(home_copy / "results")
    forget(home_copy, 2019, "metrics")
    p2app(*arguments, "--only", "forecast")
    assert not (result / "metrics.json").exists()
    p2app(*arguments)
    assert "was up to date" in p2app(*arguments, "--only", "forecast")
    for name in ("metrics.json", "report.html", "forecast.csv"):
        assert (result / name).read_bytes() == (finished_home / "results" / "2019" / name).read_bytes()
    assert not (home_copy / "replaced").exists()


def test_what_is_damaged_is_computed_again(small_extract, finished_home, home_copy):
    result, whole = home_copy / "results" / "2019", finished_home / "results" / "2019"
    (result / "forecast.csv").write_bytes(bytes((result / "forecast.csv").stat().st_size))
    next(home_copy.glob("store/workbook/2019-*/forecast.xlsx")).write_bytes(b"")
    assert "2019 is done" in p2app("run", small_extract, "--home", home_copy, "--cutoff", 2019)
    assert (result / "forecast.csv").read_bytes() == (whole / "forecast.csv").read_bytes()
    assert pd.read_excel(result / "forecast.xlsx", engine="calamine").equals(
        pd.read_excel(whole / "forecast.xlsx", engine="calamine")
    )


def test_a_stage_whose_inputs_were_never_made_makes_them(small_extract, tmp_path):
    plan = plan_for(small_extract, tmp_path)
    plan.build("later_outcomes", force=False)
    assert plan.entry("source_tables").exists()
    assert not plan.entry("known_extract").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[top_team.xgboost_1]\nmax_dept = 3", "top_team.xgboost_1.max_dept: there is no such setting"),
        ("[cohort]\nfailure_lag_years = -1", "greater than or equal to 0, got -1"),
        ("seed = ", "is not a TOML file"),
    ],
)
def test_a_bad_setting_is_named(small_extract, tmp_path, text, message):
    (tmp_path / "settings.toml").write_text(text)
    assert message in p2app(
        "run", small_extract, "--config", tmp_path / "settings.toml", "--home", tmp_path, succeeds=False
    )


@pytest.mark.parametrize("text", ["15", "2018-2012", "next year"])
def test_a_bad_cutoff_is_shown_the_expected_forms(text):
    assert "2012-2018" in p2app("run", "--cutoff", text, succeeds=False)
