"""Compares extracts' labels with well-known approvals and failures.

    python -m benchmarks.public_labels EXTRACT [EXTRACT ...] --list oncology [--details]

public_labels.csv is model-labelled, from memory: the month of each pair's first approval by the FDA, the EMA or the
PMDA, or none if it was never approved. The rules were developed on every list but the held-back one.
"""

from pathlib import Path

import click
import pandas as pd

from p2app_orchestration.importers.public.drug_words import plain_drug_name
from p2app_orchestration.tables.extract import read_extract

REFERENCE = Path(__file__).with_suffix(".csv")
# The reference has months, so twelve months apart still counts.
WITHIN_MONTHS = 12


def labels_of(folder: Path, reference: pd.DataFrame) -> pd.DataFrame:
    """The reference, with each pair's status and the months by which its date is late."""
    extract = read_extract(folder)
    pairs = extract.pairs.assign(
        drug=extract.pairs["drug_id"].map(extract.drugs.set_index("drug_id")["name"].map(plain_drug_name)),
        indication=extract.pairs["indication_id"].map(extract.indications.set_index("indication_id")["name"]),
    )
    # Where salts of a drug stand apart, the extract is credited with the best of them.
    pairs = pairs.assign(is_approved=pairs["status"] == "approved")
    pairs = pairs.sort_values(["is_approved", "outcome_date"], ascending=[False, True])
    pairs = pairs.drop_duplicates(["drug", "indication"])[["drug", "indication", "status", "outcome_date"]]
    labels = reference.merge(pairs, how="left", validate="one_to_one")
    true = pd.to_datetime(labels["month"])
    found = labels["outcome_date"].where(labels["status"] == "approved")
    months_late = (found.dt.year - true.dt.year) * 12 + found.dt.month - true.dt.month
    return labels.assign(is_due=true <= pd.Timestamp(extract.snapshot), months_late=months_late)


def scores(labels: pd.DataFrame) -> dict[str, str]:
    """Approvals are counted among the pairs that the extract has: a sample lacks the trials of the others."""
    has_pair = labels["status"].notna()
    approvals, others = labels[has_pair & labels["is_due"]], labels[has_pair & ~labels["is_due"]]
    checks = {
        "approvals that have a pair": has_pair[labels["is_due"]],
        "found": approvals["status"] == "approved",
        "dated within a year": approvals["months_late"].abs() <= WITHIN_MONTHS,
        "over a year early": approvals["months_late"] < -WITHIN_MONTHS,
        "over a year late": approvals["months_late"] > WITHIN_MONTHS,
        "called failed": approvals["status"] == "failed",
        "never or only later approved, but called approved": others["status"] == "approved",
    }
    return {name: f"{passed.sum()} of {len(passed)}" for name, passed in checks.items()}


@click.command(help=__doc__)
@click.argument("extracts", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--list", "chosen", type=click.Choice(["oncology", "neurology", "all areas", "held back"]), required=True)
@click.option("--details", is_flag=True, help="Show every pair.")
def main(extracts: tuple[Path, ...], chosen: str, details: bool) -> None:
    reference = pd.read_csv(REFERENCE).query("list == @chosen").drop(columns="list")
    labels = {str(folder): labels_of(folder, reference) for folder in extracts}
    for folder, rows in labels.items() if details else ():
        click.echo(f"{folder}\n{rows.to_string(index=False)}\n")
    click.echo(pd.DataFrame({folder: scores(rows) for folder, rows in labels.items()}).to_string())


if __name__ == "__main__":
    main()
