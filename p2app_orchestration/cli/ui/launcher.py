"""Runs `dagster dev` on a home's instance."""

import json
import os
import signal
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import TemporaryDirectory

import click
from filelock import Timeout

from p2app_orchestration.cli.cutoff_runs import read_sources
from p2app_orchestration.cli.progress import step_progress
from p2app_orchestration.defs.cluster.executor import require_shared_storage
from p2app_orchestration.defs.instance import open_instance
from p2app_orchestration.project import Project
from p2app_orchestration.schema.errors import InputError

# The UI has no login, so it never listens on another address.
HOST = "127.0.0.1"
LOCATION = {"python_module": {"module_name": "p2app_orchestration.definitions", "location_name": "p2app"}}
# Dagster would leave its runs going. This kills its process group when our end of the pipe closes, even by a kill.
TETHER = 'exec 3<&0; (read _ <&3; kill -KILL 0) & exec "$@"'


def require_free_port(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise InputError(f"Cannot serve on port {port}: {cause}. Choose another with --port.") from error


def serve(project: Project, port: int, config: Path | None) -> None:
    """Returns when this process is told to stop, and leaves no other process behind."""
    home, log = project.home, project.home.dagster / "ui.log"
    with ExitStack() as stack:
        try:
            # Two daemons on one instance would each launch every scheduled run.
            stack.enter_context(home.lock("ui").acquire(timeout=0))
        except Timeout as error:
            raise InputError(f"Another `p2app ui` is already serving {home.root}. Use it, or stop it.") from error
        with open_instance(home, is_ui_down=True) as instance:
            require_shared_storage(instance)
        with suppress(KeyboardInterrupt), _dagster_dev(project, port, config, log) as dagster:
            _read(project)
            while dagster.poll() is None and not _is_listening(port):
                time.sleep(0.1)
            if dagster.poll() is None:
                click.echo(
                    f"The UI is at http://{HOST}:{port}/locations/p2app/jobs/run_cutoff\n"
                    "Press Materialize all and choose a partition: the last year is the live forecast.\n"
                    f"Results go to {home.results}, and the log to {log}. Ctrl-C stops the UI and its runs."
                )
            dagster.wait()
            raise InputError(f"Dagster stopped by itself. The cause is at the end of {log}.")
        # The runs' locks are released only as their processes die.
        time.sleep(0.5)
        stack.enter_context(open_instance(home, after_stop=True, is_ui_down=True))


def _read(project: Project) -> None:
    """So that the years are there from the start, and the stale ones marked. The UI opens on a faulty extract too."""
    try:
        click.echo(f"Reading {project.extract}{' (simulated data)' if project.provenance.is_simulated else ''}")
        with step_progress() as progress:
            read_sources(project, progress)
    except InputError as error:
        click.echo(f"The extract cannot be read. Until it is mended, the UI shows why.\n{error}", err=True)


@contextmanager
def _dagster_dev(project: Project, port: int, config: Path | None, log: Path) -> Iterator[Popen]:
    environment = os.environ | {
        "DAGSTER_HOME": str(project.home.dagster),
        # Also when the user's own dagster.yaml leaves it on.
        "DAGSTER_DISABLE_TELEMETRY": "1",
        "P2APP_EXTRACT": str(project.extract),
        "P2APP_HOME": str(project.home.root),
        "P2APP_CONFIG": str(config.resolve()) if config else "",
    }
    (log.parent / "workspace.yaml").write_text(json.dumps({"load_from": [LOCATION]}), encoding="utf-8")
    command = [sys.executable, "-m", "dagster", "dev", f"--host={HOST}", f"--port={port}", "--log-level=warning"]
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with TemporaryDirectory() as sockets, log.open("wb") as output:
        start = partial(Popen, cwd=log.parent, env=environment | {"TMPDIR": sockets}, start_new_session=True)
        with start(["sh", "-c", TETHER, "sh", *command], stdin=PIPE, stdout=output, stderr=output) as dagster:
            yield dagster


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
