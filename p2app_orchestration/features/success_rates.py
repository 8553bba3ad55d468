"""Rates of approval from phase 2: as counted among resolved pairs, and allowing for the pairs still open."""

import numpy as np
import pandas as pd

from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.storage.sql import Tables, run_sql

RATE_SQL = ("history/expanding_rates", "history/life_table")
OVERALL = "All pairs"
# Each year's hazards in a segment start from the overall ones, with the weight of this many pairs.
PRIOR_PAIRS = 20.0


def success_rates_at(known: Tables, cutoff: Cutoff) -> Tables:
    """`expanding` windows, and `by_group` and `by_area` with the censoring-adjusted `benchmark_rate`.

    A pre-split extract has neither dates nor open pairs, so only its `expanding` rates have rows.
    """
    dated = known | {"known_pairs": known["known_pairs"].head(0)} if cutoff.is_presplit else known
    return {"expanding": run_sql("history/expanding_rates", tables=known)} | {
        name: eventual_rates(run_sql("history/life_table", tables=dated, cutoff_date=cutoff.date, by_area=by_area))
        for name, by_area in (("by_group", False), ("by_area", True))
    }


def eventual_rates(life_table: pd.DataFrame) -> pd.DataFrame:
    """Per segment and overall: the Aalen-Johansen estimate of eventual approval, and the counts behind it."""
    counts = ["at_risk", "approved_count", "failed_count"]
    overall = life_table.groupby("year")[counts].sum()
    overall_hazards = overall[counts[1:]].to_numpy() / np.maximum(overall[["at_risk"]].to_numpy(), 1)
    rows = [(OVERALL, overall, overall_hazards)] if len(overall) else []
    for segment, years in life_table.groupby("segment"):
        own = years.set_index("year")[counts].reindex(overall.index, fill_value=0)
        events = own[counts[1:]].to_numpy() + PRIOR_PAIRS * overall_hazards
        rows.append((str(segment), own, events / (own[["at_risk"]].to_numpy() + PRIOR_PAIRS)))
    return pd.DataFrame(
        [(name, own.approved_count.sum(), own.failed_count.sum(), _accumulate(hazards)) for name, own, hazards in rows],
        columns=["segment", "approved_count", "failed_count", "benchmark_rate"],
    )


def _accumulate(hazards: np.ndarray) -> float:
    """Pairs still open beyond all follow-up are shared out like the resolved ones."""
    still_open = np.cumprod(np.append(1, 1 - hazards.sum(axis=1)))[:-1]
    approved, failed = still_open @ hazards
    return float(approved / (approved + failed))
