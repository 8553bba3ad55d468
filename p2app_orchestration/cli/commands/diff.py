"""p2app diff."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from p2app_orchestration.cli.options import home_option, overwrite_option, require_unused

if TYPE_CHECKING:
    from p2app_orchestration.analyst.diff.compare import Comparison


@click.command("diff")
@click.argument("before", required=False)
@click.argument("after", required=False)
@home_option
@click.option(
    "--out", type=click.Path(path_type=Path, dir_okay=False), help="Write every pair to a .csv or .xlsx file."
)
@overwrite_option
@click.option(
    "--points",
    type=click.FloatRange(0, 100),
    default=2.0,
    show_default=True,
    help="The percentage points by which a chance must change to count as moved.",
)
@click.option("--top", type=click.IntRange(0), default=5, show_default=True, help="Pairs to show per kind of change.")
@click.option("--list", "only_list", is_flag=True, help="List the home's current and replaced results.")
def command(
    before: str | None,
    after: str | None,
    home: Path,
    out: Path | None,
    overwrite: bool,
    points: float,
    top: int,
    only_list: bool,
) -> None:
    """Show which pairs entered, left or moved between two forecasts, and why.

    BEFORE and AFTER are each a cutoff year, a result's folder, or another home. One year alone compares that cutoff
    with the result that it replaced. With neither, the latest cutoff is compared with the result that it replaced or,
    if there is none, with the cutoff before it.
    """
    from p2app_orchestration.analyst.diff.compare import compare
    from p2app_orchestration.analyst.diff.sides import find_sides
    from p2app_orchestration.cli.diff_summary import list_results, show_comparison
    from p2app_orchestration.storage.home import Home
    from p2app_orchestration.storage.results import read_provenance

    if only_list:
        click.echo("\n".join(list_results(Home.existing(home))) or f"{home} has no results.")
        return
    if out and out.suffix.lower() not in (".csv", ".xlsx"):
        raise click.BadParameter(f"expected a .csv or .xlsx file, got {out.name}", param_hint="--out")
    if out and read_provenance(out.parent):
        raise click.BadParameter(f"{out.parent} is a result, which only `p2app run` may change", param_hint="--out")
    require_unused(out, overwrite)
    comparison = compare(*find_sides([name for name in (before, after) if name], home), threshold=points / 100)
    show_comparison(comparison, top)
    if out:
        _write(comparison, out, overwrite)
    click.echo(f"Wrote {len(comparison.table):,} pairs to {out}" if out else "For every pair, add --out diff.csv.")


def _write(comparison: "Comparison", out: Path, overwrite: bool) -> None:
    from p2app_orchestration.cli.diff_summary import describe_side
    from p2app_orchestration.pages.workbook import workbook_bytes
    from p2app_orchestration.storage.writer import write_file
    from p2app_orchestration.tables.spreadsheet_text import csv_bytes

    if out.suffix.lower() == ".csv":
        content = csv_bytes(comparison.table, float_format="%.6g", for_editing=True)
    else:
        about = {"Before": describe_side(comparison.before.folder), "After": describe_side(comparison.after.folder)}
        about |= {kind.capitalize(): difference for kind, difference in comparison.differences.items()}
        content = workbook_bytes("Changes", comparison.table, comparison.columns, about)
    write_file(out, content, sources=[comparison.before.folder, comparison.after.folder], overwrite=overwrite)
