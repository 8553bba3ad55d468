"""Ends the runs that are refused, stopped or killed. Dagster's run monitoring cannot see that a local process died."""

from pathlib import Path

import dagster as dg
from dagster import DagsterRunStatus as Status

from p2app_orchestration.storage.work_in_progress import Marks

IN_PROGRESS = [Status.NOT_STARTED, Status.STARTING, Status.STARTED, Status.CANCELING]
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


def end_killed_runs(instance: dg.DagsterInstance, *, on_purpose: bool = False, is_ui_down: bool = False) -> list[str]:
    """Ends the runs whose process is gone, and returns their ids. `on_purpose`: the caller has just stopped them.

    A run that the UI launched has no mark until its first step, so only with the UI down is it known to be dead.
    """
    with run_marks(instance).inspected() as (alive, killed):
        runs = instance.get_runs(dg.RunsFilter(statuses=IN_PROGRESS))
        dead = [run for run in runs if run.run_id in killed or (is_ui_down and run.run_id not in alive)]
        for run in dead:
            end_run(instance, run, on_purpose=on_purpose)
    return [run.run_id for run in dead]
