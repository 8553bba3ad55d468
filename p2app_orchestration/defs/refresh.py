"""What the schedules and sensors share: whether the extract is whole, and which cutoffs to ask for."""

import time
from collections.abc import Iterable
from pathlib import Path

import dagster as dg

from p2app_orchestration.defs.liveness import IN_PROGRESS
from p2app_orchestration.defs.resources import run_config_for
from p2app_orchestration.sources.layout import extract_files
from p2app_orchestration.warehouse.results import is_current
from p2app_orchestration.workflows.project import Project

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


def run_request(project: Project, year: int, run_key: str | None = None) -> dg.RunRequest:
    return dg.RunRequest(run_key=run_key, partition_key=str(year), run_config=run_config_for(project))
