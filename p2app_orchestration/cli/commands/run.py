"""p2app run."""

import re
from pathlib import Path

import click

from p2app_orchestration.cli.options import config_option, extract_argument, home_option
from p2app_orchestration.schema.cutoff import BACKTEST_YEARS_BACK


def _parse_years(_: click.Context, __: click.Parameter, text: str | None) -> list[int]:
    if text is None:
        return []
    match = re.fullmatch(r"\s*((?:19|20)\d\d)\s*(?:[-–]\s*((?:19|20)\d\d)\s*)?", text)
    if not match or (match[2] or match[1]) < match[1]:
        raise click.BadParameter(f"expected a year such as 2015 or a rising range such as 2012-2018, got {text!r}")
    return list(range(int(match[1]), int(match[2] or match[1]) + 1))


@click.command("run")
@extract_argument
@click.option("--cutoff", "years", callback=_parse_years, metavar="YEAR[-YEAR]", help="A cutoff year or a range.")
@home_option
@config_option
@click.option("--force", is_flag=True, help="Compute again even what is current.")
def command(extract: Path | None, years: list[int], home: Path, config: Path | None, force: bool) -> None:
    """Make the forecast, submission, metrics and report for each cutoff.

    With no EXTRACT, a new home gets a simulated one, and any other keeps to its last.
    With no --cutoff, it runs the snapshot's year and a backtest from four
    years before.
    """
    from p2app_orchestration.cli.run_summary import describe_result
    from p2app_orchestration.project import Project
    from p2app_orchestration.schema.settings.run import read_settings
    from p2app_orchestration.storage.results import have_same_backtests, is_current, published_years, superseded_years

    project = Project.open(extract, home, read_settings(config), force=force)
    latest = project.latest
    years = years or ([latest.year] if latest.is_presplit else [latest.year - BACKTEST_YEARS_BACK, latest.year])
    if extract is None and project.extract != project.home.simulated_extract:
        click.echo(f"Reading {project.extract}, the extract of this home's results.", err=True)
    current = [year for year in published_years(project.home) if is_current(project.home, year, project.inputs)]
    stale = [year for year in years if force or year not in current]
    refused: dict[int, str] = {}
    failed: dict[int, str] = {}
    if stale or not have_same_backtests(project.home, current):
        from p2app_orchestration.cli.cutoff_runs import read_sources, run_cutoffs, unworkable
        from p2app_orchestration.cli.progress import step_progress

        with step_progress() as progress:
            warnings = read_sources(project, progress)
            refused = unworkable(project, stale)
            to_run = [year for year in stale if year not in refused]
            if to_run or not stale:
                failed = run_cutoffs(project, to_run, [year for year in current if year not in to_run], progress)
        for warning in warnings:
            click.echo(f"Warning: {warning}", err=True)

    done = [year for year in years if year not in refused | failed]
    for year in done:
        click.echo(describe_result(project.home.results / str(year), was_current=year not in stale))
    if others := superseded_years(project.home):
        click.echo(
            f"Note: the results for {', '.join(map(str, others))} are from an earlier extract or settings.", err=True
        )
    if failed or not done:
        raise click.ClickException("\n".join((refused | failed).values()))
    for cause in refused.values():
        click.echo(cause, err=True)
