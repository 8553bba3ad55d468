"""p2app import citeline: Trialtrove and Pharmaprojects exports."""

from datetime import datetime
from functools import partial
from pathlib import Path

import click


@click.command("citeline")
@click.argument("exports", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The extract's folder.")
@click.option(
    "--snapshot",
    type=click.DateTime(["%Y-%m-%d"]),
    help="The day on which the exports were taken.  [default: the latest date in them]",
)
@click.option("--date-order", type=click.Choice(["day-first", "month-first"]), help="How to read 03/04/2015.")
@click.option(
    "--source",
    default="Citeline",
    show_default=True,
    help='What results call the data. Begin it with "simulated" if it is.',
)
def command(
    exports: tuple[Path, ...], out: Path, snapshot: datetime | None, date_order: str | None, source: str
) -> None:
    """Import Trialtrove and Pharmaprojects exports.

    EXPORTS are Excel or CSV files, or folders of them, in any order; each is recognised by its headers.
    What did not match is listed in OUT/reports. Correct it in OUT/corrections, and import again.
    """
    from p2app_orchestration.sources.citeline.corrections import TABLES
    from p2app_orchestration.sources.citeline.importer import import_citeline
    from p2app_orchestration.sources.folder_swap import check_destination
    from p2app_orchestration.sources.import_report import save_import

    check_destination(out)
    extract, report = import_citeline(
        exports,
        out,
        snapshot=snapshot.date() if snapshot else None,
        date_order=date_order,
        source=source,
        progress=partial(click.echo, err=True),
    )
    click.echo(save_import(extract, report, out, TABLES))
    click.echo(f"Next: correct what matters in {out / 'corrections'} and import again, or: p2app run {out}")
