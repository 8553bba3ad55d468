"""The schedules. All start switched off, since they replace results or use the network."""

import time
from collections.abc import Sequence

import dagster as dg

from p2app_orchestration.defs.assets.download import NO_DOWNLOAD
from p2app_orchestration.defs.automation.sensors import unfinished_runs
from p2app_orchestration.defs.jobs import download_and_import, run_cutoff
from p2app_orchestration.defs.partitions import add_years, refusal_of
from p2app_orchestration.defs.resources import run_config_for
from p2app_orchestration.importers.download.folder import DownloadFolder
from p2app_orchestration.project import Project
from p2app_orchestration.storage.results import is_current
from p2app_orchestration.tables.changing_files import seconds_until_quiet

_STALE = "is missing, or from another extract, code or settings."


@dg.schedule(job=run_cutoff, cron_schedule="0 5 * * *", description=f"Runs the live cutoff if its result {_STALE}")
def refresh_live_cutoff(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
    return _refresh(context.instance, [])


@dg.schedule(job=run_cutoff, cron_schedule="0 1 * * 6", description=f"Runs every cutoff whose result {_STALE}")
def backfill_cutoffs(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
    return _refresh(context.instance, context.instance.get_dynamic_partitions("cutoff"))


# The registry is released on weekdays, so Saturday finds the whole week's.
@dg.schedule(
    job=download_and_import, cron_schedule="0 3 * * 6", description="Downloads and imports the week's changes."
)
def download_weekly() -> dg.RunRequest | dg.SkipReason:
    is_download = DownloadFolder.of_extract((project := Project.from_environment()).extract)
    return dg.RunRequest(run_config=run_config_for(project)) if is_download else dg.SkipReason(NO_DOWNLOAD)


def _refresh(instance: dg.DagsterInstance, others: Sequence[str]) -> list[dg.RunRequest] | dg.SkipReason:
    """Asks for the live cutoff and then these others, unless they are current, under way or refused."""
    extract = Project.from_environment().extract
    # The next tick may be a week away, so a copy that has just ended is worth the wait.
    time.sleep(seconds_until_quiet(extract))
    if seconds_until_quiet(extract):
        return dg.SkipReason("The extract's files are still changing.")
    project = Project.from_environment()
    live = project.latest.year
    add_years(instance, project, [live])
    under_way = {run.tags.get("dagster/partition") for run in unfinished_runs(instance, run_cutoff.name)}
    requests = [
        dg.RunRequest(str(year), run_config_for(project), partition_key=str(year))
        for year in range(live, 0, -1)
        if (year == live or str(year) in others) and str(year) not in under_way
        if not is_current(project.home, year, project.inputs) and not refusal_of(project, year)
    ]
    return requests or dg.SkipReason("The results that can be made are current, or being made.")
