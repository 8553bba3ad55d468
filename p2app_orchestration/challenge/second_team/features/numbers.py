"""The second team's numbers: those given, past rates in place of ids, and the sponsor clusters."""

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from p2app_orchestration.schema.track_records import TRACK_RECORD_COLUMNS

# Predictors are an allow-list. The team left the drug's name out, as a leak.
GIVEN_NUMBERS = (
    "target_accrual",
    "actual_accrual",
    "sites",
    "duration_days",
    "min_age_years",
    "max_age_years",
    *TRACK_RECORD_COLUMNS,
)
# The ids that are replaced by their past.
ID_COLUMNS = {"drug": "drug_id", "indication": "indication_id", "disease_group": "disease_group"}
PSEUDO_COUNT_QUANTILE = 0.15


def past_rates(table: pd.DataFrame) -> pd.DataFrame:
    """In place of each id: its training trials of earlier years, and the share of them whose pair was approved.

    A pair's trials all have its year, so its own outcome is never counted.
    """
    columns = {}
    for holder, id_column in ID_COLUMNS.items():
        keys = [id_column, "year"]
        yearly = table.groupby(keys, dropna=False).is_approved.agg(["count", "sum"])
        earlier = table[keys].join(yearly.groupby(level=id_column, dropna=False).cumsum() - yearly, on=keys)
        pseudo_count = _pseudo_count(yearly["count"].groupby(level=id_column).sum().loc[lambda trials: trials > 0])
        columns[f"{holder}_earlier_trials"] = earlier["count"]
        columns[f"{holder}_approved_share"] = earlier["sum"] / (earlier["count"] + pseudo_count)
    return pd.DataFrame(columns, dtype=float)


def track_record_shares(table: pd.DataFrame) -> pd.DataFrame:
    """Per sponsor and investigator: the shares of pairs approved, and of trials positive, completed and running."""
    columns = {}
    for holder in ("sponsor", "investigator"):
        approved = table[f"{holder}_approved_pairs"]
        columns[f"{holder}_resolved_pairs"] = resolved = approved + table[f"{holder}_failed_pairs"]
        shares = {"approved": (approved, resolved)}
        for phase in ("phase1", "phase2", "phase3"):
            trials, completed, terminated, positive, negative = (
                table[f"{holder}_{phase}_{count}"]
                for count in ("trials", "completed", "terminated", "positive", "negative")
            )
            shares[f"{phase}_positive"] = (positive, positive + negative)
            shares[f"{phase}_completed"] = (completed, completed + terminated)
            shares[f"{phase}_in_progress"] = ((trials - completed - terminated).clip(lower=0), trials)
        for name, (part, whole) in shares.items():
            columns[f"{holder}_{name}_share"] = part / (whole + _pseudo_count(whole))
    return pd.DataFrame(columns)


def hopeful(table: pd.DataFrame) -> np.ndarray:
    """+1 for a positive result, -1 for a negative one or any termination, else 0."""
    return np.select([table.is_positive, table.is_negative | (table.status == "terminated")], [1, -1], 0)


def is_low_yield_sponsor(table: pd.DataFrame) -> np.ndarray:
    """The lower of two lines through the origin in the plot of sponsors' positive against all phase 2 trials.

    A sponsor without a trial is on the upper one.
    """
    trials = table.sponsor_phase2_trials.fillna(0).to_numpy(dtype=float)
    has_trials = trials > 0
    shares = (table.sponsor_phase2_positive.fillna(0).to_numpy(dtype=float) / np.maximum(trials, 1))[:, None]
    if len(np.unique(shares[has_trials])) < 2:
        return np.zeros(len(table), dtype=bool)
    # Weighing shares by their trials is least squares on the lines, with a binomial's variance.
    mean, spread = np.average(shares[:, 0], weights=trials), shares[has_trials].std()
    lines = KMeans(2, init=[[mean - spread / 2], [mean + spread / 2]], n_init=1)
    lines.fit(shares[has_trials], sample_weight=trials[has_trials])
    return has_trials & (shares[:, 0] < lines.cluster_centers_.mean())


def _pseudo_count(counts: pd.Series) -> float:
    """Added to a denominator, so that one success in one is not a rate of 100%."""
    return float(np.fmax(counts.quantile(PSEUDO_COUNT_QUANTILE), 1))
