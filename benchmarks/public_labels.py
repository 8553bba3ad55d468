"""Compares extracts' labels with well-known approvals and failures.

    python -m benchmarks.public_labels EXTRACT [EXTRACT ...] --list oncology [--details]

public_labels.csv is model-labelled, from memory: the month of each pair's first approval by the FDA, the EMA or the
PMDA, or none if it was never approved. docs/public.md says which rows the rules were developed on.
"""

from functools import cache
from pathlib import Path

import click
import pandas as pd

from p2app_orchestration.importers.public.diseases import diseases_in
from p2app_orchestration.importers.public.diseases.vocabulary import vocabulary
from p2app_orchestration.importers.public.drug_words import name_key, plain_drug_name
from p2app_orchestration.schema.columns import LIST_SEPARATOR
from p2app_orchestration.schema.extract import Extract
from p2app_orchestration.tables.extract import read_extract

REFERENCE = Path(__file__).with_suffix(".csv")
# The reference has months, so twelve months apart still counts.
WITHIN_MONTHS = 12


def _drug_ids(name: str, extract: Extract) -> list[str]:
    """By the extract's name or id; else by a synonym."""
    drugs, key = extract.drugs.set_index("drug_id"), _key(name)
    synonyms = drugs["synonyms"].dropna().str.split(LIST_SEPARATOR).explode()
    named = drugs.index[(drugs["name"].map(_key) == key) | (drugs.index.map(_key) == key)]
    return list(named) or list(synonyms.index[synonyms.map(_key) == key].unique())


@cache
def _key(name: str) -> str:
    return name_key(plain_drug_name(name))


def _disease(name: str) -> str:
    """The reference may have another spelling of a disease that is no Trialtrove type."""
    return name if name in vocabulary().diseases else min(diseases_in(name), default=name)


def labels_of(folder: Path, reference: pd.DataFrame) -> pd.DataFrame:
    """The reference, with each pair's status and the months by which its date is late."""
    extract = read_extract(folder)
    drugs = {name: _drug_ids(name, extract) for name in reference["drug"].unique()}
    trial_counts = extract.trial_pairs.groupby(["drug_id", "indication_id"]).size().rename("trials")
    pairs = extract.pairs.join(trial_counts, on=["drug_id", "indication_id"])
    labels = reference.assign(drug_id=reference["drug"].map(drugs), indication_id=reference["indication"].map(_disease))
    # Where one drug has several ids, the one with most trials counts, whatever its outcome.
    matched = labels.explode("drug_id").merge(pairs).sort_values("trials", ascending=False, kind="stable")
    matched = matched.drop_duplicates(["drug", "indication"])[["drug", "indication", "status", "outcome_date"]]
    labels = reference.merge(matched, how="left").assign(has_drug=labels["drug_id"].map(bool).to_numpy())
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
        "without a pair, the drug being absent": ~labels.loc[labels["is_due"] & ~has_pair, "has_drug"],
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
@click.option(
    "--list", "chosen", type=click.Choice(["oncology", "neurology", "all areas", "best known"]), required=True
)
@click.option("--details", is_flag=True, help="Show every pair.")
def main(extracts: tuple[Path, ...], chosen: str, details: bool) -> None:
    reference = pd.read_csv(REFERENCE).query("list == @chosen").drop(columns="list")
    labels = {str(folder): labels_of(folder, reference) for folder in extracts}
    for folder, rows in labels.items() if details else ():
        click.echo(f"{folder}\n{rows.to_string(index=False)}\n")
    click.echo(pd.DataFrame({folder: scores(rows) for folder, rows in labels.items()}).to_string())


if __name__ == "__main__":
    main()
