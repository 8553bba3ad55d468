"""p2app tune."""

from pathlib import Path

import click

from p2app_orchestration.cli.options import config_option, extract_argument, home_option
from p2app_orchestration.schema.cutoff import BACKTEST_YEARS_BACK
from p2app_orchestration.schema.on_demand import DEFAULT_TUNING_MINUTES, TEAM_METHODS, TUNING_METHODS, TUNING_SCORES


@click.command("tune")
@extract_argument
@click.option("--model", type=click.Choice(list(TEAM_METHODS)), default="xgboost_1", show_default=True)
@click.option("--method", type=click.Choice(TUNING_METHODS), help="By default, that of the model's team.")
@click.option("--score", type=click.Choice(TUNING_SCORES), help="By default a rehearsal; folds if pre-split.")
@click.option(
    "--minutes",
    type=click.FloatRange(min=0),
    default=DEFAULT_TUNING_MINUTES,
    show_default=True,
    help="No candidate begins after this long.",
)
@click.option("--vary", multiple=True, metavar="NAME=A,B,C", help="Values to try in place of the usual ones.")
@click.option("--cutoff", "year", type=int, metavar="YEAR", help="By default, the backtest of a default run.")
@home_option
@config_option
def command(
    extract: Path | None,
    model: str,
    method: str | None,
    score: str | None,
    minutes: float,
    vary: tuple[str, ...],
    year: int | None,
    home: Path,
    config: Path | None,
) -> None:
    """Search for better settings of a team's XGBoost model, and write them to a file for `run --config`.

    The holdout's outcomes play no part. A search that was killed or ran out of time goes on when the command is given
    again.
    """
    from p2app_orchestration.challenge.tuning.objectives import stages_read_by
    from p2app_orchestration.challenge.tuning.request import Request
    from p2app_orchestration.cli.on_demand import run_on_demand
    from p2app_orchestration.project import Project
    from p2app_orchestration.schema.settings.run import read_settings

    if not minutes >= 0:
        raise click.BadParameter("expected a number", param_hint="--minutes")
    project = Project.open(extract, home, read_settings(config))
    latest = project.latest
    # Tuned at the earlier cutoff of a default run, the settings hold nothing of that run's holdout.
    year = year or (latest.year if latest.is_presplit else latest.year - BACKTEST_YEARS_BACK)
    request = Request.of(model, method, score, vary, project.cutoff(year))
    request.strategy(project.settings)
    search = {"model": model, "method": request.method, "score": request.score, "vary": list(vary)}
    ops = {"tuned_settings": {"ops": {"plan_search": {"config": search | {"minutes": minutes, "steps": 1}}}}}
    outcome = run_on_demand(project, "tune", year, stages_read_by(request), "tuned_settings", ops)
    click.echo(f"{outcome['outcome']}\nSettings for `p2app run --config`: {outcome['path']}")
