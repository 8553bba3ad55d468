"""Times report.html at the size of the whole registry: building it, opening it, and using it in Chromium.

python -m benchmarks.report              # made-up inputs: 100,000 open pairs and 300,000 trials
python -m benchmarks.report report.html  # a report of your own
"""

import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path

from p2app_orchestration.pages.report.build import report_files
from tests.browser import browser_page
from tests.pages.made_up import made_up_inputs

PAIR_COUNT = 100_000
# Each does what a reader's click or key does. Its time runs until the page is laid out again.
ACTIONS = {
    "Opening a filter's menu": "document.querySelector('#filter-owner summary').click()",
    "Changing a filter": "document.querySelectorAll('#filter-owner [type=checkbox]')[turn].click()",
    "Clearing the filters": "document.querySelector('#chosen .plain')?.click()",
    "Searching": "search.value = ['lung', 'breast of', 'ba', 'type 2', 'inc'][turn]; search.oninput({target: search})",
    "Clearing the search": "search.value = ''; search.oninput({target: search})",
    "Sorting": "document.querySelectorAll('#pairs th button')[turn].click()",
}
TURNS = 5


def measure(path: Path) -> None:
    print(f"Size: {path.stat().st_size / 1e6:.1f} MB")
    with browser_page(offline=True) as (page, errors):
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})
        seconds = defaultdict(list)

        def busy_seconds() -> float:
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

        @contextmanager
        def timed(name: str) -> Iterator[None]:
            """By the clock, and by the CPU of the page's thread, which other work on the machine hardly changes."""
            busy, start = busy_seconds(), time.perf_counter()
            yield
            seconds[name].append((time.perf_counter() - start, busy_seconds() - busy))

        with timed("Opening"):
            page.goto(path.resolve().as_uri())
            page.wait_for_selector("#pairs td")
        page.wait_for_timeout(3000)
        for turn, (name, action) in product(range(TURNS), ACTIONS.items()):
            with timed(name):
                page.evaluate(f"turn => {{ {action}; return document.body.offsetHeight }}", turn)
        with timed("The first pair's page"):
            page.click("#pairs td.drug a")
            page.wait_for_selector(".path")
        for name, times in seconds.items():
            wall, cpu = map(statistics.median, zip(*times, strict=True))
            print(f"{name}: {wall:.2f} s, {cpu:.2f} CPU s")
        assert not errors, errors


def main() -> None:
    if sys.argv[1:]:
        return measure(Path(sys.argv[1]))
    inputs, start = made_up_inputs(PAIR_COUNT), time.process_time()
    page = report_files(inputs)["report.html"]
    print(f"Building: {time.process_time() - start:.1f} CPU s")
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "report.html").write_bytes(page)
        return measure(Path(folder) / "report.html")


if __name__ == "__main__":
    main()
