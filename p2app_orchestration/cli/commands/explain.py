"""p2app explain."""

from pathlib import Path

import click

from p2app_orchestration.cli.options import home_option
from p2app_orchestration.cli.result_options import cutoff_option, show


@click.command("explain")
@click.argument("drug")
@click.argument("indication", required=False)
@cutoff_option
@home_option
def command(drug: str, indication: str | None, cutoff: int | None, home: Path) -> None:
    """Show a pair's path to approval, why it has its forecast, and similar resolved pairs.

    DRUG and INDICATION are names or ids. Without INDICATION, it lists the drug's open pairs and explains the likeliest.
    """
    from p2app_orchestration.analyst.explanation import explain
    from p2app_orchestration.analyst.scoring.stored import StoredResult
    from p2app_orchestration.pages.terminal import pair_lines, similar_lines, step_lines

    result = StoredResult.open(home, cutoff)
    explanation = explain(result, drug, indication)
    forecasts = explanation.forecasts
    overview = [*pair_lines(forecasts), "The likeliest follows. Add an indication to see another."]
    show(
        result,
        overview if len(forecasts) > 1 else [],
        step_lines(forecasts.iloc[0], explanation.steps),
        similar_lines(explanation.similar),
        [] if result.has_whole_pipeline else ["An earlier p2app made this result. `p2app run` adds paths and facts."],
    )
