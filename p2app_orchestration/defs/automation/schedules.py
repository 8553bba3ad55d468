"""The schedules. Both start switched off, since they replace results and a backfill is a dozen full runs."""

import time

import dagster as dg

from p2app_orchestration.defs.jobs import run_cutoff
from p2app_orchestration.defs.liveness import unfinished_runs
from p2app_orchestration.defs.partitions import add_years, refusal_of, years_of
from p2app_orchestration.defs.resources import run_config_for
from p2app_orchestration.defs.stages import Plan
from p2app_orchestration.project import Project
from p2app_orchestration.storage.results import is_current
from p2app_orchestration.tables.changing_files import seconds_until_quiet

_STALE = "is missing, or from another extract, code or settings."


@dg.schedule(job=run_cutoff, cron_schedule="0 5 * * *", description=f"Runs the live cutoff if its result {_STALE}")
def refresh_live_cutoff(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
    return _requests(context.instance, live_only=True)


@dg.schedule(job=run_cutoff, cron_schedule="0 1 * * 6", description=f"Runs every cutoff whose result {_STALE}")
def backfill_cutoffs(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
    return _requests(context.instance, live_only=False)


SCHEDULES = [refresh_live_cutoff, backfill_cutoffs]


def _requests(instance: dg.DagsterInstance, *, live_only: bool) -> list[dg.RunRequest] | dg.SkipReason:
    extract = Project.from_environment().extract
    # The next tick may be a week away, so a copy that has just ended is worth the wait.
    time.sleep(seconds_until_quiet(extract))
    if seconds_until_quiet(extract):
        return dg.SkipReason("The extract's files are still changing.")
    project = Project.from_environment()
    live, plan = project.latest.year, Plan(project)
    # Only a run reads the extract. Until one has, the years that were known before must do.
    if plan.entry("filtered_pairs").exists():
        years = [year for year in years_of(plan) if not refusal_of(Plan(project, year))]
    else:
        years = sorted({live, *(int(year) for year in instance.get_dynamic_partitions("cutoff") if year < str(live))})
    add_years(instance, project, years)
    runs = (run for run in unfinished_runs(instance) if run.job_name == run_cutoff.name)
    under_way = {run.tags.get("dagster/partition") for run in runs}
    wanted = [year for year in years if (year == live or not live_only) and str(year) not in under_way]
    # The latest first, since it matters most.
    stale = [str(year) for year in reversed(wanted) if not is_current(project.home, year, project.inputs)]
    requests = [dg.RunRequest(year, run_config_for(project), partition_key=year) for year in stale]
    return requests or dg.SkipReason("The results that can be made are current, or being made.")
