"""What the analyses share: the pairs that they study, and the form of their findings."""

from dataclasses import dataclass

import pandas as pd

from p2app_orchestration.features.pair_terms import first_trials
from p2app_orchestration.storage.sql import Tables


@dataclass(frozen=True)
class Findings:
    """`tables` are saved beside the page. Each analysis adds whatever else its section needs."""

    tables: Tables


@dataclass(frozen=True)
class RuledOut:
    """Why the data do not allow an analysis."""

    cause: str


def resolved_pairs(known: Tables) -> pd.DataFrame:
    """One row per training pair, with its first usable trial's columns and that trial's `year`."""
    pairs, trials = known["pair_features"].dropna(subset="is_approved"), known["trial_rows"]
    # Where both levels have a column, the trial's own value is the finer one.
    pairs = pairs.drop(columns=trials.columns.intersection(pairs.columns).drop("case_id"))
    rows = first_trials(trials.merge(pairs, on="case_id", validate="many_to_one"))
    return rows.assign(year=rows.end_date.dt.year, is_approved=rows.is_approved.astype(int))
