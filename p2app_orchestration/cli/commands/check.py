"""p2app check: is this extract fit to run?"""

from pathlib import Path

import click


@click.command("check")
@click.argument("extract", type=click.Path(path_type=Path))
@click.option(
    "--date-order",
    type=click.Choice(["day-first", "month-first"]),
    help="How to read 03/04/2015. To keep it for runs, set date_order in extract.toml.",
)
def command(extract: Path, date_order: str | None) -> None:
    """Check an extract, and report all its problems at once."""
    from p2app_orchestration.tables.doubts import find_doubts, grounds_against
    from p2app_orchestration.tables.extract import read_extract
    from p2app_orchestration.tables.summary import describe_extract

    checked = read_extract(extract, date_order)
    click.echo(describe_extract(checked))
    doubts = find_doubts(checked)
    grounds = grounds_against(checked.snapshot, doubts)
    for warning in dict.fromkeys([*checked.warnings, *(text for text in doubts.text if text not in grounds)]):
        click.echo(f"Warning: {warning}", err=True)
    if grounds:
        refusal = f"{extract} is incomplete, and `p2app run` makes no live forecast from it without --allow-incomplete:"
        raise click.ClickException("\n  ".join([refusal, *grounds]))
    click.echo(f"{extract} is a valid extract.")
