"""Starts and stops Dagster's code server, webserver and daemon on a home's instance."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click
from filelock import Timeout

from p2app_orchestration.cli.ui import service_process
from p2app_orchestration.defs.assets.sources import register_cutoffs
from p2app_orchestration.defs.cluster.executor import is_cluster, require_cluster, require_shared_storage
from p2app_orchestration.defs.instance import open_instance
from p2app_orchestration.defs.liveness import fail_killed_runs
from p2app_orchestration.defs.stages import Plan
from p2app_orchestration.project import Project
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.storage.results import published_years, read_provenance

# The UI has no login, so it never listens on another address.
HOST = "127.0.0.1"
STOP_SECONDS = 3
LOCATION = "p2app"


def require_free_port(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise InputError(f"Cannot serve on port {port}: {cause}. Choose another with --port.") from error


def serve(project: Project, port: int, config: Path | None) -> None:
    """Returns when this process is told to stop, and leaves no other process behind."""
    if is_cluster():
        require_cluster()
    with _only_ui_of(project), open_instance(project.home) as instance:
        if is_cluster():
            require_shared_storage(instance)
        click.echo(f"Reading {project.extract}{' (simulated data)' if project.provenance.is_simulated else ''}")
        log = project.home.dagster / "ui.log"
        with suppress(KeyboardInterrupt), _services(project, port, config, log) as services:
            years = register_cutoffs(instance, Plan(project))
            click.echo(f"Cutoffs: {years[0]} to {years[-1]}" if years else "No cutoff has enough training pairs.")
            _warn_of_other_results(project)
            while not _is_listening(port):
                _require_running(services, log)
                time.sleep(0.1)
            click.echo(
                f"The UI is at http://{HOST}:{port}/locations/{LOCATION}/jobs/run_cutoff\n"
                f"Press Materialize all and choose a partition: {project.latest.year} is the latest cutoff.\n"
                f"Results go to {project.home.results}, and the log to {log}. Ctrl-C stops the UI and its runs."
            )
            while True:
                _require_running(services, log)
                time.sleep(1)
        fail_killed_runs(instance)


def _require_running(services: list[subprocess.Popen], log: Path) -> None:
    if any(service.poll() is not None for service in services):
        raise InputError(f"Dagster stopped by itself. The cause is at the end of {log}.")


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
def _services(project: Project, port: int, config: Path | None, log: Path) -> Iterator[list[subprocess.Popen]]:
    environment = os.environ | {
        "DAGSTER_HOME": str(project.home.dagster),
        # Also when the user's own dagster.yaml leaves it on.
        "DAGSTER_DISABLE_TELEMETRY": "1",
        "P2APP_EXTRACT": str(project.extract),
        "P2APP_HOME": str(project.home.root),
        "P2APP_CONFIG": str(config.resolve()) if config else "",
    }
    services: list[subprocess.Popen] = []
    _on_stop_signals(signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="p2app-") as private, log.open("wb") as output:
        try:
            for arguments in _service_arguments(Path(private), port):
                service = subprocess.Popen(
                    [sys.executable, "-m", service_process.__name__, *arguments, "--log-level=warning"],
                    cwd=project.home.dagster,
                    env=environment,
                    stdin=subprocess.PIPE,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
                services.append(service)
            yield services
        finally:
            _on_stop_signals(signal.SIG_IGN)
            _stop(services)


def _service_arguments(private: Path, port: int) -> list[list[str]]:
    code, workspace = str(private / "code"), private / "workspace.yaml"
    workspace.write_text(json.dumps({"load_from": [{"grpc_server": {"socket": code, "location_name": LOCATION}}]}))
    location = ["--module-name=p2app_orchestration.definitions", f"--location-name={LOCATION}"]
    return [
        [service_process.CODE_SERVER, code, "code-server", "start", f"--socket={code}", *location],
        [service_process.WEBSERVER, code, f"--workspace={workspace}", f"--host={HOST}", f"--port={port}"],
        [service_process.DAEMON, code, "run", f"--workspace={workspace}"],
    ]


def _on_stop_signals(handler: "signal._HANDLER") -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, handler)


def _stop(services: list[subprocess.Popen]) -> None:
    """Each with its process group, so runs too, which Dagster would leave going. They keep their finished stages."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        for service in services:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(service.pid, number)
        deadline = time.monotonic() + STOP_SECONDS
        while any(service.poll() is None for service in services) and time.monotonic() < deadline:
            time.sleep(0.1)


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
