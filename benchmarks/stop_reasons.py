"""How well the reasons for stopping agree with the classes that Open Targets' model gave them.

    python -m benchmarks.stop_reasons DATA/stop_reasons.parquet [--half development]

The rules were developed on one half, so the held-back half is the fair figure. Both sides are model-labelled.
"""

import zlib
from pathlib import Path

import click
import pandas as pd

from p2app_orchestration.importers.public import stop_reasons

_THEIRS = {
    "Negative": "lack of efficacy",
    "Safety_Sideeffects": "safety",
    "Success": "early success",
    "Endpoint_Met": "early success",
    "Insufficient_Enrollment": "poor enrolment",
    "Business_Administrative": "business or funding",
}
_OURS = {
    stop_reasons.LACK_OF_EFFICACY: "lack of efficacy",
    stop_reasons.UNSAFE: "safety",
    stop_reasons.EARLY_POSITIVE: "early success",
    stop_reasons.POOR_ENROLMENT: "poor enrolment",
}


def classified(path: Path, half: str) -> pd.DataFrame:
    """A text is always in the same half, however often it is repeated."""
    rows = pd.read_parquet(path).dropna(subset="why_stopped")
    is_held_back = rows["why_stopped"].map(lambda text: zlib.crc32(" ".join(text.casefold().split()).encode()) % 2 == 1)
    rows = rows[is_held_back == (half == "held back")]
    reasons = rows["why_stopped"].map(stop_reasons.stop_reason)
    ours = reasons.map(_OURS).mask(reasons.str.contains("Business|funding"), "business or funding")
    return rows.assign(ours=ours.fillna("other"), theirs=rows["model_label"].map(_THEIRS).fillna("other"))


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--half", type=click.Choice(["held back", "development"]), default="held back")
def main(path: Path, half: str) -> None:
    rows = classified(path, half)
    agrees = rows["ours"] == rows["theirs"]
    table = pd.DataFrame(
        {
            "reasons": rows["theirs"].value_counts(),
            "found": agrees.groupby(rows["theirs"]).mean(),
            "right when given": agrees.groupby(rows["ours"]).mean(),
        }
    )
    click.echo(table.to_string(float_format="{:.0%}".format))
    click.echo(f"Agreement on {len(rows):,} reasons: {agrees.mean():.1%}")


if __name__ == "__main__":
    main()
