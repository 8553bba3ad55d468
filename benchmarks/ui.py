"""Times Dagster's UI as `p2app ui` serves it: starting, loading the asset graph, and a backfill.

python -m benchmarks.ui EXTRACT HOME [CUTOFF...]
"""

import json
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

P2APP = [sys.executable, "-c", "from p2app_orchestration.cli.main import main; main()"]
JOB_PAGE = "/locations/p2app/jobs/run_cutoff"
LAUNCH_BACKFILL = """
mutation ($cutoffs: [String!]) {
  launchPartitionBackfill(backfillParams: {
    partitionNames: $cutoffs
    selector: {
      partitionSetName: "run_cutoff_partition_set"
      repositorySelector: {repositoryLocationName: "p2app", repositoryName: "__repository__"}
    }
  }) { ... on LaunchBackfillSuccess { backfillId } ... on PythonError { message } }
}"""
BACKFILL_STATUS = (
    "query ($id: String!) { partitionBackfillOrError(backfillId: $id) { ... on PartitionBackfill { status } } }"
)


@dataclass
class Cost:
    """Of all the processes that this one started. Memory is the sum of their resident sets, sampled."""

    wall_seconds: float = 0.0
    cpu_seconds: float = 0.0
    peak_bytes: int = 0


def time_loading(extract: Path, home: Path) -> dict[str, Cost]:
    """`start`: until the server answers. `page`: from then until a new browser shows the job's asset graph."""
    from tests.browser import browser_page

    with measured() as (start, stop_clock), serving(extract, home) as (url, _):
        stop_clock()
        with browser_page() as (page, _), measured() as (loading, _):
            page.goto(url + JOB_PAGE)
            page.get_by_text("sources", exact=True).first.wait_for(timeout=300_000)
    return {"start": start, "page": loading}


def time_backfill(extract: Path, home: Path, cutoffs: Iterable[int]) -> Cost:
    """From launching a backfill of the job `run_cutoff` until the UI shows it as finished.

    The sensor then publishes the earlier reports again, with the later backtests. That is not counted.
    """
    with serving(extract, home) as (url, _), measured() as (cost, _):
        launched = graphql(url, LAUNCH_BACKFILL, cutoffs=[str(year) for year in cutoffs])["launchPartitionBackfill"]
        if "backfillId" not in launched:
            raise RuntimeError(f"The backfill was refused: {launched}")

        def outcome() -> str | None:
            status = graphql(url, BACKFILL_STATUS, id=launched["backfillId"])["partitionBackfillOrError"]["status"]
            return None if status == "REQUESTED" else status

        if (status := wait_for(outcome, seconds=4 * 3600, pause=1)) != "COMPLETED_SUCCESS":
            raise RuntimeError(f"The backfill ended as {status}. See {home}/dagster/ui.log.")
    return cost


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


@contextmanager
def measured() -> Iterator[tuple[Cost, Callable[[], None]]]:
    """The block's cost, filled in when it ends or when the function given with it is called."""
    cost, ended, wall, cpu = Cost(), threading.Event(), time.monotonic(), _usage()[0]

    def sample() -> None:
        while not ended.wait(0.25):
            cost.peak_bytes = max(cost.peak_bytes, _usage()[1])

    def stop() -> None:
        if not ended.is_set():
            ended.set()
            used, memory = _usage()
            cost.wall_seconds, cost.cpu_seconds = time.monotonic() - wall, used - cpu
            cost.peak_bytes = max(cost.peak_bytes, memory)

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield cost, stop
    finally:
        stop()


def _usage() -> tuple[float, int]:
    """A process that has ended counts in its parent's CPU time."""
    own = psutil.Process()
    cpu, memory = sum(own.cpu_times()[2:4]), 0
    for process in own.children(recursive=True):
        with suppress(psutil.Error):
            cpu += sum(process.cpu_times()[:4])
            memory += process.memory_info().rss
    return cpu, memory


if __name__ == "__main__":
    extract_folder, home_folder, *years = sys.argv[1:]
    print(time_loading(Path(extract_folder), Path(home_folder)))
    if years:
        print(time_backfill(Path(extract_folder), Path(home_folder), map(int, years)))
