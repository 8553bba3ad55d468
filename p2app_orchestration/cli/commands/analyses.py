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
    "--chips",
    "opinions",
    type=click.Path(path_type=Path, exists=True, dir_okay=False),
    help="A table of experts' opinions, as chips on bins.",
)
@home_option
@config_option
def command(
    extract: Path | None,
    year: int | None,
    only: tuple[str, ...],
    features: tuple[str, ...],
    opinions: Path | None,
    home: Path,
    config: Path | None,
) -> None:
    """Write analyses.html for a cutoff: insights, screening, subgroups, a map, ablations and elicitation.

    For a table that is not an extract, see `p2app analyse`.
    """
    from p2app_orchestration.challenge.analyses.elicitation import SETTINGS_FILE
    from p2app_orchestration.challenge.analyses.expert_opinions import read_opinions
    from p2app_orchestration.cli.on_demand import run_on_demand
    from p2app_orchestration.pages.analyses.page import COMMAND, page_path
    from p2app_orchestration.project import Project
    from p2app_orchestration.schema.settings.run import read_settings
    from p2app_orchestration.storage.writer import check_folder

    project = Project.open(extract, home, read_settings(config))
    year = year or project.latest.year
    ops: dict[str, dict] = {}
    if features:
        ops["subgroups"] = {"config": {"features": list(features)}}
    if opinions:
        # A mistake in the table, or a file in the way, should not wait for the models.
        read_opinions(opinions, project.cutoff(year))
        check_folder(page_path(project.home, year).parent, [SETTINGS_FILE], command=COMMAND)
        ops["elicitation"] = {"config": {"chips": str(opinions.resolve())}}
    # Without opinions there is nothing to elicit: the page poses the question, which needs only the holdout's pairs.
    needs = [*(name for name in only or ANALYSES if name != "elicitation"), "holdout_pairs", *ops]
    page = Path(run_on_demand(project, "analyses", year, needs, "analyses_page", ops)["path"])
    click.echo(f"Analyses of cutoff {year}{' (simulated data)' if project.provenance.is_simulated else ''}: {page}")
    if opinions:
        click.echo(f"Settings for `p2app run --config`: {page.with_name(SETTINGS_FILE)}")
