"""What the schedules and sensors share: whether the extract is whole, and which cutoffs to ask for."""

import filecmp
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import dagster as dg
from dagster._core.execution.backfill import BulkActionStatus

from p2app_orchestration.cohort.workable import workable_years
from p2app_orchestration.defs.liveness import IN_PROGRESS
from p2app_orchestration.defs.resources import run_config_for
from p2app_orchestration.defs.stages import Plan
from p2app_orchestration.project import Project
from p2app_orchestration.schema.cutoff import BACKTEST_YEARS_BACK
from p2app_orchestration.schema.settings.run import validate_settings
from p2app_orchestration.storage.results import is_current, published_years, read_provenance
from p2app_orchestration.tables.layout import extract_files

# Files that have been left alone for this long are taken to be fully copied.
QUIET_SECONDS = 30


def seconds_until_quiet(extract: Path) -> float:
    # A copy can keep a file's modification time, but not the time of its last change of any kind.
    changed = max((path.stat().st_ctime for path in extract_files(extract)), default=0)
    return max(0.0, changed + QUIET_SECONDS - time.time())


def unfinished_runs(instance: dg.DagsterInstance) -> list[dg.DagsterRun]:
    return list(instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.QUEUED, *IN_PROGRESS])))


def stale_years(project: Project, years: Iterable[int]) -> list[int]:
    """Those with no result from this extract, code and settings; the latest first, since it matters most."""
    return sorted((year for year in years if not is_current(project.home, year, project.inputs)), reverse=True)


def is_busy(instance: dg.DagsterInstance) -> bool:
    """A backfill counts too, since it has no run between its phases."""
    return bool(unfinished_runs(instance) or instance.get_backfills(status=BulkActionStatus.REQUESTED, limit=1))


def current_results(default: Project) -> Iterator[tuple[Plan, int]]:
    """The results from this extract and code, each with its own settings, which may have come from the launchpad."""
    for year in published_years(default.home):
        result = default.home.results / str(year)
        made = read_provenance(result)
        if made.get("code") == default.provenance.code:
            project = replace(default, settings=validate_settings(made["settings"], origin=str(result)))
            if is_current(project.home, year, project.inputs):
                yield Plan(project, year), year


def missing_backtest_year(plan: Plan) -> int | None:
    """The default backtest, if this is the live cutoff and no other has been scored."""
    project, live = plan.project, plan.project.latest.year
    if plan.year != live:
        return None
    years = workable_years(plan.stored("filtered_pairs").tables()["training_counts"], project.latest)
    has_one = any(Plan(project, year).entry("metrics").exists() for year in years if year != live)
    return None if has_one or live - BACKTEST_YEARS_BACK not in years else live - BACKTEST_YEARS_BACK


def has_every_backtest(plan: Plan) -> bool:
    """Whether the published report is the one that the cutoffs scored so far would give."""
    # Without its own stored stages, a result could only be made anew, which nobody asked for.
    if not plan.entry("metrics").exists():
        return True
    report, published = plan.entry("report"), plan.project.home.results / str(plan.year) / "report.html"
    return report.exists() and filecmp.cmp(report.folder / published.name, published, shallow=False)


def run_request(project: Project, year: int, run_key: str | None = None, job: str | None = None) -> dg.RunRequest:
    return dg.RunRequest(run_key=run_key, job_name=job, partition_key=str(year), run_config=run_config_for(project))
