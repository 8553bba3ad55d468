"""An extract on which anything quadratic in a sponsor's or a pair's trials would show."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from p2app_orchestration.tables.extract import read_extract, write_extract

SPONSOR_TRIALS = 20_000
CROWDED_PAIRS, PAIR_TRIALS = 10, 500


def write_lopsided(source: Path, folder: Path) -> None:
    extract = read_extract(source)
    trials = extract.trials.copy()
    trials.loc[trials.sample(SPONSOR_TRIALS, random_state=0).index, "sponsors"] = "Giant Pharma"
    links = extract.trial_pairs.drop(columns="row_id")
    # Late outcomes, so that these pairs can use the trials: half train at 2015 and half are its holdout.
    is_usable = (trials.phase == "2") & (trials.status == "completed") & trials.end_date.dt.year.between(2005, 2013)
    crowded = extract.pairs[extract.pairs.outcome_date.dt.year.isin([2015, 2016])]
    crowded = crowded.groupby(crowded.outcome_date.dt.year).head(CROWDED_PAIRS // 2)[["drug_id", "indication_id"]]
    added = crowded.merge(trials.loc[is_usable, ["trial_id"]].head(PAIR_TRIALS), how="cross")
    links = pd.concat([links, added], ignore_index=True).drop_duplicates()
    links = links.assign(row_id=[str(number) for number in range(len(links))])
    write_extract(replace(extract, trials=trials, trial_pairs=links), folder)
