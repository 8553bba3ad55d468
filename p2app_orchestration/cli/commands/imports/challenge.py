"""p2app import challenge: the 2019 challenge's flat files."""

from datetime import datetime
from pathlib import Path

import click


@click.command("challenge")
@click.argument("train", type=click.Path(path_type=Path))
@click.argument("test", type=click.Path(path_type=Path))
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The extract's folder.")
@click.option(
    "--cutoff",
    type=click.IntRange(min=1901),
    default=2015,
    show_default=True,
    help="The year by which the training pairs were resolved.",
)
@click.option(
    "--snapshot",
    type=click.DateTime(["%Y-%m-%d"]),
    default="2019-07-01",
    show_default=True,
    help="The day by which the test pairs were resolved.",
)
@click.option(
    "--source",
    default="2019 challenge files",
    show_default=True,
    help='What results call the data. Begin it with "simulated" if it is.',
)
def command(train: Path, test: Path, out: Path, cutoff: int, snapshot: datetime, source: str) -> None:
    """Import the 2019 challenge's training and test files."""
    from p2app_orchestration.sources.challenge.importer import import_challenge
    from p2app_orchestration.sources.corrections import HEADERS, VALUES
    from p2app_orchestration.sources.folder_swap import check_destination
    from p2app_orchestration.sources.import_report import save_import

    check_destination(out)
    extract, report = import_challenge(train, test, out, cutoff=cutoff, snapshot=snapshot.date(), source=source)
    click.echo(save_import(extract, report, out, [HEADERS, VALUES]))
    click.echo(f"Next: p2app run {out} --cutoff {cutoff}")
