import json

import pandas as pd
import pytest
from sklearn.metrics import log_loss

from p2app_orchestration.challenge.tuning.objectives import scorer_for
from p2app_orchestration.challenge.tuning.request import Request
from p2app_orchestration.definitions import defs
from p2app_orchestration.defs.instance import open_instance
from p2app_orchestration.defs.resources import run_config_for
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.on_demand import TEAM_METHODS, TUNING_METHODS
from p2app_orchestration.schema.settings.run import Settings, read_settings
from tests.command_line import p2app
from tests.pipeline.stages import plan_for
from tests.stats.search.optimum import best_found

CUTOFF = Cutoff(2015, pd.Timestamp("2019-07-01").date())


def test_a_search_that_ran_out_of_time_resumes_and_writes_the_best_settings(small_extract, home_copy):
    command = ("tune", small_extract, "--home", home_copy, "--model", "second_team", "--vary", "trees=1,20")
    assert "Time ran out" in p2app(*command, "--minutes", 0)
    resumed = p2app(*command)
    assert "Resuming" in resumed and "[2 of" in resumed and "[1 of" not in resumed
    path = home_copy / "tuning/2015/second_team-grid-rehearsal.toml"
    table = pd.read_csv(path.with_suffix(".csv"))
    assert sorted(table.trees) == [1, 20, 60] and table.log_loss.is_unique and table.log_loss.is_monotonic_increasing
    assert read_settings(path).second_team.model.trees == table.trees[0]
    assert read_settings(path).top_team == Settings().top_team
    assert "simulated" in path.read_text() and str(path) in resumed and "complete" in resumed


def test_the_job_searches_in_separate_steps_that_share_the_work(small_extract, home_copy):
    project = plan_for(small_extract, home_copy).project
    search = {"model": "xgboost_2", "method": "grid", "score": "folds", "vary": ["max_depth=1,2"], "steps": 3}
    ops = {"tuned_settings": {"ops": {"plan_search": {"config": search}}}}
    job = defs.resolve_job_def("tune")
    with open_instance(project.home) as instance:
        instance.add_dynamic_partitions("cutoff", ["2015"])
        only = [key for key in job.asset_layer.executable_asset_keys if key.path == ["tuned_settings"]]
        result = job.execute_in_process(
            run_config_for(project) | {"ops": ops}, instance, partition_key="2015", asset_selection=only
        )
    assert sum("score_candidates" in event.step_key for event in result.get_step_success_events()) == 3
    (journal,) = (home_copy / "tuning/2015/journals").glob("*.jsonl")
    assert sorted(json.loads(line)["candidate"]["max_depth"] for line in journal.read_text().splitlines()[1:]) == [
        1,
        2,
        6,
    ]
    # The search's high learning rate stays out of the file.
    assert read_settings(home_copy / "tuning/2015/xgboost_2-grid-folds.toml").top_team.xgboost_2.eta == 0.05


def test_the_second_teams_score_on_folds_is_that_of_its_out_of_fold_predictions(small_extract, home_copy):
    plan = plan_for(small_extract, home_copy)
    score = scorer_for(Request("second_team", "grid", "folds"), lambda name: plan.stored(name).tables(), CUTOFF, 0)
    rows = plan.stored("second_team_features").tables()["rows"]
    rows = rows.merge(plan.stored("second_team").tables()["out_of_fold"], on="pair_id")
    assert score(Settings()) == pytest.approx(log_loss(rows.is_approved, rows.probability))


@pytest.mark.parametrize("model", TEAM_METHODS)
@pytest.mark.parametrize("method", TUNING_METHODS)
def test_each_method_finds_a_known_optimum_in_each_models_space(model, method):
    request, settings = Request(model, method, "folds"), Settings()
    best = best_found(
        request.strategy(settings),
        lambda tried: (tried["max_depth"] - 3) ** 2 + (tried["subsample"] - 1) ** 2,
        start=request.start(settings),
    )
    assert best["max_depth"] == 3
    assert best["subsample"] == pytest.approx(1, abs=0.02)
    assert request.settings_with(settings, best) != settings


def test_one_at_a_time_keeps_the_top_teams_order():
    strategy = Request.of("xgboost_1", None, None, [], CUTOFF).strategy(Settings())
    assert list(strategy.choices) == ["max_depth", "subsample", "min_child_weight", "colsample_bytree"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--vary", "depth=3,4"], "no such setting"),
        (["--vary", "subsample=0.5,2"], "less than or equal to 1"),
        (["--vary", "max_depth"], "as in max_depth=3,5,8"),
        (["--vary", "gamma=0,5", "--vary", "gamma=1"], "gamma twice"),
        (["--method", "evolution", "--vary", "gamma=1"], "between a low and a high"),
        (["--cutoff", "2030"], "after the extract's snapshot"),
    ],
)
def test_an_impossible_request_is_refused_with_its_cause(small_extract, home_copy, options, cause):
    assert cause in p2app("tune", small_extract, "--home", home_copy, *options, succeeds=False)


def test_a_presplit_extract_is_tuned_on_folds():
    presplit = Cutoff(2015, CUTOFF.snapshot, is_presplit=True)
    assert Request.of("xgboost_1", None, None, [], presplit).score == "folds"
    with pytest.raises(InputError, match="no outcome dates"):
        Request.of("xgboost_1", None, "rehearsal", [], presplit)
