"""What `p2app diff` shows on screen."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from p2app_orchestration.analyst.diff.compare import CHANGES, PARTS, Comparison
from p2app_orchestration.storage.home import Home
from p2app_orchestration.storage.results import published_years, read_provenance, replaced_results

# Output to a file or a pipe has no width of its own.
PIPE_WIDTH = 160
_HEADINGS = {"moved": "Largest moves", "left": "Likeliest pairs that left", "entered": "Likeliest pairs that entered"}


def describe_side(folder: Path) -> str:
    provenance = read_provenance(folder)
    published = datetime.fromisoformat(provenance["published"])
    simulated = " (simulated data)" if provenance["is_simulated"] else ""
    return (
        f"cutoff {provenance['cutoff']} of the snapshot of {provenance['snapshot']}{simulated}, "
        f"made {published:%Y-%m-%d %H:%M} UTC: {folder}"
    )


def list_results(home: Home) -> list[str]:
    """Each cutoff's replaced results, oldest first, and then its current one."""
    lines = []
    for year in published_years(home):
        lines += [f"replaced  {describe_side(folder)}" for folder in replaced_results(home, year)]
        lines.append(f"current   {describe_side(home.results / str(year))}")
    return lines


def show_comparison(comparison: Comparison, top: int) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = PIPE_WIDTH
    table = comparison.table
    lines = [
        f"Before: {describe_side(comparison.before.folder)}",
        f"After:  {describe_side(comparison.after.folder)}",
        *(f"{kind.capitalize()}: {difference}." for kind, difference in comparison.differences.items()),
        f"Open pairs: {table.prob_before.count():,} before and {table.prob_after.count():,} after. "
        f"Approvals expected: {table.prob_before.sum():,.1f} before and {table.prob_after.sum():,.1f} after.",
    ]
    if table.news.notna().any():
        parts = ", ".join(f"{name} {table[name].sum():+z,.1f}" for name in PARTS)
        lines.append(f"Change in the approvals expected of the {table.news.count():,} pairs in both: {parts}.")
    elif table.prob_change.notna().any():
        lines.append("News, ageing and refitting cannot be told apart: an earlier p2app made one of the results.")
    for line in lines:
        console.print(_plain(line), soft_wrap=True)
    if (table.change == "steady").all():
        console.print("No pair entered, left or moved.")
        return
    console.print(_table("", ["Change", "Cause", "Pairs", "Approvals expected"], _counts(table)))
    for change, heading in _HEADINGS.items():
        if len(rows := table[table.change == change].head(top)):
            console.print(_table(heading, ["Drug", "Indication", "Before", "After", "Why"], _pairs(rows)))


def _counts(table: pd.DataFrame) -> Iterable[list[str]]:
    """Each group's part in the change of the approvals expected; the parts add up."""
    table = table.assign(
        gain=table.prob_after.fillna(0) - table.prob_before.fillna(0),
        cause=table.cause.where(table.change != "steady", ""),
    )
    for change in CHANGES:
        causes = table[table.change == change].groupby("cause").gain.agg(["size", "sum"])
        for cause, count, gain in causes.sort_values("size", ascending=False, kind="stable").itertuples():
            yield [change, cause, f"{count:,}", f"{gain:+z,.1f}"]


def _pairs(rows: pd.DataFrame) -> Iterable[list[str]]:
    for row in rows.fillna({"detail": "", "largest_steps": ""}).to_dict("records"):
        chances = ["" if pd.isna(row[name]) else f"{row[name]:.1%}" for name in ("prob_before", "prob_after")]
        why = ": ".join(filter(None, (row["cause"], row["detail"])))
        parts = ", ".join(f"{name} {100 * row[name]:+.1f}" for name in PARTS if abs(row[name]) >= 0.0005)
        points = parts or row["largest_steps"]
        steps = f". In points: {points}" if points else ""
        yield [row["drug"], row["indication"], *chances, why + steps]


def _table(title: str, headings: Sequence[str], rows: Iterable[list[str]]) -> Table:
    table = Table(title=title, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD)
    for position, heading in enumerate(headings):
        is_number = position in (2, 3)
        table.add_column(heading, justify="right" if is_number else "left", no_wrap=is_number, overflow="fold")
    for row in rows:
        table.add_row(*map(_plain, row))
    return table


def _plain(text: str) -> Text:
    """A name from an extract must not steer the terminal."""
    return Text("".join(letter if letter.isprintable() else " " for letter in text))
