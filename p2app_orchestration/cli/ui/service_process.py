"""One of the UI's processes: `python -m p2app_orchestration.cli.ui.service_process MODULE SOCKET ARGUMENTS...`.

It runs the command line of that Dagster module. Unlike under `dagster dev`, the processes start side by side,
backfills start at once, and none outlives `p2app ui`, even if that is killed.
"""

import os
import signal
import sys
import threading
import time
from importlib import import_module
from pathlib import Path

CODE_SERVER, WEBSERVER, DAEMON = "dagster._cli", "dagster_webserver.cli", "dagster._daemon.cli"
# Dagster has no setting for its 30 s, which a backfill waits before each of its up to five phases.
BACKFILL_POLL_SECONDS = 2


def _die_with_parent() -> None:
    # Not through sys.stdin, whose lock would block this process's exit.
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


def _main() -> None:
    name, socket = sys.argv.pop(1), Path(sys.argv.pop(1))
    threading.Thread(target=_die_with_parent, daemon=True).start()
    module = import_module(name)
    if name == DAEMON:
        vars(import_module("dagster._daemon.controller"))["DEFAULT_DAEMON_INTERVAL_SECONDS"] = BACKFILL_POLL_SECONDS
    while name != CODE_SERVER and not socket.exists():
        time.sleep(0.1)
    module.main()


if __name__ == "__main__":
    _main()
