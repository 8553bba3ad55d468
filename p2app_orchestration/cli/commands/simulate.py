"""p2app simulate: write a simulated extract."""

from datetime import datetime
from pathlib import Path

import click

from p2app_orchestration.sources.simulator.regimes import REGIMES


@click.command("simulate")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--seed", default=0, show_default=True, help="The same seed gives the same industry.")
@click.option("--scale", default=1.0, show_default=True, help="Size, as a multiple of the 2019 challenge's.")
@click.option(
    "--snapshot",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="YYYY-MM-DD",
    default="2019-07-01",
    show_default=True,
    help="The day on which the extract is taken.",
)
@click.option(
    "--regime",
    type=click.Choice(list(REGIMES), case_sensitive=False),
    default="usual",
    show_default=True,
    help="How lags, effects and rates behave.",
)
def command(folder: Path, seed: int, scale: float, snapshot: datetime, regime: str) -> None:
    """Write an extract of a simulated drug industry to DIR, with its truth.csv."""
    from p2app_orchestration.sources.simulator.industry import simulate, write_simulation

    simulation = simulate(seed, scale, snapshot.date(), REGIMES[regime])
    kept_in = write_simulation(simulation, folder)
    extract = simulation.extract
    click.echo(
        f"Simulated {len(extract.drugs):,} drugs, {len(extract.pairs):,} pairs and {len(extract.trials):,} trials "
        f"as of {extract.snapshot}, in {folder}"
    )
    if kept_in:
        click.echo(f"The files that it replaced are in {kept_in}")
