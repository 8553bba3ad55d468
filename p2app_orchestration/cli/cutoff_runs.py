"""What a run of several cutoffs materializes, and in which order."""

from collections.abc import Sequence

import dagster as dg

from p2app_orchestration.cli.cutoff_workers import Task, cutoff_workers
from p2app_orchestration.cli.materialize import keys_of, materialize
from p2app_orchestration.cli.progress import StepProgress
from p2app_orchestration.defs.automation.sensors import reading_request
from p2app_orchestration.defs.jobs import EVERYTHING, FORECAST, PUBLICATION, SOURCES, run_cutoff, run_forecast
from p2app_orchestration.defs.partitions import refusal_of
from p2app_orchestration.defs.stages import Plan
from p2app_orchestration.project import Project
from p2app_orchestration.storage.results import has_only_forecast


def read_sources(project: Project, progress: StepProgress) -> list[str]:
    """Materializes what all cutoffs share, and returns the extract's warnings."""
    # The extract's files are observed in one step.
    progress.expect("extract", len(keys_of(dg.AssetSelection.groups("sources"))) + 1)
    # So that the sensor does not read the same files again.
    tags = reading_request(project).tags
    materialize(project, "read_extract", None, None, lambda step: progress.advance("extract", step), tags=tags)
    progress.finish("extract")
    return Plan(project).stored("source_tables").notes()["figures"]["warnings"].splitlines()


def unworkable(project: Project, years: Sequence[int], *, only_forecast: bool = False) -> dict[int, str]:
    """Why each of these cutoffs that cannot be run cannot."""
    return {year: cause for year in years if (cause := refusal_of(project, year, only_forecast=only_forecast))}


def run_cutoffs(
    project: Project, years: Sequence[int], current: Sequence[int], progress: StepProgress, *, only_forecast: bool
) -> dict[int, str]:
    """Materializes `years` and returns why any failed. Reports come last, so that each has every backtest.

    The `current` cutoffs gain those backtests too, so their reports are drawn again.
    """
    scopes = dict.fromkeys(years, only_forecast)
    for year in current:
        if Plan(project, year, is_forecast := has_only_forecast(project.home, year)).can_publish():
            scopes[year] = is_forecast

    def task(year: int, part: dg.AssetSelection) -> Task:
        job, selection = (run_forecast, FORECAST) if scopes[year] else (run_cutoff, EVERYTHING)
        return job.name, keys_of(selection & part), year

    whole = EVERYTHING - SOURCES
    for year in scopes:
        progress.expect(str(year), len(task(year, whole if year in years else PUBLICATION)[1]))
    rounds = [(whole, set(years)), (PUBLICATION, scopes.keys() - years)]
    if len(years) > 1:
        rounds = [(whole - PUBLICATION, set(years)), (PUBLICATION, set(scopes))]
    failures: dict[int, str] = {}
    with cutoff_workers(project, len(years), progress) as run_all:
        for part, cutoffs in rounds:
            # The latest cutoffs are the largest, and starting with them keeps all workers busy to the end.
            pending = sorted(cutoffs - set(failures), reverse=True)
            for year, cause in zip(pending, run_all([task(year, part) for year in pending]), strict=True):
                if cause:
                    failures[year] = f"Cutoff {year} failed: {cause}"
                elif part is whole or part is PUBLICATION:
                    progress.finish(str(year))
    return failures
