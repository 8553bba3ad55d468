"""What Dagster is told about the stages, and what its runs leave in the record."""

import json
import re
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import dagster as dg
import duckdb
import pandas as pd
import pytest

from p2app_orchestration.definitions import defs
from p2app_orchestration.defs.instance import open_instance
from p2app_orchestration.defs.resources import run_config_for
from p2app_orchestration.defs.stage_assets import asset_of
from p2app_orchestration.defs.stages import STAGES, Stage
from p2app_orchestration.schema.settings.run import Settings
from p2app_orchestration.storage.code_versions import files_reached
from p2app_orchestration.storage.home import Home
from p2app_orchestration.storage.sql_files import PACKAGE_FOLDER, SQL_FOLDER
from tests.operations.homes import edit_provenance, forget
from tests.pipeline.stages import plan_for


@pytest.fixture(scope="module")
def recorded(finished_home, tmp_path_factory):
    """The metadata of each asset's last event in the finished home."""
    folder = shutil.copytree(finished_home / "dagster", tmp_path_factory.mktemp("recorded") / "dagster")
    found = {}
    with dg.DagsterInstance.from_config(str(folder)) as instance:
        for key in instance.get_asset_keys():
            records = instance.fetch_materializations(key, 1).records or instance.fetch_observations(key, 1).records
            found[key.to_user_string()] = {name: each.value for name, each in records[0].asset_event.metadata.items()}
    return found


@pytest.fixture
def instance(home_copy):
    with open_instance(Home(home_copy)) as opened:
        yield opened


@pytest.fixture
def launch(small_extract, home_copy, instance):
    """Runs a job as the UI would, where a failed step does not end the run."""

    def run(job, year, *names, settings=None):
        instance.add_dynamic_partitions("cutoff", [str(year)])
        return defs.resolve_job_def(job).execute_in_process(
            run_config_for(plan_for(small_extract, home_copy, settings=settings).project),
            instance=instance,
            partition_key=str(year),
            asset_selection=[dg.AssetKey(name) for name in names] or None,
            raise_on_error=False,
        )

    return run


def test_the_extract_is_observed_and_all_else_has_a_version_and_a_description():
    graph, repository = defs.resolve_asset_graph(), defs.get_repository_def()
    assert {key.path[-1] for key in graph.observable_asset_keys} >= {"drugs", "pairs", "trials", "trial_pairs"}
    assert graph.get(dg.AssetKey("source_tables")).parent_keys == graph.observable_asset_keys
    assert all(graph.get(key).code_version for key in graph.materializable_asset_keys)
    assert all(each.description for each in (*graph.asset_nodes, *repository.schedule_defs, *repository.sensor_defs))


def test_materialize_all_cannot_start_tuning():
    assert not defs.resolve_asset_graph().get(dg.AssetKey("tuned_settings")).is_materializable


def test_one_module_imports_from_dagsters_private_packages():
    private = re.compile(r"(from|import) dagster\w*\._")
    users = [path.name for path in PACKAGE_FOLDER.rglob("*.py") if private.search(path.read_text())]
    assert users == ["celery_workers.py"]


def test_a_mistyped_parameter_fails_at_load():
    def folds(known_extrakt, cutoff):
        return {}

    with pytest.raises(TypeError, match="known_extrakt"):
        asset_of(Stage(folds, "features"))


def test_a_stage_goes_stale_with_its_own_code_alone():
    def users_of(path):
        assert path.exists()
        return {name for name, stage in STAGES.items() if path in files_reached(stage.compute)}

    styled = users_of(PACKAGE_FOLDER / "pages" / "templates" / "page.css")
    assert "report" in styled
    assert {STAGES[name].group for name in styled} <= {"reporting", "analyses"}
    assert "xgboost_1" in (boosted := users_of(PACKAGE_FOLDER / "challenge" / "top_team" / "boosters.py"))
    assert not {"forecast", "source_tables", "cv_folds"} & boosted
    assert "known_extract" in users_of(PACKAGE_FOLDER / "schema" / "disease_groups.csv")


def test_an_asset_shows_all_the_sql_that_it_ran_and_goes_stale_with_it(recorded):
    ran = set()
    for name in STAGES.keys() & recorded.keys():
        for file in json.loads(Path(recorded[name]["path"], "entry.json").read_text())["sql"]:
            ran.add(file)
            assert f"{file}.sql" in recorded[name]
            assert SQL_FOLDER / f"{file}.sql" in files_reached(STAGES[name].compute), name
    assert {"staging/trials", "features/programmes"} <= ran


