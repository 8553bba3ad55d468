"""Progress on standard error: bars in a terminal, and a line per step in a log."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn


class StepProgress:
    def __init__(self, bars: Progress) -> None:
        self._bars = bars
        self._tasks: dict[str, TaskID] = {}

    def expect(self, label: str, step_count: int) -> None:
        self._tasks[label] = self._bars.add_task(label, total=step_count, step="waiting", start=False)

    def advance(self, label: str, step: str) -> None:
        self._bars.start_task(self._tasks[label])
        self._bars.update(self._tasks[label], advance=1, step=step)
        if not self._bars.console.is_terminal:
            task = self._bars.tasks[self._tasks[label]]
            self._bars.console.print(f"{label} [{task.completed:.0f}/{task.total:.0f}] {step}", markup=False)

    def finish(self, label: str) -> None:
        self._bars.update(self._tasks[label], step="done")


@contextmanager
def step_progress() -> Iterator[StepProgress]:
    console = Console(stderr=True, highlight=False)
    columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(
        *columns,
        TextColumn("{task.fields[step]}"),
        console=console,
        disable=not console.is_terminal,
        refresh_per_second=2,
    ) as bars:
        yield StepProgress(bars)
