"""What the schedules and sensors ask for, on a real instance."""

import shutil

import dagster as dg
import pytest

from p2app_orchestration.definitions import defs
from p2app_orchestration.defs import liveness
from p2app_orchestration.defs.automation import refresh
from p2app_orchestration.defs.automation.schedules import backfill_cutoffs, refresh_live_cutoff
from p2app_orchestration.defs.automation.sensors import extract_changed, missing_backtests
from p2app_orchestration.defs.instance import open_instance
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.storage.home import Home
from tests.operations.homes import forget


@pytest.fixture
def extract(small_extract, tmp_path):
    return shutil.copytree(small_extract, tmp_path / "extract")


@pytest.fixture
def instance(extract, home_copy, monkeypatch):
    monkeypatch.setenv("P2APP_EXTRACT", str(extract))
    monkeypatch.setenv("P2APP_HOME", str(home_copy))
    monkeypatch.setattr(refresh, "QUIET_SECONDS", 0)
    with open_instance(Home(home_copy)) as opened:
        yield opened


def tick(sensor, instance, cursor=None):
    return sensor.evaluate_tick(
        dg.build_sensor_context(instance_ref=instance.get_ref(), cursor=cursor, definitions=defs)
    )


def scheduled_years(schedule, instance):
    context = dg.build_schedule_context(instance=instance, repository_def=defs.get_repository_def())
    return [int(request.partition_key) for request in schedule.evaluate_tick(context).run_requests]


def add_run(instance, status, **tags):
    return instance.add_run(dg.DagsterRun(job_name="run_cutoff", status=status, tags=tags))


def test_schedules_ask_for_what_is_missing_or_stale_and_not_under_way(instance, tmp_path, monkeypatch):
    add_run(instance, dg.DagsterRunStatus.STARTED, **{"dagster/partition": "2017"})
    assert scheduled_years(refresh_live_cutoff, instance) == []
    assert scheduled_years(backfill_cutoffs, instance)[:3] == [2018, 2016, 2014]

    (tmp_path / "settings.toml").write_text("seed = 1")
    monkeypatch.setenv("P2APP_CONFIG", str(tmp_path / "settings.toml"))
    assert scheduled_years(refresh_live_cutoff, instance) == [2019]
    assert scheduled_years(backfill_cutoffs, instance)[:4] == [2019, 2018, 2016, 2015]


def test_a_new_extract_is_run_once_it_is_whole_and_brings_its_new_year(instance, extract, monkeypatch):
    ticks = [tick(extract_changed, instance)]

    def look():
        ticks.append(tick(extract_changed, instance, ticks[-1].cursor))
        return ticks[-1].skip_message

    assert instance.get_dynamic_partitions("cutoff")[-1] == "2019"
    (extract / "drugs.csv").touch()
    assert "not new" in look()

    trials = (extract / "trials.csv").read_bytes()
    (extract / "extract.toml").write_text("snapshot = 2020-02-01")
    (extract / "trials.csv").write_bytes(b"".join(trials.splitlines(keepends=True)[:50]))
    assert "Waiting for a whole extract" in look()

    (extract / "trials.csv").write_bytes(trials)
    monkeypatch.setattr(refresh, "QUIET_SECONDS", 3600)
    assert "left alone" in look()

    monkeypatch.setattr(refresh, "QUIET_SECONDS", 0)
    look()
    assert instance.get_dynamic_partitions("cutoff")[-1] == "2020"
    assert "has not changed" in look()
    assert [request.partition_key for each in ticks for request in each.run_requests] == ["2020"]


def test_a_live_result_gets_a_backtest_and_then_a_report_with_it(instance, home_copy):
    def requested():
        return [(request.job_name, request.partition_key) for request in tick(missing_backtests, instance).run_requests]

    instance.add_dynamic_partitions("cutoff", ["2015", "2019"])
    add_run(instance, dg.DagsterRunStatus.SUCCESS)
    assert requested() == []
    forget(home_copy, 2019, "report")
    assert requested() == [("publish_cutoff", "2019")]
    forget(home_copy, 2015, "metrics")
    assert requested() == [("backtest_cutoff", "2015")]
    add_run(instance, dg.DagsterRunStatus.STARTED)
    assert requested() == []


def test_a_silent_run_is_ended_only_if_it_has_no_process(instance, monkeypatch):
    working, dead = (add_run(instance, dg.DagsterRunStatus.STARTED) for _ in range(2))
    with liveness.run_marks(instance).held(working.run_id):
        assert liveness.fail_killed_runs(instance) == []
        monkeypatch.setattr(liveness, "START_SECONDS", -5)
        assert liveness.fail_killed_runs(instance) == [dead.run_id]


def test_other_projects_runs_on_a_shared_instance_are_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(liveness, "START_SECONDS", -5)
    with dg.instance_for_test(temp_dir=str(tmp_path)) as shared:
        add_run(shared, dg.DagsterRunStatus.STARTED)
        assert liveness.fail_killed_runs(shared) == []


def test_every_step_holds_the_resource_that_shows_its_run_alive():
    for job in defs.resolve_all_job_defs():
        assert all("project" in op.required_resource_keys for op in job.graph.iterate_op_defs()), job.name


@pytest.mark.parametrize("text", ["telemetry: [", "telemetri: {}"])
def test_a_mistake_in_dagster_yaml_is_reported_with_the_file(tmp_path, text):
    home = Home.open(tmp_path)
    home.dagster.mkdir()
    (home.dagster / "dagster.yaml").write_text(text)
    with pytest.raises(InputError, match=r"dagster\.yaml describes"), open_instance(home):
        pass
