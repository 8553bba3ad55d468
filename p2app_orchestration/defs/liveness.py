"""Ends killed runs. Dagster would show them as in progress for ever, and count them against its queue."""

import time
from pathlib import Path

import dagster as dg

from p2app_orchestration.storage.home import Home
from p2app_orchestration.storage.work_in_progress import Marks

IN_PROGRESS = [
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]
# A run with no mark after this long was killed before its first step.
START_SECONDS = 180
KILLED = "The process of this run was killed. Its finished stages are stored, and the next run goes on from them."


def run_marks(instance: dg.DagsterInstance) -> Marks:
    """The process that leads a run holds one under the run's id."""
    return Marks(Path(instance.root_directory) / "alive" / "runs")


def fail_killed_runs(instance: dg.DagsterInstance) -> list[str]:
    """Ends the runs whose process is gone, and returns their ids."""
    # Under `dagster dev` the instance may hold other projects' runs, which leave no marks.
    is_ours = Home(Path(instance.root_directory).parent).exists()
    with run_marks(instance).inspected() as (alive, killed):
        ended = []
        for record in instance.get_run_records(dg.RunsFilter(statuses=IN_PROGRESS)):
            run = record.dagster_run
            if run.run_id in killed or (is_ours and run.run_id not in alive and _has_fallen_silent(instance, record)):
                instance.report_run_failed(run, KILLED)
                ended.append(run.run_id)
    return ended


def _has_fallen_silent(instance: dg.DagsterInstance, record: dg.RunRecord) -> bool:
    events = instance.get_records_for_run(record.dagster_run.run_id, limit=1, ascending=False).records
    latest = max([record.create_timestamp.timestamp(), *(event.timestamp for event in events)])
    return time.time() - latest > START_SECONDS
