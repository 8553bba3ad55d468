"""Running counts per sponsor, investigator, drug, mechanism and indication, to be read as of any date."""

import numpy as np
import pandas as pd

from p2app_orchestration.storage.sql import Tables, run_sql_steps

HISTORY_SQL = ("history/pair_holders", "history/trial_holders", "history/events", "history/drug_starts")
KEYS = ["holder_id", "event_date"]


def build_histories(known: Tables) -> Tables:
    tables = run_sql_steps(HISTORY_SQL, keep=HISTORY_SQL[2:], tables=known)
    return {"running_counts": _accumulate(tables["events"]), "drug_starts": tables["drug_starts"]}


def _accumulate(events: pd.DataFrame) -> pd.DataFrame:
    """One row per holder and day: its counts up to and including that day. 17 SQL windows cost ten times as much."""
    keys = events[KEYS]
    ends_day = np.flatnonzero((keys != keys.shift(-1)).any(axis=1))
    holder_start = np.searchsorted(keys.holder_id, keys.holder_id.iloc[ends_day])
    counts = {}
    for name, flags in events.drop(columns=KEYS).items():
        before = np.concatenate([[0], flags], dtype=np.int32).cumsum(dtype=np.int32)
        counts[str(name)] = before[ends_day + 1] - before[holder_start]
    return keys.iloc[ends_day].reset_index(drop=True).assign(**counts)
