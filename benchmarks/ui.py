"""Times Dagster's UI as `p2app ui` serves it: starting, loading the asset graph, and a backfill."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.commands import Cost
from tests.browser import browser_page
from tests.processes import JOB_PAGE, graphql, serving, wait_for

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


def time_loading(extract: Path, home: Path) -> dict[str, Cost]:
    """`start`: until the server answers. `page`: from then until a new browser shows the job's asset graph."""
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
def measured() -> Iterator[tuple[Cost, Callable[[], None]]]:
    """The cost of all child processes, filled in when the block ends or when the function given with it is called."""
    cost, ended, wall, cpu = Cost(0, 0, 0), threading.Event(), time.monotonic(), _usage()[0]

    def sample() -> None:
        while not ended.wait(0.25):
            cost.peak_gigabytes = max(cost.peak_gigabytes, _usage()[1])

    def stop() -> None:
        if not ended.is_set():
            ended.set()
            used, memory = _usage()
            cost.wall_seconds, cost.cpu_seconds = time.monotonic() - wall, used - cpu
            cost.peak_gigabytes = max(cost.peak_gigabytes, memory)

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield cost, stop
    finally:
        stop()


def _usage() -> tuple[float, float]:
    """CPU seconds and gigabytes. A process that has ended counts in its parent's CPU time."""
    own = psutil.Process()
    cpu, memory = sum(own.cpu_times()[2:4]), 0
    for process in own.children(recursive=True):
        with suppress(psutil.Error):
            cpu += sum(process.cpu_times()[:4])
            memory += process.memory_info().rss
    return cpu, memory / 1e9