def test_tables_have_their_own_row_counts(small_extract, finished_home, recorded):
    for name in ("drugs", "indications", "pairs", "trials", "trial_pairs"):
        assert recorded[f"extract/{name}"]["dagster/row_count"] == len(pd.read_csv(small_extract / f"{name}.csv"))
    left = pd.read_csv(finished_home / "results" / "2019" / "attrition.csv").groupby("level").remaining_count.last()
    assert recorded["filtered_pairs"]["dagster/row_count"] == left["pair"]
    assert recorded["usable_trials"]["dagster/row_count"] == left["trial"]


def test_the_columns_that_an_asset_shows_have_descriptions(recorded):
    schemas = [each["dagster/column_schema"] for each in recorded.values() if "dagster/column_schema" in each]
    columns = [column for schema in schemas for column in schema.columns]
    assert len(columns) > 500
    assert {column.name for column in columns if not column.description} == set()


def test_results_link_to_the_report(finished_home, recorded):
    assert Path(recorded["results"]["report"].removeprefix("file://")).is_relative_to(finished_home / "results")


def test_the_report_alone_makes_its_inputs_for_a_new_year_and_records_them(launch, instance, small_extract):
    assert launch("run_forecast", 2002, "report", settings=Settings(seed=3)).success
    (record,) = instance.fetch_materializations(dg.AssetKey("forecast"), 9).records
    made = {name: each.value for name, each in record.asset_materialization.metadata.items()}
    assert (record.partition_key, made["recomputed"]) == ("2002", True)
    assert (made["extract"], made["settings"]) == (str(small_extract), "seed = 3")


def test_a_check_names_the_stale_years_until_they_are_made_again(launch, instance, home_copy):
    def outcome():
        key = dg.AssetCheckKey(dg.AssetKey("results"), "no_year_is_stale")
        return instance.get_latest_asset_check_evaluation_record(key).evaluation

    edit_provenance(home_copy / "results" / "2015", inputs="an earlier extract")
    assert launch("run_cutoff", 2019, "results").success
    assert (outcome().passed, outcome().description) == (False, "Stale: 2015. Materialize these years again.")
    assert launch("run_forecast", 2015).success
    assert outcome().passed


def test_a_year_that_is_too_early_cancels_its_run_and_turns_nothing_red(launch, instance):
    result = launch("run_cutoff", 1995, "known_extract", "later_outcomes", "holdout_pairs")
    assert instance.get_run_by_id(result.run_id).status == dg.DagsterRunStatus.CANCELED
    (canceling,) = instance.all_logs(result.run_id, dg.DagsterEventType.RUN_CANCELING)
    assert "Cutoff 1995 cannot be run" in canceling.message
    assert not result.get_asset_materialization_events() + result.get_asset_check_evaluations()
    assert "1995" not in instance.get_dynamic_partitions("cutoff")


def test_a_cancel_during_a_query_ends_the_run(launch, instance, home_copy, monkeypatch):
    def interrupt(*_):
        raise dg.DagsterExecutionInterruptedError

    def known_extract(cutoff):
        previous = signal.signal(signal.SIGALRM, interrupt)
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        try:
            duckdb.connect(config={"threads": 1}).execute("select sum(hash(i)) from range(10000000000) as numbers (i)")
        finally:
            signal.signal(signal.SIGALRM, previous)

    monkeypatch.setitem(STAGES, "known_extract", replace(STAGES["known_extract"], compute=known_extract))
    forget(home_copy, 2015, "later_outcomes")
    result = launch("run_cutoff", 2015, "known_extract", "later_outcomes")
    assert instance.get_run_by_id(result.run_id).status == dg.DagsterRunStatus.CANCELED
    assert not list(home_copy.glob("store/later_outcomes/2015-*"))


def test_an_engineers_own_asset_reads_a_stage_through_the_store(small_extract, home_copy, instance):
    forecast = asset_of(STAGES["forecast"])

    @dg.asset(partitions_def=forecast.partitions_def, io_manager_key="store")
    def favourites(forecast):
        return {"best": forecast["forecast"].nlargest(3, "prob_approval")}

    instance.add_dynamic_partitions("cutoff", ["2019"])
    dg.materialize(
        [forecast, favourites],
        selection=[favourites],
        partition_key="2019",
        instance=instance,
        resources=defs.resources,
        run_config=run_config_for(plan_for(small_extract, home_copy).project),
    )
    best = pd.read_parquet(next(home_copy.glob("store/favourites/2019-*/best.parquet"))).prob_approval
    assert best.max() == pytest.approx(pd.read_csv(home_copy / "results/2019/forecast.csv").prob_approval.max(), 1e-4)
