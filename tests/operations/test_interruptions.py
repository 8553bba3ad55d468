"""Real `p2app run` processes that are killed, cannot write, or share a home."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time
from collections import Counter
from contextlib import ExitStack

import dagster as dg
import pytest

from p2app_orchestration.defs.instance import open_instance
from p2app_orchestration.defs.liveness import KILLED
from p2app_orchestration.storage.home import Home
from p2app_orchestration.storage.results import replaced_results
from tests.command_line import p2app
from tests.operations.homes import edit_provenance, files_in, forget, predictions_in, started
from tests.processes import P2APP

pytestmark = pytest.mark.slow


def outdate(result):
    """Makes a result one from other inputs, and returns its files."""
    edit_provenance(result, inputs="other")
    return files_in(result)


def run_command(extract, home):
    return [*P2APP, "run", extract, "--cutoff", 2015, "--home", home]


def test_ctrl_c_stops_a_range_without_starting_the_waiting_cutoffs(small_extract, tmp_path):
    command = [*P2APP, "run", small_extract, "--cutoff", "2002-2012", "--home", tmp_path]
    # A test run in the background ignores Ctrl-C, and its children would too.
    heed = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with ExitStack() as stack:
        # However late the signal comes, no cutoff can have finished.
        for year in range(2002, 2013):
            stack.enter_context(Home.open(tmp_path).lock(f"later_outcomes-{year}"))
        run = stack.enter_context(started(command, stderr=subprocess.PIPE, text=True, **heed))
        assert any(line.startswith("2012 [2/") for line in run.stderr)
        os.killpg(run.pid, signal.SIGINT)
        printed = run.stderr.read()
        assert run.wait() == 1
    assert "Aborted!" in printed
    assert "Traceback" not in printed
    assert not list(tmp_path.glob("store/*/2002-*"))
    with open_instance(Home(tmp_path)) as instance:
        (stopped,) = instance.get_runs(dg.RunsFilter(tags={"dagster/partition": "2012"}))
    assert stopped.status == dg.DagsterRunStatus.CANCELED


@pytest.mark.parametrize(
    ("moment", "ending"),
    [
        ("ASSET_MATERIALIZATION_PLANNED", "CANCELED"),
        ("PIPELINE_START", "CANCELED"),
        ("RESOURCE_INIT_STARTED", "CANCELED"),
        ("STEP_START", "CANCELED"),
        ("STEP_SUCCESS", "CANCELED"),
        ("PIPELINE_SUCCESS", "SUCCESS"),
    ],
)
def test_ctrl_c_outside_a_stage_stops_the_command_and_fails_no_run(
    small_extract, tmp_path, monkeypatch, moment, ending
):
    listen, pressed = dg.DagsterInstance.add_event_listener, []

    def press_once(entry):
        if entry.dagster_event and entry.dagster_event.event_type_value == moment and not pressed:
            pressed.append(moment)
            signal.raise_signal(signal.SIGINT)

    def listen_too(instance, run_id, listener):
        # After the product's own listener, which thus cannot act on it until the next event.
        listen(instance, run_id, listener)
        listen(instance, run_id, press_once)

    monkeypatch.setattr(dg.DagsterInstance, "add_event_listener", listen_too)
    assert "Aborted!" in p2app("run", small_extract, "--cutoff", 2015, "--home", tmp_path, succeeds=False)
    with open_instance(Home(tmp_path)) as instance:
        (run,) = instance.get_runs()
        assert run.status.value == ending
        # Only there does Dagster log a failure before the run can be called canceled.
        assert moment == "RESOURCE_INIT_STARTED" or not instance.all_logs(run.run_id, dg.DagsterEventType.RUN_FAILURE)


def test_after_three_kills_two_runs_at_once_finish_a_clean_runs_submission(small_extract, finished_home, home_copy):
    result = home_copy / "results" / "2015"
    previous = outdate(result)
    forget(home_copy, 2015, *{folder.parent.name for folder in home_copy.glob("store/*/2015-*")})
    # Or each run would publish this year again.
    shutil.rmtree(home_copy / "results" / "2019")
    chance = random.Random(4)
    for step in sorted(chance.sample(range(2, 22), 3)):
        with (
            # However late the kill comes, the run cannot have published.
            Home(home_copy).lock("report-2015"),
            started(run_command(small_extract, home_copy), stderr=subprocess.PIPE, text=True) as run,
        ):
            assert any(line.startswith(f"2015 [{step}/") for line in run.stderr)
            time.sleep(chance.uniform(0, 0.3))
            assert run.poll() is None
        assert files_in(result) == previous

    with started(run_command(small_extract, home_copy), stderr=subprocess.PIPE, text=True) as other:
        assert any(line.startswith("2015 [1/") for line in other.stderr)
        p2app("run", small_extract, "--cutoff", 2015, "--home", home_copy)
        printed = other.communicate(timeout=900)[1]
        assert other.returncode == 0, printed

    assert predictions_in(result) == predictions_in(finished_home / "results" / "2015")
    assert [files_in(folder) for folder in replaced_results(Home(home_copy), 2015)] == [previous]
    with open_instance(Home(home_copy)) as instance:
        runs = instance.get_runs()
        failed = [run.run_id for run in runs if not run.is_success]
        endings = [instance.all_logs(run_id, dg.DagsterEventType.RUN_FAILURE)[0].message for run_id in failed]
        assert endings == [KILLED] * 3
        made = [
            event.asset_materialization
            for run in runs
            for event in instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_MATERIALIZATION)
        ]
    computed = Counter(m.asset_key for m in made if "recomputed" in m.metadata and m.metadata["recomputed"].value)
    assert set(computed.values()) == {1}


def test_a_run_that_cannot_write_says_so_and_leaves_the_result_whole(small_extract, home_copy):
    previous = outdate(home_copy / "results" / "2015")
    with open_instance(Home(home_copy)):
        pass
    run = subprocess.run(
        list(map(str, run_command(small_extract, home_copy))),
        # The system's own refusal, which unlike a full disk needs no privileges to arrange.
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000)),
        capture_output=True,
        text=True,
    )
    assert run.returncode == 1
    assert "Traceback" not in run.stderr
    assert str(home_copy) in run.stderr.splitlines()[-1]
    assert files_in(home_copy / "results" / "2015") == previous
