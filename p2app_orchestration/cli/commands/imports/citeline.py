"""p2app import citeline: Trialtrove and Pharmaprojects exports."""

from datetime import date
from functools import partial
from pathlib import Path

import click

from p2app_orchestration.cli.import_options import date_order_option, out_option, snapshot_option, source_option


@click.command("citeline")
@click.argument("exports", nargs=-1, required=True, type=click.Path(path_type=Path))
@out_option
@snapshot_option("The day on which the exports were taken.  [default: the latest date in them]")
@date_order_option
@source_option("Citeline")
def command(exports: tuple[Path, ...], out: Path, snapshot: date | None, date_order: str | None, source: str) -> None:
    """Import Trialtrove and Pharmaprojects exports.

    EXPORTS are Excel or CSV files, or folders or zips of them, in any order; each is recognised by its headers.
    What did not match is listed in OUT/reports. Correct it in OUT/corrections, and import again.
    """
    from p2app_orchestration.importers.citeline.corrections import TABLES
    from p2app_orchestration.importers.citeline.importer import import_citeline
    from p2app_orchestration.importers.import_report import save_import
    from p2app_orchestration.tables.folder_swap import check_destination

    check_destination(out)
    extract, report = import_citeline(
        exports,
        out,
        snapshot=snapshot,
        date_order=date_order,
        source=source,
        progress=partial(click.echo, err=True),
    )
    click.echo(save_import(extract, report, out, TABLES, exports))
    click.echo(f"Next: correct what matters in {out / 'corrections'} and import again, or: p2app run {out}")
