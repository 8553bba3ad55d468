"""The schedules. Both start switched off, since they replace results and a backfill is a dozen full runs."""

import time
from collections.abc import Collection

import dagster as dg

from p2app_orchestration.defs.assets.sources import register_cutoffs
from p2app_orchestration.defs.automation.refresh import (
    QUIET_SECONDS,
    run_request,
    seconds_until_quiet,
    stale_years,
    unfinished_runs,
)
from p2app_orchestration.defs.jobs import run_cutoff_job
from p2app_orchestration.defs.stages import Plan
from p2app_orchestration.project import Project


@dg.schedule(job=run_cutoff_job, cron_schedule="0 5 * * *")
def refresh_live_cutoff(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
    """Runs the snapshot's year if its result is missing, or from another extract, code or settings."""
    return _requests(context.instance, live_only=True)


@dg.schedule(job=run_cutoff_job, cron_schedule="0 1 * * 6")
def backfill_cutoffs(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
    """Runs every cutoff whose result is missing, or from another extract, code or settings."""
    return _requests(context.instance, live_only=False)


SCHEDULES = [refresh_live_cutoff, backfill_cutoffs]


def _requests(instance: dg.DagsterInstance, *, live_only: bool) -> list[dg.RunRequest] | dg.SkipReason:
    project = Project.from_environment()
    # The next tick may be a week away, so a copy that has just ended is worth the wait.
    time.sleep(min(seconds_until_quiet(project.extract), QUIET_SECONDS))
    if seconds_until_quiet(project.extract):
        return dg.SkipReason("The extract's files are still changing.")
    project = Project.from_environment()
    years = [year for year in register_cutoffs(instance, Plan(project)) if year == project.latest.year or not live_only]
    if not years:
        return dg.SkipReason("The extract has too few training pairs for any cutoff.")
    under_way = _years_under_way(instance)
    requests = [run_request(project, year, str(year)) for year in stale_years(project, years) if year not in under_way]
    return requests or dg.SkipReason("The results are current, or being made.")


def _years_under_way(instance: dg.DagsterInstance) -> Collection[int]:
    runs = [run for run in unfinished_runs(instance) if run.job_name == run_cutoff_job.name]
    return {int(year) for run in runs if (year := run.tags.get("dagster/partition"))}
