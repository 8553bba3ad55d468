"""p2app portfolio."""

from pathlib import Path

import click

from p2app_orchestration.cli.options import home_option
from p2app_orchestration.cli.result_options import cutoff_option, date_order_option, show


@click.command("portfolio")
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option(
    "--sponsor", "sponsors", multiple=True, metavar="NAME", help="Its open pairs, in place of FILE. Repeatable."
)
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
    out: Path | None,
    seed: int,
    cutoff: int | None,
    date_order: str | None,
    home: Path,
) -> None:
    """Show how many of a set of pairs will be approved, by when, and their risk-adjusted value.

    FILE is a sheet as for `p2app score`: drug and indication are enough, and a column `value` is optional.
    """
    if bool(file) == bool(sponsors):
        raise click.UsageError("Give either FILE or --sponsor NAME.")
    from p2app_orchestration.analyst.portfolio.outlook import portfolio_of_sheet, portfolio_of_sponsors
    from p2app_orchestration.analyst.scoring.sheet import read_sheet
    from p2app_orchestration.analyst.scoring.stored import StoredResult
    from p2app_orchestration.pages.portfolio import FILES, headlines, write_portfolio, year_lines
    from p2app_orchestration.pages.score_files import check_output
    from p2app_orchestration.pages.terminal import note_lines
    from p2app_orchestration.tables.reader.spelling import spelling_key

    result = StoredResult.open(home, cutoff)
    name = file.stem if file else ", ".join(sponsors)
    # A sponsor's name gives a folder its letters and digits only.
    folder = out or Path(f"{name if file else spelling_key(name)[:60]}-portfolio")
    for written in FILES:
        check_output(folder / written, file, result)
    if file:
        sheet = read_sheet(file, result.cutoff.snapshot, date_order)
        for warning in sheet.warnings:
            click.echo(f"Warning: {warning}", err=True)
        portfolio = portfolio_of_sheet(sheet, result, seed)
    else:
        portfolio = portfolio_of_sponsors(sponsors, result, seed)
    page = write_portfolio(portfolio, name, result, folder)
    show(result, headlines(portfolio), year_lines(portfolio), note_lines(portfolio.pairs), [f"Picture: {page}"])
