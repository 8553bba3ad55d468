"""Runs several cutoffs side by side, showing their progress."""

import multiprocessing
import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from multiprocessing.queues import SimpleQueue

import dagster as dg
from joblib import cpu_count

from p2app_orchestration.cli.materialize import keys_of, materialize
from p2app_orchestration.cli.progress import StepProgress
from p2app_orchestration.cohort.workable import require_workable
from p2app_orchestration.defs.jobs import EVERYTHING, PUBLICATION, SOURCES
from p2app_orchestration.defs.stages import Plan
from p2app_orchestration.schema.errors import InputError, TooLittleDataError
from p2app_orchestration.warehouse.process import collect_garbage_seldom
from p2app_orchestration.workflows.project import Project

# A worker holds about a gigabyte at the usual size.
MAX_WORKERS = 8

_steps: SimpleQueue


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
    selections = dict.fromkeys(years, everything) | dict.fromkeys(current, publication)
    for year, keys in selections.items():
        progress.expect(str(year), len(keys))
    failures = _run_side_by_side(project, years, current, progress) if len(years) > 1 else {}
    for year, keys in selections.items():
        if len(years) <= 1:
            materialize(project, "run_cutoff", keys, year, partial(progress.advance, str(year)))
        if year not in failures:
            progress.finish(str(year))
    return failures


def _run_side_by_side(
    project: Project, years: Sequence[int], current: Sequence[int], progress: StepProgress
) -> dict[int, str]:
    # A forked worker would inherit DuckDB's threads and locks in whatever state they are.
    context = multiprocessing.get_context("spawn")
    steps = context.SimpleQueue()
    threading.Thread(target=_relay, args=(steps, progress), daemon=True).start()
    failures: dict[int, str] = {}
    pool = ProcessPoolExecutor(min(len(years), cpu_count(), MAX_WORKERS), context, _start_worker, (steps,))
    with pool, _stopping_together():
        for selection, cutoffs in ((EVERYTHING - SOURCES - PUBLICATION, years), (PUBLICATION, [*years, *current])):
            # The latest cutoffs are the largest, and starting with them keeps all workers busy to the end.
            pending = sorted(set(cutoffs) - set(failures), reverse=True)
            runs = {year: pool.submit(_run_in_worker, project, keys_of(selection), year) for year in pending}
            failures |= {
                year: f"Cutoff {year} failed: {cause}" for year, run in runs.items() if (cause := run.result())
            }
    return failures


@contextmanager
def _stopping_together() -> Iterator[None]:
    """After Ctrl-C, the pool would go on to the cutoffs that are waiting. Workers keep their finished stages."""
    try:
        yield
    except BrokenProcessPool as error:
        raise OSError("A cutoff's process was killed, perhaps for lack of memory. Run again to go on.") from error
    except BaseException:
        for worker in multiprocessing.active_children():
            worker.kill()
        raise


def _relay(steps: SimpleQueue, progress: StepProgress) -> None:
    while True:
        progress.advance(*steps.get())


def _start_worker(steps: SimpleQueue) -> None:
    global _steps
    _steps = steps
    collect_garbage_seldom()
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_in_worker(project: Project, keys: list[dg.AssetKey], year: int) -> str | None:
    try:
        materialize(project, "run_cutoff", keys, year, lambda step: _steps.put((str(year), step)))
    except (InputError, OSError) as error:
        return str(error)
    return None
