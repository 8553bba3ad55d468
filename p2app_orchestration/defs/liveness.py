"""Ends the runs that are refused, stopped or killed. Dagster's run monitoring cannot see that a local process died."""

import time
from pathlib import Path

import dagster as dg
from dagster import DagsterRunStatus as Status

from p2app_orchestration.storage.home import Home
from p2app_orchestration.storage.work_in_progress import Marks

IN_PROGRESS = [Status.NOT_STARTED, Status.STARTING, Status.STARTED, Status.CANCELING]
# A run with no mark after this long was killed before its first step.
START_SECONDS = 180
STOPPED = "This run was stopped. Its finished stages are stored, and the next run goes on from them."
KILLED = STOPPED.replace("This run was stopped", "The process of this run was killed")
# On a run that was cut short from outside, and so is worth another try.
STOPPED_TAG = "p2app/stopped"


def run_marks(instance: dg.DagsterInstance) -> Marks:
    """The process that leads a run holds one under the run's id."""
    return Marks(Path(instance.root_directory) / "alive" / "runs")


def begin_cancel(instance: dg.DagsterInstance, run_id: str, refusal: str = "") -> None:
    """Whatever error now ends the run, it is canceled. If it failed, all that it had yet to reach would turn red."""
    run = instance.get_run_by_id(run_id)
    if run and run.status == Status.STARTED:
        instance.add_run_tags(run_id, {} if refusal else {STOPPED_TAG: "true"})
        instance.report_run_canceling(run, refusal or STOPPED)


def end_run(instance: dg.DagsterInstance, run: dg.DagsterRun, *, on_purpose: bool) -> None:
    instance.add_run_tags(run.run_id, {STOPPED_TAG: "true"})
    if on_purpose or run.status == Status.CANCELING:
        instance.report_run_canceled(run, STOPPED)
    else:
        instance.report_run_failed(run, KILLED)


def end_killed_runs(instance: dg.DagsterInstance, *, on_purpose: bool = False) -> list[str]:
    """Ends the runs whose process is gone, and returns their ids. `on_purpose`: the caller has just stopped them."""
    # Under `dagster dev` the instance may hold other projects' runs, which leave no marks.
    is_ours, ended = Home(Path(instance.root_directory).parent).exists(), []
    with run_marks(instance).inspected() as (alive, killed):
        for record in instance.get_run_records(dg.RunsFilter(statuses=IN_PROGRESS)):
            run, is_overdue = record.dagster_run, time.time() - record.update_timestamp.timestamp() > START_SECONDS
            if run.run_id in killed or (is_ours and is_overdue and run.run_id not in alive):
                end_run(instance, run, on_purpose=on_purpose)
                ended.append(run.run_id)
    return ended
