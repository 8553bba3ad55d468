"""p2app download."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import click

from p2app_orchestration.cli.import_options import area_option
from p2app_orchestration.cli.options import config_option, home_option


@click.command("download")
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The download's folder.")
@area_option("A therapeutic area, such as Oncology or CNS.")
@click.option("--condition", "conditions", multiple=True, help="A disease, such as 'lung cancer'. Can be repeated.")
@click.option("--run", "goes_on", is_flag=True, help="Then import the download and make its forecast.")
@home_option
@config_option
@click.option("--labels/--no-labels", default=None, help="Fetch the FDA's labels, about 2 GB.  [default: labels]")
@click.option("--mirror", metavar="URL", help="Ask this server for everything, instead of the public ones.")
@click.option("--requests-per-minute", type=float, help="The registry allows about 50.  [default: 45]")
@click.pass_context
def command(
    context: click.Context, out: Path, goes_on: bool, home: Path, config: Path | None, **options: object
) -> None:
    """Fetch ClinicalTrials.gov's trials and the regulators' lists. No other command uses the network.

    With no --area or --condition, a new folder gets the whole registry. A folder remembers its options: run the
    command again to resume, or to fetch what has changed.
    """
    from p2app_orchestration.cli.commands import run
    from p2app_orchestration.importers.download.folder import DownloadFolder
    from p2app_orchestration.importers.download.lists import BY_HAND
    from p2app_orchestration.importers.download.update import download, import_download
    from p2app_orchestration.schema.settings.run import read_settings

    # A mistake here should not wait for the end of a long download.
    read_settings(config)
    folder = DownloadFolder(out)
    folder.choose({name: value for name, value in options.items() if value not in (None, ())})
    click.echo(f"Downloading {folder.settings().selection} to {out}", err=True)
    with _progress() as (say, count):
        done = download(folder, say, count)
    click.echo(f"{folder.studies}: {done.study_count:,} studies, of which {done.fetched_count:,} were fetched now")
    for title, outcome in done.lists.items():
        click.echo(f"{title}: {outcome}")
    click.echo(f"These have no stable address. For more approvals and drug names, save them in {folder.lists}:")
    for title, address in BY_HAND.items():
        click.echo(f"  {title}: {address}")
    for warning in done.warnings:
        click.echo(f"Warning: {warning}", err=True)
    if not goes_on:
        click.echo(f"Next: p2app download --out {shlex.quote(str(out))} --run")
        return
    from p2app_orchestration.analyst.weeks import write_weekly_diff
    from p2app_orchestration.storage.home import Home

    _, summary = import_download(folder, partial(click.echo, err=True))
    click.echo(summary)
    context.invoke(run.command, extract=folder.extract, years=[], home=home, config=config, only="forecast")
    if written := write_weekly_diff(folder, Home.existing(home)):
        click.echo(f"What changed since the download before: {written[0]}")


@contextmanager
def _progress() -> Iterator[tuple[Callable[[str], None], Callable[[str, int, int], None]]]:
    """On standard error: bars in a terminal, and a line per page in a log."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TaskID

    console = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)
    bars = Progress(
        *Progress.get_default_columns(), MofNCompleteColumn(), console=console, disable=not console.is_terminal
    )
    tasks: dict[str, TaskID] = {}

    def count(step: str, done: int, total: int) -> None:
        if step not in tasks:
            tasks[step] = bars.add_task(step)
        bars.update(tasks[step], completed=done, total=total)
        if not console.is_terminal:
            console.print(f"{step}: {done:,} of {total:,}")

    with bars:
        yield console.print, count
