"""The second team's two ways to validate. Both keep a pair's trials together."""

import numpy as np
import pandas as pd

FOLD_COUNT = 5
# The future is the pairs whose first trial ended in the cutoff's year or the two before it.
FUTURE_YEARS = 3


def assign_second_team_folds(rows: pd.DataFrame, scheme: str, cutoff_year: int, seed: int) -> pd.DataFrame:
    """One row per fold and training pair, with `is_validation`. Five folds stand in if past or future is empty.

    Pairs are drawn in the order of `rows`, so their ids play no part.
    """
    pairs = rows[~rows.is_holdout].drop_duplicates("pair_id")
    is_future = (pairs.first_year > cutoff_year - FUTURE_YEARS).to_numpy()
    if scheme == "past_against_future" and 0 < is_future.sum() < len(pairs):
        masks = [is_future]
    else:
        parts = np.random.default_rng(seed).permutation(len(pairs)) % FOLD_COUNT
        masks = [parts == part for part in np.unique(parts)]
    folds = [pairs[["pair_id"]].assign(fold=fold, is_validation=mask) for fold, mask in enumerate(masks)]
    return pd.concat(folds, ignore_index=True)
