"""The baseline: every trial gets the share of training trials whose pair was approved.

`trials` has a row per usable trial of a training or holdout pair.
"""

import pandas as pd


def predict_base_rate(trials: pd.DataFrame) -> pd.DataFrame:
    return trials.loc[trials.is_holdout, ["pair_id"]].drop_duplicates().assign(probability=trials.is_approved.mean())


def cross_validate_base_rate(trials: pd.DataFrame, folds: pd.DataFrame) -> pd.DataFrame:
    pairs = trials.groupby("pair_id").is_approved.agg(approved="sum", resolved="count")
    training = folds[~folds.is_validation].join(pairs, on="pair_id").groupby("fold")[["approved", "resolved"]].sum()
    validation = folds.loc[folds.is_validation, ["fold", "pair_id"]]
    return validation.assign(probability=validation.fold.map(training.approved / training.resolved)).dropna()
