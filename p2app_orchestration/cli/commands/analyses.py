"""p2app analyses."""

from pathlib import Path

import click

from p2app_orchestration.cli.options import config_option, extract_argument, home_option
from p2app_orchestration.schema.on_demand import ANALYSES, DEFAULT_TRIAL_FEATURES


@click.command("analyses")
@extract_argument
@click.option("--cutoff", "year", type=int, metavar="YEAR", help="By default, the snapshot's year.")
@click.option("--only", multiple=True, type=click.Choice(list(ANALYSES)), help="Make just this; may be repeated.")
@click.option(
    "--feature",
    "features",
    multiple=True,
    help=f"A trial feature for the subgroups; may be repeated. By default: {', '.join(DEFAULT_TRIAL_FEATURES)}.",
)
@click.option(
    "--chips", type=click.Path(path_type=Path, exists=True, dir_okay=False), help="A table of experts' roulette chips."
)
@home_option
@config_option
def command(
    extract: Path | None,
    year: int | None,
    only: tuple[str, ...],
    features: tuple[str, ...],
    chips: Path | None,
    home: Path,
    config: Path | None,
) -> None:
    """Write analyses.html for a cutoff: insights, screening, subgroups, a map, ablations and elicitation.

    For a table that is not an extract, see `p2app analyse`.
    """
    from p2app_orchestration.challenge.analyses.expert_opinions import read_chips
    from p2app_orchestration.cli.on_demand import run_on_demand
    from p2app_orchestration.project import Project
    from p2app_orchestration.schema.settings.run import read_settings

    project = Project.open(extract, home, read_settings(config))
    year = year or project.latest.year
    ops: dict[str, dict] = {}
    if features:
        ops["subgroups"] = {"config": {"features": list(features)}}
    if chips:
        # A mistake in the table should not wait for the models.
        read_chips(chips, project.cutoff(year))
        ops["elicitation"] = {"config": {"chips": str(chips.resolve())}}
    page = Path(run_on_demand(project, "analyses", year, [*(only or ANALYSES), *ops], "analyses_page", ops)["path"])
    click.echo(f"Analyses of cutoff {year}{' (simulated data)' if project.provenance.is_simulated else ''}: {page}")
    if chips:
        click.echo(f"Settings for `p2app run --config`: {page.with_name('elicited.toml')}")
