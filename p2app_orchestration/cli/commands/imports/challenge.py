"""p2app import challenge: the 2019 challenge's flat files."""

from datetime import date
from pathlib import Path

import click

from p2app_orchestration.cli.import_options import out_option, snapshot_option, source_option


@click.command("challenge")
@click.argument("train", type=click.Path(path_type=Path))
@click.argument("test", type=click.Path(path_type=Path))
@out_option
@click.option(
    "--cutoff",
    type=click.IntRange(min=1901),
    default=2015,
    show_default=True,
    help="The year by which the training pairs were resolved.",
)
@snapshot_option("The day by which the test pairs were resolved.", default="2019-07-01")
@source_option("2019 challenge files")
def command(train: Path, test: Path, out: Path, cutoff: int, snapshot: date, source: str) -> None:
    """Import the 2019 challenge's training and test files."""
    from p2app_orchestration.importers.challenge.importer import import_challenge
    from p2app_orchestration.importers.import_report import save_import
    from p2app_orchestration.tables.corrections import HEADERS, VALUES
    from p2app_orchestration.tables.folder_swap import check_destination

    check_destination(out)
    extract, report = import_challenge(train, test, out, cutoff=cutoff, snapshot=snapshot, source=source)
    click.echo(save_import(extract, report, out, [HEADERS, VALUES], [train, test]))
    click.echo(f"Next: p2app run {out} --cutoff {cutoff}")
