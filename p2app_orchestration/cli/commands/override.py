"""p2app override."""

from pathlib import Path

import click

from p2app_orchestration.cli.options import home_option
from p2app_orchestration.cli.result_options import date_order_option, show


@click.command("override")
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option("--pair", nargs=2, metavar="DRUG INDICATION", help="One pair, in place of FILE.")
@click.option("--probability", metavar="40%", help="With --pair: the expert's chance of approval, or `withdrawn`.")
@click.option("--author", help="With --pair: whose it is.")
@click.option("--reason", help="With --pair: why.")
@date_order_option
@home_option
def command(
    file: Path | None,
    pair: tuple[str, str] | None,
    probability: str | None,
    author: str | None,
    reason: str | None,
    date_order: str | None,
    home: Path,
) -> None:
    """Keep experts' own chances of approval beside the model's, or list them.

    FILE has the columns drug, indication, probability, author, reason and, optionally, date.
    """
    opinion = {"probability": probability, "author": author, "reason": reason}
    if (file and pair) or not all(bool(value) == bool(pair) for value in opinion.values()):
        raise click.UsageError("Give either FILE, or --pair with --probability, --author and --reason.")
    import pandas as pd

    from p2app_orchestration.analyst.overrides import PAIR, add_overrides, overrides_of_result, read_given
    from p2app_orchestration.analyst.scoring.stored import StoredResult
    from p2app_orchestration.pages.terminal import aligned, percent, plain

    result = StoredResult.open(home)
    _ = result.model
    done = []
    if file or pair:
        typed = pd.DataFrame(
            [dict(zip(("drug", "indication"), pair or (), strict=False)) | opinion], index=[1], dtype="str"
        )
        given = read_given(file, date_order) if file else typed.assign(date=pd.Series(dtype="datetime64[us]"))
        kept = add_overrides(given, file or "--pair", result)
        done = [f"Overrides kept: {len(kept)}. The next `p2app run` shows them in the report."]
    rows = overrides_of_result(result)
    if rows.empty:
        show(result, done, ["No open pair has an expert's number."])
        return
    rows = rows.merge(result.read("forecast/forecast", [*PAIR, "prob_approval"]), on=PAIR)
    columns = {
        "Drug": rows.drug.map(plain),
        "Indication": rows.indication.map(plain),
        "Model": rows.prob_approval.map(percent),
        "Expert": rows.probability.map("{:.1%}".format),
        "Why": rows.note.map(plain),
    }
    show(result, done, aligned(columns, right=["Model", "Expert"]))
