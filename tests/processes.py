"""The p2app command as a process of its own, and the UI that it serves."""

import json
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

P2APP = [sys.executable, "-c", "from p2app_orchestration.cli.main import main; main()"]
JOB_PAGE = "/locations/p2app/jobs/run_cutoff"


@contextmanager
def serving(extract: Path, home: Path, **options: Any) -> Iterator[tuple[str, subprocess.Popen]]:
    """The address and process of a `p2app ui` that is ready. `options` go to Popen."""
    port = free_port()
    command = [*P2APP, "ui", str(extract), f"--home={home}", f"--port={port}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            if not any(line.startswith("The UI is at") for line in process.stdout):
                raise RuntimeError(f"p2app ui stopped with status {process.wait()}.")
            yield f"http://127.0.0.1:{port}", process
        finally:
            process.terminate()


def graphql(url: str, query: str, **variables: Any) -> dict[str, Any]:
    body = json.dumps({"query": query, "variables": variables}).encode()
    request = urllib.request.Request(f"{url}/graphql", body, {"Content-Type": "application/json"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=300) as response:
        return json.load(response)["data"]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition: Callable[[], Any], seconds: float = 600, pause: float = 0.2) -> Any:
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {condition.__qualname__}.")
        time.sleep(pause)
    return value
