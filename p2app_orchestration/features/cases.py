"""Describes cases: pairs on an as-of date. The challenge's training, holdout and open pairs come through here."""

import pandas as pd

from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.storage.sql import Tables, run_sql, run_sql_steps

PAIR_SQL = (
    "history/pair_holders",
    "history/trial_holders",
    "features/case_trials",
    "history/read_dates",
    "history/track_records",
    "history/holder_counts",
    "features/programmes",
    "features/drug_records",
    "features/pair_features",
)
TRIAL_SQL = ("features/trial_rows", "features/mechanism_counts")


def describe_cases(
    cases: pd.DataFrame, own: Tables, histories: Tables, cutoff: Cutoff, *, with_trials: bool = False
) -> Tables:
    """Features of `cases` (pair_id, as_of_date and any columns to carry along).

    A pair's own trials are read from `own` up to its as-of date, and all else from `histories` up to the earlier
    of that date and the cutoff.
    """
    steps: tuple[str, ...] = PAIR_SQL + TRIAL_SQL if with_trials else PAIR_SQL
    if cutoff.is_presplit:
        steps = tuple(name.replace("history/track_records", "history/supplied/track_records") for name in steps)
    cases = cases.reset_index(drop=True).reset_index(names="case_id")
    return run_sql_steps(
        steps, keep=steps[len(PAIR_SQL) - 1 :], tables=own | histories | {"cases": cases}, cutoff_date=cutoff.date
    )


def known_cases(known: Tables) -> pd.DataFrame:
    """Training and open pairs, each at its prediction date and with its course up to the cutoff."""
    cases = known["known_pairs"].rename(columns={"prediction_date": "as_of_date"}).drop(columns="first_end_date")
    return cases.merge(run_sql("features/courses", tables=known), on="pair_id", validate="one_to_one")


def holdout_cases(holdout_rows: pd.DataFrame) -> pd.DataFrame:
    """Holdout pairs, each at its prediction date."""
    cases = holdout_rows[["pair_id", "prediction_date"]].drop_duplicates().sort_values("pair_id")
    return cases.rename(columns={"prediction_date": "as_of_date"})


def describe_known_pairs(known: Tables, histories: Tables, cutoff: Cutoff) -> Tables:
    return describe_cases(known_cases(known), known, histories, cutoff, with_trials=True)


def describe_holdout_pairs(holdout: Tables, histories: Tables, cutoff: Cutoff) -> Tables:
    return describe_cases(holdout_cases(holdout["holdout_rows"]), holdout, histories, cutoff, with_trials=True)
