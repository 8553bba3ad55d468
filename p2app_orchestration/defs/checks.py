"""Invariants of the stages. Each returns how many rows break it; a stage that breaks one is not stored."""

import pandas as pd

from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.stage_columns import TABLE_KEYS
from p2app_orchestration.storage.sql import Tables


def keys_are_unique(output: Tables) -> int:
    """No key is missing or repeated."""
    keys = [output[name][key] for name, key in TABLE_KEYS.items() if name in output]
    return sum((rows.duplicated() | rows.isna().any(axis=1)).sum() for rows in keys)


def nothing_is_dated_after_the_cutoff(output: Tables, cutoff: Cutoff) -> int:
    """Every date is on or before the cutoff date."""
    return sum(
        (table.select_dtypes("datetime") > pd.Timestamp(cutoff.date)).any(axis=1).sum() for table in _tables(output)
    )


def no_pair_is_on_both_sides_of_a_fold(output: Tables) -> int:
    """In each fold a pair either trains or validates."""
    return output["folds"].duplicated(["fold", "pair_id"]).sum()


def only_training_pairs_are_in_folds(output: Tables, top_team_features: Tables) -> int:
    """No holdout pair is in any fold."""
    pairs = top_team_features["pairs"]
    return output["folds"].pair_id.isin(pairs.pair_id[pairs.is_holdout]).sum()


def probabilities_are_in_range(output: Tables) -> int:
    """Every probability is present and from 0 to 1."""
    columns = [table.filter(regex="^prob|_rate$").astype(float) for table in _tables(output)]
    return sum((~((values >= 0) & (values <= 1))).any(axis=1).sum() for values in columns)


def forecasts_are_ordered(output: Tables) -> int:
    """3 years ≤ 5 years ≤ eventual, and the interval holds the estimate."""
    if "forecast" not in output:
        return 0
    rows = output["forecast"]
    is_ordered = (rows.prob_approval_3y <= rows.prob_approval_5y) & (rows.prob_approval_5y <= rows.prob_approval)
    return (~(is_ordered & rows.prob_approval.between(rows.prob_low, rows.prob_high))).sum()


def _tables(output: Tables) -> list[pd.DataFrame]:
    return [table for table in output.values() if isinstance(table, pd.DataFrame)]
