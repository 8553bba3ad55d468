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
# Whose ids are replaced by their past, and the phases that are counted for each.
HOLDERS = {
    "drug": (2, 3),
    "indication": (2, 3),
    "disease_group": (2, 3),
    "sponsor": (1, 2, 3),
    "investigator": (1, 2, 3),
}
PSEUDO_COUNT_QUANTILE = 0.15


def past_rates(table: pd.DataFrame) -> pd.DataFrame:
    """Per holder: its resolved pairs and trials so far, and the shares approved, positive, completed and running."""
    columns = {}
    for holder, phases in HOLDERS.items():
        approved = table[f"{holder}_approved_pairs"]
        columns[f"{holder}_resolved_pairs"] = resolved = approved + table[f"{holder}_failed_pairs"]
        columns[f"{holder}_approved_share"] = approved / _padded(resolved)
        for phase in phases:
            trials, completed, terminated, positive = (
                table[f"{holder}_phase{phase}_{count}"] for count in ("trials", "completed", "terminated", "positive")
            )
            if trials.name not in GIVEN_NUMBERS:
                columns[trials.name] = trials
            running, padded = (trials - completed - terminated).clip(lower=0), _padded(trials)
            for name, count in (("positive", positive), ("completed", completed), ("in_progress", running)):
                columns[f"{holder}_phase{phase}_{name}_share"] = count / padded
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


def _padded(counts: pd.Series) -> pd.Series:
    """With a pseudo-count, so that one success in one is not a rate of 100%."""
    return counts + np.fmax(counts.quantile(PSEUDO_COUNT_QUANTILE), 1)
