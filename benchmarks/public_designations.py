"""Whether orphan designations are found more often for drugs that had been approved when the list was made.

    python -m benchmarks.public_designations EXTRACT NEWER_ORPHAN_APPROVALS.csv --listed-on 2022-01-12 [--details]

The FDA renames a designation when its drug is approved. A newer list of orphan approvals shows which pairs had a
designation on the day of the imported list. Those that were approved only later were then listed as failures are.
"""

from datetime import datetime
from pathlib import Path

import click
import pandas as pd

from p2app_orchestration.importers.public.diseases.labels import approved_in
from p2app_orchestration.importers.public.drug_words import plain_drug_name
from p2app_orchestration.tables.extract import read_extract


def designated_pairs(folder: Path, newer: Path, listed_on: datetime) -> pd.DataFrame:
    """The extract's pairs that the newer list shows to have been designated by then, with the drug's first approval."""
    extract, rows = read_extract(folder), pd.read_csv(newer, dtype=str, encoding_errors="replace")
    known = pd.DataFrame(
        {
            "drug": rows["Generic Name"].fillna("").map(plain_drug_name),
            "indication_id": rows["Orphan Designation"].fillna("").map(approved_in),
            "designated": pd.to_datetime(rows["Date Designated"], format="mixed"),
            "approved": pd.to_datetime(rows["Marketing Approval Date"], format="mixed"),
        }
    )
    known["approved"] = known.groupby("drug")["approved"].transform("min")
    known = known[known["designated"] <= min(listed_on, pd.Timestamp(extract.snapshot))].explode("indication_id")
    names = extract.drugs.set_index("drug_id")["name"].map(plain_drug_name)
    pairs = extract.pairs.assign(drug=extract.pairs["drug_id"].map(names))[["drug", "indication_id", "orphan_date"]]
    return known.dropna().drop_duplicates(["drug", "indication_id"]).merge(pairs)


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(path_type=Path))
@click.argument("newer", type=click.Path(path_type=Path))
@click.option("--listed-on", type=click.DateTime(), required=True, help="The day of the imported list.")
@click.option("--details", is_flag=True, help="Show the pairs whose designation is missed.")
def main(folder: Path, newer: Path, listed_on: datetime, details: bool) -> None:
    pairs = designated_pairs(folder, newer, listed_on)
    if details:
        click.echo(pairs[pairs["orphan_date"].isna()].to_string(index=False))
    for is_later, found in pairs["orphan_date"].notna().groupby(pairs["approved"] > listed_on):
        click.echo(f"Approved {'after' if is_later else 'before'} the list: {found.sum()} of {len(found)}")


if __name__ == "__main__":
    main()
