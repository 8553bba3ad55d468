"""p2app analyse: the statistical tools, on any table."""

from pathlib import Path
from typing import Any

import click

_NEED_TREATMENT = {
    "treated": "--treated",
    "control": "--control",
    "covariates": "--covariate",
    "endpoints": "--endpoint",
    "lower_is_better": "--lower-is-better",
    "margins": "--margin",
}


def _margins(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> dict[str, float]:
    parts = [text.rpartition("=") for text in texts]
    if not all(name for name, _, _ in parts):
        raise click.BadParameter("write it as COLUMN=NUMBER.")
    return {name: click.FloatRange(min=0)(number) for name, _, number in parts}


def _columns(*names: str, help: str, metavar: str = "COLUMN", **options: Any) -> Any:
    return click.option(*names, multiple=True, metavar=metavar, help=f"{help} Repeatable.", **options)


@click.command("analyse")
@click.argument("table", type=click.Path(path_type=Path))
@click.option("--outcome", required=True, metavar="COLUMN", help="What to explain: two classes or a number.")
@click.option(
    "--positive", metavar="VALUE", help="The class to predict. By default 1, yes or the like, else the rarer."
)
@click.option("--group", metavar="COLUMN", help="Rows that belong together. By default, an id that repeats.")
@click.option("--image", metavar="COLUMN", help="Paths of images, relative to the table. Needs p2app[images].")
@_columns("--ignore", "ignored", help="Leave a column out, such as one recorded after the outcome.")
@_columns("--category", "categories", help="Read a column as categories, such as numeric codes.")
@click.option("--treatment", metavar="COLUMN", help="Compare two arms, and look for subgroups.")
@click.option("--treated", metavar="VALUE", help="The treated arm.")
@click.option("--control", metavar="VALUE", help="The control arm.")
@_columns("--covariate", "covariates", help="Form subgroups from these columns only.")
@_columns("--endpoint", "endpoints", metavar="COLUMN[=VALUE]", help="A further outcome for the subgroups.")
@_columns("--lower-is-better", help="An outcome or endpoint that the treatment should reduce.")
@_columns("--margin", "margins", metavar="COLUMN=NUMBER", callback=_margins, help="A non-inferiority margin.")
@click.option(
    "--fdr",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.1,
    show_default=True,
    help="The false discovery rate of screening.",
)
@click.option("--sheet", help="The sheet of a workbook.")
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, show_default=True, help="For splits and forests.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for report.html, screening.csv and predictions.csv.  [default: ./TABLE-analysis]",
)
def command(table: Path, fdr: float, sheet: str | None, seed: int, out: Path | None, **roles: Any) -> None:
    """Screen, predict, map and find subgroups in any table (CSV, Excel or Parquet), and write a short report."""
    if roles["treatment"] is None and (given := [option for name, option in _NEED_TREATMENT.items() if roles[name]]):
        raise click.UsageError(f"{given[0]} needs --treatment.")
    from p2app_orchestration.analyst.table_analysis.analysis import analyse
    from p2app_orchestration.analyst.table_analysis.roles import Roles
    from p2app_orchestration.pages.table_analysis import RESULT_FILES, summary_lines, write_analysis
    from p2app_orchestration.storage.writer import check_folder

    folder = out or Path(f"{table.stem}-analysis")
    if table.resolve() in {(folder / name).resolve() for name in RESULT_FILES}:
        raise click.UsageError(f"The results would overwrite {table}; choose another --out.")
    check_folder(folder, RESULT_FILES, command="analyse")
    analysis = analyse(
        table, Roles(**roles), sheet=sheet, fdr=fdr, seed=seed, progress=lambda step: click.echo(f"{step}...", err=True)
    )
    report = write_analysis(analysis, folder)
    click.echo("\n".join(summary_lines(analysis)))
    click.echo(f"Report: {report}")
