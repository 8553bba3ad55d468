"""Looks at homes, and at the processes that work on them."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager, suppress

import psutil


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def predictions_in(result):
    return {name: (result / name).read_bytes() for name in ("submission.csv", "holdout.csv", "forecast.csv")}


def edit_provenance(result, **changes):
    path = result / "provenance.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def forget(home, year, *stages):
    """Removes a cutoff's stored stages, so that the next run must compute them."""
    for stage in stages:
        folders = list((home / "store" / stage).glob(f"{year}-*"))
        assert folders, stage
        for folder in folders:
            shutil.rmtree(folder)


@contextmanager
def started(command, **options):
    """A process that is killed at the end with all that it started."""
    with subprocess.Popen([str(part) for part in command], start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            kill(process)


def kill(process):
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def still_running(processes):
    running = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                running.append(process)
    return running
