"""What a run of several cutoffs materializes, and in which order."""

from collections.abc import Sequence

from p2app_orchestration.cli.cutoff_workers import cutoff_workers
from p2app_orchestration.cli.materialize import keys_of, materialize
from p2app_orchestration.cli.progress import StepProgress
from p2app_orchestration.cohort.workable import require_workable
from p2app_orchestration.defs.jobs import EVERYTHING, PUBLICATION, SOURCES
from p2app_orchestration.defs.stages import Plan
from p2app_orchestration.project import Project
from p2app_orchestration.schema.errors import TooLittleDataError


def read_sources(project: Project, progress: StepProgress) -> list[str]:
    """Materializes what all cutoffs share, and returns the extract's warnings."""
    progress.expect("extract", len(keys_of(SOURCES)))
    materialize(project, "read_extract", None, None, lambda step: progress.advance("extract", step))
    progress.finish("extract")
    return Plan(project).stored("source_tables").notes()["figures"]["warnings"].splitlines()


def unworkable(project: Project, years: Sequence[int]) -> dict[int, str]:
    """Why each of these cutoffs that cannot be run cannot."""
    counts = Plan(project).stored("filtered_pairs").tables()["training_counts"]
    causes = {}
    for year in years:
        try:
            require_workable(year, counts, project.latest)
        except TooLittleDataError as error:
            causes[year] = str(error)
    return causes


def run_cutoffs(
    project: Project, years: Sequence[int], current: Sequence[int], progress: StepProgress
) -> dict[int, str]:
    """Materializes `years` and returns why any failed. Reports come last, so that each has every backtest.

    The `current` cutoffs gain those backtests too, so their reports are drawn again.
    """
    everything, publication = keys_of(EVERYTHING - SOURCES), keys_of(PUBLICATION)
    # Without its stored stages, a result could only be made anew, which nobody asked for.
    current = [year for year in current if Plan(project, year).entry("metrics").exists()]
    for year in [*years, *current]:
        progress.expect(str(year), len(everything if year in years else publication))
    rounds = [(everything, years), (publication, current)]
    if len(years) > 1:
        rounds = [(keys_of(EVERYTHING - SOURCES - PUBLICATION), years), (publication, [*years, *current])]
    failures: dict[int, str] = {}
    with cutoff_workers(project, len(years), progress) as run_all:
        for keys, cutoffs in rounds:
            # The latest cutoffs are the largest, and starting with them keeps all workers busy to the end.
            pending = sorted(set(cutoffs) - set(failures), reverse=True)
            for year, cause in zip(pending, run_all(keys, pending), strict=True):
                if cause:
                    failures[year] = f"Cutoff {year} failed: {cause}"
                elif keys in (everything, publication):
                    progress.finish(str(year))
    return failures
