"""p2app run."""

import re
from functools import partial
from pathlib import Path

import click

from p2app_orchestration.cli.interrupts import deferred_ctrl_c
from p2app_orchestration.cli.options import config_option, extract_argument, home_option
from p2app_orchestration.schema.cutoff import BACKTEST_YEARS_BACK
from p2app_orchestration.storage.process import lasting_objects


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
@click.option("--only", type=click.Choice(["forecast"]), help="Leave out the challenge's submission and its models.")
@click.option("--allow-incomplete", is_flag=True, help="Run an extract that was refused as incomplete.")
def command(
    extract: Path | None,
    years: list[int],
    home: Path,
    config: Path | None,
    force: bool,
    only: str | None,
    allow_incomplete: bool,
) -> None:
    """Make the forecast, submission, metrics and report for each cutoff.

    With no EXTRACT, a new home gets a simulated one, and any other keeps to its last.
    With no --cutoff, it runs the snapshot's year and a backtest from four
    years before.
    """
    from p2app_orchestration.cli.run_summary import describe_result
    from p2app_orchestration.project import Project
    from p2app_orchestration.schema.settings.changes import changed
    from p2app_orchestration.schema.settings.run import read_settings
    from p2app_orchestration.storage.results import current_years, have_same_backtests, is_current, superseded_years

    settings, only_forecast = read_settings(config), only == "forecast"
    if allow_incomplete:
        settings = changed(settings, "data", {"allow_incomplete": True})
    project = Project.open(extract, home, settings, force=force)
    latest = project.latest
    if only_forecast and latest.is_presplit:
        raise click.ClickException(f"{project.extract} came split, without open pairs, so it has no forecast.")
    years = years or ([latest.year] if latest.is_presplit else [latest.year - BACKTEST_YEARS_BACK, latest.year])
    if extract is None and project.extract != project.home.simulated_extract:
        click.echo(f"Reading {project.extract}, the extract of this home's results.", err=True)
    current = current_years(project.home, project.inputs)
    is_done = partial(is_current, project.home, inputs=project.inputs, only_forecast=only_forecast)
    stale = [year for year in years if force or not is_done(year)]
    refused: dict[int, str] = {}
    failed: dict[int, str] = {}
    if stale or not have_same_backtests(project.home, current):
        # An interrupted import of a compiled library ends in an error of its own.
        with deferred_ctrl_c(), lasting_objects():
            from p2app_orchestration.cli.cutoff_runs import read_sources, run_cutoffs, unworkable
            from p2app_orchestration.cli.progress import step_progress

        with step_progress() as progress:
            warnings = read_sources(project, progress)
            refused = unworkable(project, stale, only_forecast=only_forecast)
            to_run = [year for year in stale if year not in refused]
            if to_run or not stale:
                others = [year for year in current if year not in to_run]
                failed = run_cutoffs(project, to_run, others, progress, only_forecast=only_forecast)
        for warning in warnings:
            click.echo(f"Warning: {warning}", err=True)

    done = [year for year in years if year not in refused | failed]
    for year in done:
        click.echo(describe_result(project.home.results / str(year), was_current=year not in stale))
    if others := [year for year in superseded_years(project.home) if year not in done]:
        click.echo(
            f"Note: the results for {', '.join(map(str, others))} are from an earlier extract or settings.", err=True
        )
    if failed or not done or latest.year in refused:
        # If every cutoff is refused, the causes are much the same.
        causes = (refused | failed).values() if done or failed else [refused[max(refused)]]
        raise click.ClickException("\n".join(causes))
    for cause in refused.values():
        click.echo(cause, err=True)
