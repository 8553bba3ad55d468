"""What the schedules and sensors share: how a run is asked for, and found again."""

import dagster as dg

from p2app_orchestration.defs.jobs import run_cutoff, run_forecast
from p2app_orchestration.defs.liveness import IN_PROGRESS, STOPPED_TAG
from p2app_orchestration.defs.partitions import refusal_of
from p2app_orchestration.defs.resources import run_config_for
from p2app_orchestration.defs.stages import Plan
from p2app_orchestration.project import Project
from p2app_orchestration.storage.results import has_only_forecast

# A run key is spent even by a run that was stopped, so runs are known by this tag.
TASK_TAG = "p2app/task"
# A run that is killed each time, as for lack of memory, is not tried for ever.
MAX_TRIES = 3


def unfinished_runs(instance: dg.DagsterInstance) -> list[dg.DagsterRun]:
    return list(instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.QUEUED, *IN_PROGRESS])))


def last_try(instance: dg.DagsterInstance, task: str) -> dg.DagsterRun | None:
    """The latest run of a task; None if there is none, or if it was stopped from outside and may be tried again."""
    runs = instance.get_runs(dg.RunsFilter(tags={TASK_TAG: task}))
    return runs[0] if runs and (STOPPED_TAG not in runs[0].tags or len(runs) >= MAX_TRIES) else None


def cutoff_request(project: Project, year: int, task: str = "", like: int = 0) -> dg.RunRequest:
    """Of the forecast alone if the result of the year `like` has no more, or if no more can be run."""
    is_read = Plan(project).entry("filtered_pairs").exists()
    only_forecast = has_only_forecast(project.home, like or year) or (is_read and refusal_of(Plan(project, year)))
    job, tags = run_forecast if only_forecast else run_cutoff, {TASK_TAG: task} if task else {}
    return dg.RunRequest(job_name=job.name, partition_key=str(year), run_config=run_config_for(project), tags=tags)
