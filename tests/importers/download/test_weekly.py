"""From nothing to a forecast, and from a changed registry to the next, with Dagster's own daemon."""

import json
import time

import dagster as dg
import pandas as pd
import pytest
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteRepositoryOrigin
from dagster._core.scheduler.instigation import (
    InstigatorState,
    InstigatorStatus,
    InstigatorType,
    ScheduleInstigatorData,
)

from benchmarks.registry_input import API_RECORD, made_up_registry, write_lists
from p2app_orchestration.definitions import defs
from p2app_orchestration.defs.automation.schedules import download_weekly
from p2app_orchestration.defs.instance import open_instance
from p2app_orchestration.storage.home import Home
from p2app_orchestration.tables.extract import read_extract
from tests.command_line import p2app
from tests.importers.download.registry_server import Registry, serving_registry
from tests.importers.public.registry_files import as_json, trial
from tests.processes import serving, wait_for

# The second week is in a new year, and so has a cutoff that the first did not.
FIRST_WEEK, SECOND_WEEK = "2025-12-26", "2026-01-02"


def switch_on_eight_days_ago(instance):
    """So by the daemon's clock last Saturday's tick is due as soon as it starts."""
    repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin("p2app"), "__repository__")
    since = ScheduleInstigatorData(download_weekly.cron_schedule, time.time() - 8 * 86400)
    origin = repository.get_instigator_origin(download_weekly.name)
    instance.add_instigator_state(InstigatorState(origin, InstigatorType.SCHEDULE, InstigatorStatus.RUNNING, since))


@pytest.mark.slow
def test_the_weekly_schedule_takes_a_changed_registry_to_a_new_report_and_its_diff(tmp_path, monkeypatch):
    # Workers would spend longer on their imports than on these small cutoffs.
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    out, home = tmp_path / "download", tmp_path / "home"
    made_up = made_up_registry(6000)
    records = [json.loads(text) for (text,) in made_up.sql(f"select {API_RECORD} from records").fetchall()]
    out.mkdir()
    write_lists(made_up, out / "lists")
    with serving_registry(Registry(records, FIRST_WEEK)) as registry:
        p2app("download", "--out", out, *registry.options(), "--run", "--home", home)

        news = trial(1, "Novelotinib", phase="PHASE3", status="RECRUITING", start="2025-12-29", updated="2025-12-30")
        registry.records["NCT00000001"] = as_json(news | {"end": "2028-01-01", "end_type": "ESTIMATED"})
        registry.day = SECOND_WEEK
        registry.requests.clear()
        with open_instance(Home(home)) as instance:
            switch_on_eight_days_ago(instance)
        with serving(out / "extract", home), open_instance(Home(home)) as instance:
            failed = dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE])
            diff = out / "weeks" / SECOND_WEEK / "diff.csv"
            wait_for(lambda: diff.exists() or instance.get_runs(failed))
            assert not instance.get_runs(failed)
            (run,) = instance.get_runs(dg.RunsFilter(job_name="download_and_import"))
            assert run.tags["dagster/schedule_name"] == "download_weekly"

    assert [asked["query"]["filter.ids"] for asked in registry.requests if "filter.ids" in asked["query"]] == [
        "NCT00000001"
    ]
    assert SECOND_WEEK in (home / "results" / "2026" / "report.html").read_text()
    forecasts = [pd.read_csv(home / "results" / year / "forecast.csv") for year in ("2025", "2026")]
    assert ["Novelotinib" in set(forecast.drug) for forecast in forecasts] == [False, True]
    changes = pd.read_csv(diff)
    assert changes[changes.drug.str.title() == "Novelotinib"].change.tolist() == ["entered"]
    assert (changes.change == "steady").mean() > 0.8
    assert "entered" in p2app("diff", "--home", home).lower()
    weeks = [read_extract(out / "weeks" / week) for week in (FIRST_WEEK, SECOND_WEEK)]
    assert ["NCT00000001" in set(week.trials.trial_id) for week in weeks] == [False, True]


def test_materializing_the_assets_outside_their_job_asks_no_server(tmp_path):
    with serving_registry(Registry([as_json(trial())], "2022-06-01")) as registry:
        p2app("download", "--out", tmp_path, *registry.options())
        p2app("import", "public", tmp_path, "--out", tmp_path / "extract")
        registry.requests.clear()
        config = {"extract": str(tmp_path / "extract"), "home": str(tmp_path / "home")}
        result = defs.resolve_implicit_global_asset_job_def().execute_in_process(
            {"resources": {"project": {"config": config}}},
            asset_selection=[dg.AssetKey("registry_download"), dg.AssetKey("imported_extract")],
        )
    assert result.success and not result.get_asset_materialization_events() and not registry.requests


def test_the_extracts_tables_descend_from_a_download_whose_schedule_starts_off():
    assert download_weekly.default_status == dg.DefaultScheduleStatus.STOPPED
    graph = defs.resolve_asset_graph()
    assert dg.AssetKey("registry_download") in graph.get_ancestor_asset_keys(dg.AssetKey(["extract", "trials"]))
