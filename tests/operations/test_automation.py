"""What the schedules and sensors ask for, on a real instance."""

import shutil

import dagster as dg
import pytest

from p2app_orchestration.definitions import defs
from p2app_orchestration.defs import liveness
from p2app_orchestration.defs.automation.schedules import backfill_cutoffs, refresh_live_cutoff
from p2app_orchestration.defs.automation.sensors import MAX_TRIES, extract_changed, missing_backtests
from p2app_orchestration.defs.instance import open_instance
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.storage.home import Home
from p2app_orchestration.tables import changing_files
from tests.operations.homes import edit_provenance, files_in

SUCCESS, STARTED = dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.STARTED


@pytest.fixture
def extract(small_extract, tmp_path):
    return shutil.copytree(small_extract, tmp_path / "extract")


@pytest.fixture
def instance(extract, home_copy, monkeypatch):
    monkeypatch.setenv("P2APP_EXTRACT", str(extract))
    monkeypatch.setenv("P2APP_HOME", str(home_copy))
    monkeypatch.setattr(changing_files, "QUIET_SECONDS", 0)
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
    instance.add_dynamic_partitions("cutoff", ["1995", "2014", "2015", "2016", "2017", "2018", "2021"])
    add_run(instance, STARTED, **{"dagster/partition": "2017"})
    assert scheduled_years(refresh_live_cutoff, instance) == []
    assert scheduled_years(backfill_cutoffs, instance) == [2018, 2016, 2014]

    (tmp_path / "settings.toml").write_text("seed = 1")
    monkeypatch.setenv("P2APP_CONFIG", str(tmp_path / "settings.toml"))
    assert scheduled_years(refresh_live_cutoff, instance) == [2019]
    assert scheduled_years(backfill_cutoffs, instance) == [2019, 2018, 2016, 2015, 2014]


def launch(request, instance):
    job = defs.resolve_job_def(request.job_name)
    return job.execute_in_process(request.run_config, instance=instance, tags=request.tags, raise_on_error=False)


def test_a_new_extract_is_read_by_a_run_once_it_is_whole_and_brings_its_new_year(
    instance, extract, home_copy, monkeypatch
):
    cursor = None

    def look():
        nonlocal cursor
        stored = files_in(home_copy / "store").keys()
        outcome = tick(extract_changed, instance, cursor)
        assert files_in(home_copy / "store").keys() == stored
        cursor = outcome.cursor
        return outcome.skip_message or outcome.run_requests[0]

    add_run(instance, SUCCESS, **look().tags)
    assert "has been read" in look()
    (extract / "drugs.csv").touch()
    add_run(instance, SUCCESS, **look().tags)
    assert "has been read" in look()

    trials = (extract / "trials.csv").read_bytes()
    (extract / "extract.toml").write_text("snapshot = 2020-01-02")
    (extract / "trials.csv").write_bytes(b"".join(trials.splitlines(keepends=True)[:50]))
    assert not launch(look(), instance).success
    with pytest.raises(Exception, match=r"trial_pairs\.csv"):
        look()

    (extract / "trials.csv").write_bytes(trials)
    monkeypatch.setattr(changing_files, "QUIET_SECONDS", 3600)
    assert "left alone" in look()

    monkeypatch.setattr(changing_files, "QUIET_SECONDS", 0)
    made = [event.materialization for event in launch(look(), instance).get_asset_materialization_events()]
    assert {each.metadata["recomputed"].value for each in made if "recomputed" in each.metadata} == {True}
    assert instance.get_dynamic_partitions("cutoff")[-1] == "2020"
    live = look()
    assert (live.job_name, live.partition_key) == ("run_cutoff", "2020")
    add_run(instance, SUCCESS, **live.tags)
    assert "has been read" in look()


def requested(instance):
    requests = tick(missing_backtests, instance).run_requests
    return [(request.job_name, request.partition_key) for request in requests]


def test_a_live_result_gets_a_published_backtest_and_then_a_report_with_it(instance, home_copy):
    instance.add_dynamic_partitions("cutoff", ["2015", "2019"])
    add_run(instance, SUCCESS)
    assert requested(instance) == []
    edit_provenance(home_copy / "results" / "2019", backtests="without 2015")
    assert requested(instance) == [("run_cutoff", "2019")]
    edit_provenance(home_copy / "results" / "2015", inputs="an earlier extract")
    assert requested(instance) == [("run_cutoff", "2015")]
    add_run(instance, STARTED)
    assert requested(instance) == []


def test_a_backtest_that_was_made_with_other_settings_is_not_replaced(instance, home_copy):
    instance.add_dynamic_partitions("cutoff", ["2015", "2019"])
    add_run(instance, SUCCESS)
    edit_provenance(home_copy / "results" / "2015", inputs="others", settings={"seed": 5})
    assert requested(instance) == []


@pytest.mark.parametrize(("was_stopped", "tries"), [(True, MAX_TRIES), (False, 1)])
def test_a_stopped_backtest_is_tried_again_and_a_failed_one_is_not(instance, home_copy, was_stopped, tries):
    instance.add_dynamic_partitions("cutoff", ["2015", "2019"])
    add_run(instance, SUCCESS)
    shutil.rmtree(home_copy / "results" / "2015")
    for _ in range(tries):
        (request,) = tick(missing_backtests, instance).run_requests
        run = add_run(instance, STARTED, **request.tags)
        if was_stopped:
            (liveness.run_marks(instance).folder / f"{run.run_id}.left.mark").touch()
            assert liveness.end_killed_runs(instance, on_purpose=True) == [run.run_id]
            assert instance.get_run_by_id(run.run_id).status == dg.DagsterRunStatus.CANCELED
        else:
            instance.report_run_failed(run)
    assert requested(instance) == []


def test_a_run_without_a_mark_is_ended_only_once_the_ui_is_down(instance):
    working, unmarked = (add_run(instance, STARTED) for _ in range(2))
    with liveness.run_marks(instance).held(working.run_id):
        assert liveness.end_killed_runs(instance) == []
        assert liveness.end_killed_runs(instance, is_ui_down=True) == [unmarked.run_id]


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


def test_a_damaged_record_of_runs_says_how_to_go_on(tmp_path):
    with open_instance(home := Home.open(tmp_path)):
        pass
    for database in home.dagster.rglob("*.db"):
        database.write_bytes(bytes(database.stat().st_size))
    with pytest.raises(OSError, match=r"not a database\. Delete the folders"), open_instance(home):
        pass
    for folder in home.dagster.glob("*/"):
        shutil.rmtree(folder)
    with open_instance(home) as instance:
        assert instance.get_runs() == []


def test_the_first_releases_dagster_yaml_gains_automation_conditions_and_keeps_the_users_edits(tmp_path):
    home = Home.open(tmp_path)
    home.dagster.mkdir()
    (home.dagster / "dagster.yaml").write_text(
        "concurrency:\n  runs:\n    max_concurrent_runs: 7\n# Daemons that p2app has no use for.\n"
        "auto_materialize:\n  enabled: false\n  use_sensors: false\nfreshness:\n  enabled: false\n"
    )
    with open_instance(home) as instance:
        assert instance.auto_materialize_use_sensors
        assert instance.get_concurrency_config().run_queue_config.max_concurrent_runs == 7
