"""Starts and stops Dagster's webserver and daemon on a home's instance."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click
import psutil
from filelock import Timeout

from p2app_orchestration.defs.assets.sources import register_cutoffs
from p2app_orchestration.defs.cluster import executor
from p2app_orchestration.defs.instance import open_instance
from p2app_orchestration.defs.liveness import fail_killed_runs
from p2app_orchestration.defs.stages import Plan
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.warehouse.home import write_aside
from p2app_orchestration.warehouse.results import published_years, read_provenance
from p2app_orchestration.workflows.project import Project

# The UI has no login, so it never listens on another address.
HOST = "127.0.0.1"
STOP_SECONDS = 10
WORKSPACE_YAML = """\
load_from:
  - python_module:
      module_name: p2app_orchestration.definitions
      location_name: p2app
"""


def require_free_port(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise InputError(f"Cannot serve on port {port}: {cause}. Choose another with --port.") from error


def serve(project: Project, port: int, config: Path | None) -> None:
    """Returns when this process is told to stop, and leaves no other process behind."""
    # A missing cluster extra would otherwise show only as a code location that fails to load.
    executor()
    with _only_ui_of(project):
        click.echo(f"Reading {project.extract}{' (simulated data)' if project.provenance.is_simulated else ''}")
        with open_instance(project.home) as instance:
            fail_killed_runs(instance, launcher_was_down=True)
            years = register_cutoffs(instance, Plan(project))
        click.echo(f"Cutoffs: {years[0]} to {years[-1]}" if years else "No cutoff has enough training pairs.")
        _warn_of_other_results(project)
        log = project.home.dagster / "ui.log"
        with suppress(KeyboardInterrupt), _services(project, port, config, log) as services:
            while services.poll() is None and not _is_listening(port):
                time.sleep(0.2)
            if services.poll() is None:
                click.echo(f"The UI is at http://{HOST}:{port}/asset-groups and its log in {log}. Ctrl-C stops it.")
            if services.wait() >= 0:
                raise InputError(f"Dagster stopped by itself. The cause is at the end of {log}.")
        with open_instance(project.home) as instance:
            fail_killed_runs(instance, launcher_was_down=True)


@contextmanager
def _only_ui_of(project: Project) -> Iterator[None]:
    """Two daemons on one instance would each launch every scheduled run."""
    lock = project.home.lock("ui")
    try:
        lock.acquire(timeout=0)
    except Timeout as error:
        raise InputError(f"Another `p2app ui` is already serving {project.home.root}. Use it, or stop it.") from error
    try:
        yield
    finally:
        lock.release()


def _warn_of_other_results(project: Project) -> None:
    records = {year: read_provenance(project.home.results / str(year)) for year in published_years(project.home)}
    ours = (project.extract_hash, project.provenance.settings)
    others = [str(year) for year, made in records.items() if (made.get("extract_hash"), made.get("settings")) != ours]
    if others:
        click.echo(
            f"Warning: the results for {', '.join(others)} are from another extract or other settings. "
            "Running those cutoffs here replaces them; the earlier ones are kept for `p2app diff`.",
            err=True,
        )


@contextmanager
def _services(project: Project, port: int, config: Path | None, log: Path) -> Iterator[subprocess.Popen]:
    home = project.home
    write_aside(home.dagster / "workspace.yaml", WORKSPACE_YAML.encode())
    environment = os.environ | {
        "DAGSTER_HOME": str(home.dagster),
        # Also when the user's own dagster.yaml leaves it on.
        "DAGSTER_DISABLE_TELEMETRY": "1",
        "P2APP_EXTRACT": str(project.extract),
        "P2APP_HOME": str(home.root),
        "P2APP_CONFIG": str(config.resolve()) if config else "",
    }
    command = [sys.executable, "-m", "dagster", "dev", "--workspace=workspace.yaml", f"--host={HOST}", f"--port={port}"]
    _on_stop_signals(signal.default_int_handler)
    with log.open("wb") as output:
        services = subprocess.Popen(
            command, cwd=home.dagster, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
    try:
        yield services
    finally:
        _on_stop_signals(signal.SIG_IGN)
        _stop_descendants()


def _on_stop_signals(handler: "signal._HANDLER") -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), handler)


def _stop_descendants() -> None:
    """Runs too, which Dagster would leave going. They keep their finished stages."""
    processes = psutil.Process().children(recursive=True)
    for stop in (psutil.Process.terminate, psutil.Process.kill):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                stop(process)
        _, processes = psutil.wait_procs(processes, timeout=STOP_SECONDS)


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
