"""p2app score."""

from datetime import date
from pathlib import Path

import click

from p2app_orchestration.cli.options import home_option, overwrite_option, require_unused
from p2app_orchestration.cli.result_options import cutoff_option, date_order_option, show
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.storage.process import lasting_objects


def _what_ifs(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    parts = [text.partition("=") for text in texts]
    if not all(name.strip() and sign for name, sign, _ in parts):
        raise click.BadParameter("write it as NAME=VALUE, such as phase3=started.")
    changes = {name.strip(): value.strip() for name, _, value in parts}
    if len(changes) < len(parts):
        raise click.BadParameter("a name is given twice; compare two values in two runs.")
    return changes


@click.command("score")
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option("--pair", nargs=2, metavar="DRUG INDICATION", help="Score one pair of the extract, in place of FILE.")
@click.option("--template", type=click.Path(path_type=Path), help="Write a sheet to fill in (.xlsx or .csv), and stop.")
@click.option(
    "--set",
    "what_if",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_what_ifs,
    help="A what-if for every pair, such as readout=positive, phase3=started, filing=yes or sponsors=NAME. Repeatable.",
)
@click.option("--out", type=click.Path(path_type=Path, dir_okay=False), help="Write all columns to a .csv or .xlsx.")
@overwrite_option
@cutoff_option
@date_order_option
@home_option
def command(
    file: Path | None,
    pair: tuple[str, str] | None,
    template: Path | None,
    what_if: dict[str, str],
    out: Path | None,
    overwrite: bool,
    cutoff: int | None,
    date_order: str | None,
    home: Path,
) -> None:
    """Score your own pairs, or the extract's under a what-if.

    FILE (CSV, Excel or Parquet) has a row per trial. A row with only a drug and an indication stands for that pair as
    the extract has it.
    """
    if sum(given is not None for given in (file, pair, template)) != 1:
        raise click.UsageError("Give one of FILE, --pair DRUG INDICATION or --template FILE.")
    with lasting_objects():
        import pandas as pd

        from p2app_orchestration.analyst.explanation import steps_of
        from p2app_orchestration.analyst.scoring.scores import SCORE_COLUMNS, score_sheet
        from p2app_orchestration.analyst.scoring.sheet import read_sheet
        from p2app_orchestration.analyst.scoring.stored import StoredResult
        from p2app_orchestration.forecast.states import facts_of
        from p2app_orchestration.pages.score_files import check_output, is_workbook, write_table, write_template
        from p2app_orchestration.pages.terminal import note_lines, pair_lines, plain, step_lines

    if template:
        try:
            day = StoredResult.open(home, cutoff).cutoff.date
        except InputError:
            day = date.today()
        write_template(template, day)
        click.echo(f"Wrote {template}. Put your own trials in place of its example, one to a row, and score it.")
        return

    result = StoredResult.open(home, cutoff)
    if out:
        is_workbook(out)
        check_output(out, file, result)
        require_unused(out, overwrite)
    ids = [[result.drugs.find(pair[0]), result.indications.find(pair[1])]] if pair else []
    sheet = read_sheet(file or pd.DataFrame(ids, columns=["drug", "indication"]), result.cutoff.snapshot, date_order)
    for warning in sheet.warnings:
        click.echo(f"Warning: {warning}", err=True)
    scores = score_sheet(sheet, result, what_if)
    table = scores.table
    if out:
        write_table(table, out, SCORE_COLUMNS, result, sheet=file, overwrite=overwrite)
    steps = []
    if len(table) == 1:
        only = table.iloc[0]
        steps = step_lines(only, steps_of(only, scores.contributions.iloc[0], facts_of(scores.states).iloc[0]))
    show(
        result,
        [f"What if {plain(table.what_if.iloc[0])}"] if what_if else [],
        pair_lines(table) if what_if or not steps else [],
        steps,
        note_lines(table),
        [f"Wrote {out}" if out else "Add --out FILE.xlsx or FILE.csv for all pairs and columns."],
    )
