"""Writes an extract as the 2019 challenge's two flat files."""

from pathlib import Path

import pandas as pd

from p2app_orchestration.importers.challenge.flat_file import HEADERS
from p2app_orchestration.schema.track_records import TRACK_RECORD_COLUMNS

PAIR = ["drug_id", "indication_id"]
BRACKETED = [
    *("origins", "attributes", "therapeutic_areas", "design_keywords", "disease_types", "mechanisms"),
    *("patient_segments", "sponsors", "sponsor_types", "locations", "outcomes"),
]


def challenge_rows(extract, cutoff):
    """The usable phase 2 trials of the resolved pairs, with `label` and `is_training`, under the extract's names."""
    trials = extract.trials.drop(columns=["status", "duration_days"]).assign(trial_status=extract.trials.status)
    rows = extract.trial_pairs[["trial_id", *PAIR, "row_id"]].merge(trials).merge(extract.pairs).merge(extract.drugs)
    last_end = rows.end_date.where(rows.phase.isin(["1/2", "2", "2/3", "3"])).groupby([rows[n] for n in PAIR])
    presumed = (last_end.transform("max") + pd.DateOffset(years=1)).clip(upper=pd.Timestamp(extract.snapshot))
    rows["outcome_date"] = rows.outcome_date.fillna(presumed.where(rows.status == "failed"))
    rows = rows[
        rows.phase.isin(["1/2", "2", "2/3"])
        & rows.trial_status.isin(["completed", "terminated"])
        & (rows.end_date <= rows.outcome_date)
    ].dropna(subset=["sponsors", "disease_types"])
    approvals = extract.pairs[extract.pairs.status == "approved"]
    first_approval = rows.drug_id.map(approvals.groupby("drug_id").outcome_date.min()).astype(rows.end_date.dtype)
    return rows.assign(
        label=(rows.status == "approved").astype(int),
        is_training=rows.outcome_date.dt.year <= cutoff,
        end_year=rows.end_date.dt.year,
        duration_days=(rows.end_date - rows.start_date).dt.days,
        prior_approval=(first_approval < rows.end_date).astype(int),
        **_track_records(extract, rows),
    )


def write_challenge_files(extract, folder: Path, cutoff: int = 2015) -> tuple[Path, Path]:
    """Write the training and test files, and answers.csv. Of the track records, only sponsors' trials are counted."""
    rows = challenge_rows(extract, cutoff)
    flat = rows.assign(
        prior_approval=rows.prior_approval.map({1: "[]", 0: "['0']"}),
        **{name: "[" + rows[name] + "]" for name in BRACKETED},
    )
    flat = flat[list(HEADERS.values())].set_axis(list(HEADERS), axis="columns").convert_dtypes()
    folder.mkdir(parents=True, exist_ok=True)
    training, test = folder / "training_data_2015_split_on_outcome.csv", folder / "testing_phase2_release.csv"
    flat[rows.is_training].to_csv(training)
    flat[~rows.is_training].drop(columns="outcome").to_csv(test)
    flat.loc[~rows.is_training, ["row_id", "outcome"]].to_csv(folder / "answers.csv", index=False)
    return training, test


def _track_records(extract, rows):
    """The lead sponsor's trials of each phase that ended before the row's trial did."""
    counts = dict.fromkeys(TRACK_RECORD_COLUMNS, 0)
    asked = rows[["end_date"]].assign(sponsor=rows.sponsors.str.split("|").str[0].astype("str")).sort_values("end_date")
    ended = extract.trials.dropna(subset=["end_date", "sponsors"]).sort_values("end_date")
    ended = ended.assign(sponsor=ended.sponsors.str.split("|").str[0].astype("str"))
    for phase in "123":
        past = ended.loc[ended.phase == phase, ["end_date", "sponsor"]]
        past = past.assign(count=past.groupby("sponsor").cumcount() + 1)
        found = pd.merge_asof(asked, past, on="end_date", by="sponsor", allow_exact_matches=False)
        counts[f"sponsor_phase{phase}_trials"] = found["count"].fillna(0).set_axis(asked.index)
    return counts
