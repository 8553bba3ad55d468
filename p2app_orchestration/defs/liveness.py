"""Tells killed runs from live ones. Dagster would show both as in progress, and count both against its queue.

A process that executes steps holds a lock and leaves a mark beside it, which it removes when it is done. The system
releases the lock of a process that dies, so a mark whose lock is free was left by a kill.
"""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
from filelock import FileLock, Timeout

from p2app_orchestration.defs.cluster import current_task_id, fail_task, is_cluster

IN_PROGRESS = [
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]
# A run with no mark after this long was killed before its first step.
START_SECONDS = 180
KILLED = "The process of this run was killed. Its finished stages are stored, and the next run goes on from them."


@contextmanager
def marked_alive(instance: dg.DagsterInstance, run_id: str) -> Iterator[None]:
    mark = _folder(instance) / f"{run_id}.{uuid.uuid4().hex}.mark"
    mark.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(mark.with_suffix(".lock")):
            try:
                mark.write_text(current_task_id(), encoding="utf-8")
                yield
            finally:
                mark.unlink(missing_ok=True)
    finally:
        _remove(mark)


def fail_killed_runs(instance: dg.DagsterInstance, *, launcher_was_down: bool = False) -> list[str]:
    """Ends the runs whose process is gone, and returns their ids.

    On a cluster, a run has no mark while its steps wait for a worker. It counts as alive unless `launcher_was_down`.
    """
    _folder(instance).mkdir(parents=True, exist_ok=True)
    with FileLock(_folder(instance) / "inspection.lock"):
        marks = list(_folder(instance).glob("*.mark"))
        abandoned = [mark for mark in marks if _is_abandoned(mark)]
        killed = []
        for record in instance.get_run_records(dg.RunsFilter(statuses=IN_PROGRESS)):
            run = record.dagster_run
            own = [mark for mark in marks if mark.name.startswith(run.run_id)]
            task_ids = [mark.read_text(encoding="utf-8") for mark in own if mark in abandoned]
            is_waiting = is_cluster() and run.status == dg.DagsterRunStatus.STARTED and not launcher_was_down
            if any(task_ids) and is_waiting:
                for task_id in task_ids:
                    fail_task(task_id, "The worker that had this step was killed.")
            elif task_ids or not (own or is_waiting or _was_active_lately(instance, record)):
                instance.report_run_failed(run, KILLED)
            else:
                continue
            killed.append(run.run_id)
        for mark in abandoned:
            _remove(mark)
    return killed


def _was_active_lately(instance: dg.DagsterInstance, record: dg.RunRecord) -> bool:
    events = instance.get_records_for_run(record.dagster_run.run_id, limit=1, ascending=False).records
    latest = max([record.create_timestamp.timestamp(), *(event.timestamp for event in events)])
    return time.time() - latest < START_SECONDS


def _is_abandoned(mark: Path) -> bool:
    try:
        with FileLock(mark.with_suffix(".lock"), timeout=0):
            return mark.exists()
    except Timeout:
        return False


def _remove(mark: Path) -> None:
    mark.unlink(missing_ok=True)
    mark.with_suffix(".lock").unlink(missing_ok=True)


def _folder(instance: dg.DagsterInstance) -> Path:
    return Path(instance.root_directory) / "alive"
