"""p2app portfolio."""

from dataclasses import replace
from pathlib import Path

import click

from p2app_orchestration.cli.options import home_option
from p2app_orchestration.cli.result_options import cutoff_option, date_order_option, show

_AMOUNT = click.FloatRange(0, 1e18)


@click.command("portfolio")
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option(
    "--sponsor", "sponsors", multiple=True, metavar="NAME", help="The drugs that it owns, in place of FILE. Repeatable."
)
@click.option("--value", type=_AMOUNT, metavar="AMOUNT", help="What an approval is worth, where FILE does not say.")
@click.option("--costs", type=_AMOUNT, nargs=4, metavar="P1 P2 P3 REVIEW", help="What each phase costs, likewise.")
@click.option("--discount-rate", default="10%", show_default=True, metavar="RATE", help="Per year.")
@click.option("--experts", is_flag=True, help="Use the experts' chances, where there is one and it is not stale.")
@click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    help="The folder for the page and its tables.  [default: ./FILE-portfolio or ./SPONSOR-portfolio]",
)
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, show_default=True, help="For the draws.")
@cutoff_option
@date_order_option
@home_option
def command(
    file: Path | None,
    sponsors: tuple[str, ...],
    value: float | None,
    costs: tuple[float, ...] | None,
    discount_rate: str,
    experts: bool,
    out: Path | None,
    seed: int,
    cutoff: int | None,
    date_order: str | None,
    home: Path,
) -> None:
    """Show how many of a set of pairs will be approved, by when, and their risk-adjusted net present value.

    FILE is a sheet as for `p2app score`. Drug and indication are enough; value, cost_phase1, cost_phase2, cost_phase3
    and cost_review are optional.
    """
    if bool(file) == bool(sponsors):
        raise click.UsageError("Give either FILE or --sponsor NAME.")
    from p2app_orchestration.analyst.overrides import chance_in
    from p2app_orchestration.analyst.portfolio.holdings import (
        AMOUNTS,
        holdings_of_owners,
        holdings_of_sheet,
        with_experts,
    )
    from p2app_orchestration.analyst.portfolio.outlook import outlook_of
    from p2app_orchestration.analyst.scoring.sheet import read_sheet
    from p2app_orchestration.analyst.scoring.stored import StoredResult
    from p2app_orchestration.pages.portfolio import FILES, headlines, write_portfolio, year_lines
    from p2app_orchestration.pages.score_files import check_output
    from p2app_orchestration.pages.terminal import note_lines, plain
    from p2app_orchestration.schema.errors import InputError
    from p2app_orchestration.storage.writer import check_folder
    from p2app_orchestration.tables.reader.spelling import spelling_key

    try:
        rate = chance_in(discount_rate)
    except InputError as error:
        raise click.BadParameter(f"{discount_rate} {error}.", param_hint="--discount-rate") from error
    result = StoredResult.open(home, cutoff)
    name = file.stem if file else ", ".join(sponsors)
    # A sponsor's name gives a folder its letters and digits only.
    folder = out or Path(f"{name if file else spelling_key(name)[:60]}-portfolio")
    for written in FILES:
        check_output(folder / written, file, result)
    check_folder(folder, FILES, command="portfolio")
    if file:
        sheet = read_sheet(file, result.cutoff.snapshot, date_order)
        for warning in sheet.warnings:
            click.echo(f"Warning: {warning}", err=True)
        holdings = holdings_of_sheet(sheet, result)
    else:
        holdings = holdings_of_owners(sponsors, result)
        name = "; ".join(holdings.pairs.owner.value_counts().index)
    usual = {name: amount for name, amount in zip(AMOUNTS, (value, *(costs or ())), strict=False) if amount is not None}
    holdings = with_experts(replace(holdings, pairs=holdings.pairs.fillna(usual)), result, are_used=experts)
    portfolio = outlook_of(holdings, result.cutoff.date, rate, seed)
    page = write_portfolio(portfolio, name, result, folder, sources=[home, *([file] if file else [])])
    notes = note_lines(portfolio.rows)
    show(
        result, [f"Portfolio: {plain(name)}", *headlines(portfolio)], year_lines(portfolio), notes, [f"Picture: {page}"]
    )
