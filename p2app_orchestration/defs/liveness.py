"""Runs that are refused, stopped or killed. Dagster would show a killed one as in progress for ever."""

import time
from pathlib import Path
from typing import NoReturn

import dagster as dg

from p2app_orchestration.storage.home import Home
from p2app_orchestration.storage.work_in_progress import Marks

IN_PROGRESS = [dg.DagsterRunStatus[name] for name in ("NOT_STARTED", "STARTING", "STARTED", "CANCELING")]
# A run with no mark after this long was killed before its first step.
START_SECONDS = 180
STOPPED = "This run was stopped. Its finished stages are stored, and the next run goes on from them."
KILLED = STOPPED.replace("This run was stopped", "The process of this run was killed")
# On a run that was cut short from outside, and so is worth another try.
STOPPED_TAG = "p2app/stopped"
# A run key is spent even by a run that was stopped, so the sensors know their runs by this tag.
TASK_TAG = "p2app/task"
# A run that is killed each time, as for lack of memory, is not tried for ever.
MAX_TRIES = 3


def run_marks(instance: dg.DagsterInstance) -> Marks:
    """The process that leads a run holds one under the run's id."""
    return Marks(Path(instance.root_directory) / "alive" / "runs")


def unfinished_runs(instance: dg.DagsterInstance) -> list[dg.DagsterRun]:
    return list(instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.QUEUED, *IN_PROGRESS])))


def last_try(instance: dg.DagsterInstance, task: str) -> dg.DagsterRun | None:
    """The latest run of a task; None if there is none, or if it was stopped from outside and may be tried again."""
    runs = instance.get_runs(dg.RunsFilter(tags={TASK_TAG: task}))
    return runs[0] if runs and (STOPPED_TAG not in runs[0].tags or len(runs) >= MAX_TRIES) else None


def cancel(context: dg.AssetExecutionContext | dg.OpExecutionContext, refusal: str = "") -> NoReturn:
    """Ends a step's run as canceled. If it failed, every asset and check that it had yet to reach would turn red."""
    begin_cancel(context.instance, context.run.run_id, refusal)
    raise dg.DagsterExecutionInterruptedError(refusal)


def begin_cancel(instance: dg.DagsterInstance, run_id: str, refusal: str = "") -> None:
    """From now on the run starts no stage, and whatever error ends it, it is canceled."""
    run = instance.get_run_by_id(run_id)
    if run and run.status == dg.DagsterRunStatus.STARTED:
        instance.add_run_tags(run_id, {} if refusal else {STOPPED_TAG: "true"})
        instance.report_run_canceling(run, refusal or STOPPED)


def end_as_stopped(instance: dg.DagsterInstance, run_id: str) -> None:
    run = instance.get_run_by_id(run_id)
    if run and run.status not in (dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.CANCELED):
        instance.add_run_tags(run_id, {STOPPED_TAG: "true"})
        instance.report_run_canceled(run, STOPPED)


def end_killed_runs(instance: dg.DagsterInstance, *, on_purpose: bool = False) -> list[str]:
    """Ends the runs whose process is gone, and returns their ids. `on_purpose`: the caller has just stopped them."""
    # Under `dagster dev` the instance may hold other projects' runs, which leave no marks.
    is_ours = Home(Path(instance.root_directory).parent).exists()
    with run_marks(instance).inspected() as (alive, killed):
        ended = []
        for record in instance.get_run_records(dg.RunsFilter(statuses=IN_PROGRESS)):
            run = record.dagster_run
            if run.run_id in killed or (is_ours and run.run_id not in alive and _has_fallen_silent(instance, record)):
                instance.add_run_tags(run.run_id, {STOPPED_TAG: "true"})
                if on_purpose or run.status == dg.DagsterRunStatus.CANCELING:
                    instance.report_run_canceled(run, STOPPED)
                else:
                    instance.report_run_failed(run, KILLED)
                ended.append(run.run_id)
    return ended


def _has_fallen_silent(instance: dg.DagsterInstance, record: dg.RunRecord) -> bool:
    events = instance.get_records_for_run(record.dagster_run.run_id, limit=1, ascending=False).records
    latest = max([record.create_timestamp.timestamp(), *(event.timestamp for event in events)])
    return time.time() - latest > START_SECONDS
