"""How many of the FDA's new drugs get their approval in an imported extract.

    python -m benchmarks.public_new_drugs EXTRACT AACT_FOLDER FDA_NEW_DRUGS.csv [--details]

It counts the single-ingredient therapeutics of 2008 to 2015 that a phase 2 or 3 trial names. Names are matched as plain
text, not by the importer. A drug passes if one of its pairs is approved by the FDA's date.
"""

import re
from pathlib import Path

import click
import pandas as pd

from p2app_orchestration.tables.extract import read_extract

YEARS = (2008, 2015)
DIAGNOSTIC = r"imaging|diagnos|contrast|echocardio|lymphatic mapping|cystoscop|tomograph"
# Words before or after an ingredient's own name.
NOT_THE_NAME = r"^(?:ado|ziv|tbo)-|-[a-z]{4}$| \(.*|(?: (?:\w+(?:ate|ide)|(?:di)?sodium|calcium|dimeglumine))+$"


def new_drugs(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path, dtype=str, encoding_errors="replace")
    drugs = pd.DataFrame(
        {
            "name": rows["Active Ingredient/Moiety"].str.lower().str.strip(),
            "day": pd.to_datetime(rows["FDA Approval Date"]),
            "use": rows["Approved Use(s)"].fillna(rows["Abbreviated Indication(s)"]),
        }
    )
    is_single = ~drugs["name"].str.contains(r",|;| and ")
    is_therapeutic = ~drugs["use"].str[:300].str.contains(DIAGNOSTIC, case=False)
    drugs = drugs[drugs["day"].dt.year.between(*YEARS) & is_single & is_therapeutic]
    return drugs.assign(name=drugs["name"].str.replace(NOT_THE_NAME, "", regex=True))


def named_in_trials(aact: Path) -> str:
    studies = pd.read_parquet(aact / "studies.parquet")
    interventions = pd.read_parquet(aact / "interventions.parquet")
    late = studies.loc[studies["phase"].str.contains("2|3", na=False), "nct_id"]
    return "\n".join(interventions.loc[interventions["nct_id"].isin(late), "name"]).lower()


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(path_type=Path))
@click.argument("aact", type=click.Path(path_type=Path))
@click.argument("fda", type=click.Path(path_type=Path))
@click.option("--details", is_flag=True, help="Show the drugs that are missed.")
def main(folder: Path, aact: Path, fda: Path, details: bool) -> None:
    extract, text = read_extract(folder), named_in_trials(aact)
    drugs = new_drugs(fda)
    drugs = drugs[[bool(re.search(rf"\b{re.escape(name)}\b", text)) for name in drugs["name"]]]
    names = (extract.drugs["name"] + "|" + extract.drugs["synonyms"].fillna("")).str.lower()
    missed = []
    for name, day in zip(drugs["name"], drugs["day"], strict=True):
        ids = extract.drugs.loc[names.str.contains(name, regex=False), "drug_id"]
        pairs = extract.pairs[extract.pairs["drug_id"].isin(ids)]
        if not ((pairs["status"] == "approved") & (pairs["outcome_date"] <= day)).any():
            found = pairs[["drug_id", "indication_id", "status", "outcome_date"]].astype(str).to_numpy().tolist()
            missed.append(f"{name}, {day:%Y-%m-%d}: {found[:4]}")
    click.echo("\n".join(missed) if details else "")
    click.echo(f"{len(drugs) - len(missed)} of {len(drugs)} ({1 - len(missed) / len(drugs):.1%})")


if __name__ == "__main__":
    main()
