"""What the commands that use a result's model share."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from p2app_orchestration.analyst.scoring.stored import StoredResult

cutoff_option = click.option("--cutoff", type=int, metavar="YEAR", help="Whose model to use.  [default: the latest]")
date_order_option = click.option(
    "--date-order", type=click.Choice(["day-first", "month-first"]), help="How to read a date such as 03/04/2018."
)


def show(result: "StoredResult", *paragraphs: list[str]) -> None:
    """Prints paragraphs of lines, under the cutoff that they come from and any doubts about its extract."""
    origin = f"Cutoff {result.cutoff.date}" + (
        ", simulated data: nothing here is about real drugs." * result.is_simulated
    )
    if result.is_superseded:
        origin += (
            f"\nThis home has newer results from another extract or settings. Run cutoff {result.cutoff.year} again."
        )
    for doubt in result.provenance.get("doubts", []):
        click.echo(f"Warning: {doubt}", err=True)
    click.echo("\n\n".join("\n".join(lines) for lines in ([origin], *paragraphs) if lines))
