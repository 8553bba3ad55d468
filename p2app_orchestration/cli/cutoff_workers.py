"""Materializes the same assets for several cutoffs: side by side if there are cores for it, else one after another."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager
from functools import partial
from multiprocessing.queues import SimpleQueue

import dagster as dg
from joblib import cpu_count

from p2app_orchestration.cli.interrupts import deferred_ctrl_c
from p2app_orchestration.cli.materialize import materialize
from p2app_orchestration.cli.progress import StepProgress
from p2app_orchestration.defs.instance import open_instance
from p2app_orchestration.project import Project
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.storage.process import collect_garbage_seldom

# A worker holds about 1.3 GB at the usual size.
MAX_WORKERS = 8

# A job, those of its assets to materialize, and a cutoff.
Task = tuple[str, list[dg.AssetKey], int]
# Gives for each task why it failed, or None.
RunAll = Callable[[Sequence[Task]], Iterator[str | None]]

_steps: SimpleQueue


@contextmanager
def cutoff_workers(project: Project, cutoff_count: int, progress: StepProgress) -> Iterator[RunAll]:
    worker_count = min(cutoff_count, cpu_count(), MAX_WORKERS)
    if worker_count <= 1:
        yield partial(map, partial(_run, project, progress.advance))
        return
    # A forked worker would inherit DuckDB's threads and locks in whatever state they are.
    context = multiprocessing.get_context("spawn")
    steps = context.SimpleQueue()
    threading.Thread(target=_relay, args=(steps, progress), daemon=True).start()
    with ProcessPoolExecutor(worker_count, context, _start_worker, (steps,)) as pool, _stopping_together(pool, project):
        yield partial(_submit, pool, project)


def _submit(pool: ProcessPoolExecutor, project: Project, tasks: Sequence[Task]) -> Iterator[str | None]:
    """Workers start here and inherit the blocked signal, so Ctrl-C reaches only this process, which stops them."""
    with deferred_ctrl_c(), ExitStack() as stack:
        if sys.platform != "win32":
            earlier = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, earlier)
        futures = [pool.submit(_run, project, _tell_parent, task) for task in tasks]
    return (future.result() for future in futures)


def _run(project: Project, on_step: Callable[[str, str], None], task: Task) -> str | None:
    job, keys, year = task
    try:
        materialize(project, job, keys, year, partial(on_step, str(year)))
    except (InputError, OSError) as error:
        return str(error)
    return None


@contextmanager
def _stopping_together(pool: ProcessPoolExecutor, project: Project) -> Iterator[None]:
    """After Ctrl-C, the pool would go on to the cutoffs that are waiting. Workers keep their finished stages."""
    try:
        yield
    except BrokenProcessPool as error:
        raise OSError("A cutoff's process was killed, perhaps for lack of memory. Run again to go on.") from error
    except BaseException:
        with deferred_ctrl_c():
            for worker in multiprocessing.active_children():
                worker.kill()
            pool.shutdown()
            with open_instance(project.home, after_stop=True):
                raise


def _tell_parent(label: str, step: str) -> None:
    _steps.put((label, step))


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
