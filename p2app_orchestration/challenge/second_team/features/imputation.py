"""Fills the gaps in numbers, from training and holdout rows alike. No outcome takes part."""

import numpy as np
import pandas as pd
import xgboost as xgb

PARAMETERS = {"max_depth": 5, "eta": 0.2, "max_bin": 32, "nthread": 1}
ROUNDS = 30
# Trees this small learn little more from further rows.
MAX_TRAINING_ROWS = 10_000


def fill_with_means(numbers: pd.DataFrame) -> pd.DataFrame:
    """A wholly empty column becomes zeros."""
    return numbers.fillna(numbers.loc[:, numbers.isna().any()].mean().fillna(0))


def fill_with_xgboost(numbers: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """Predicts each column's gaps from all other columns, with their own gaps left as they are."""
    filled, everything = numbers.copy(), pd.concat([numbers, others], axis=1).to_numpy(dtype="float32")
    for name in numbers.columns[numbers.isna().any() & numbers.notna().any()]:
        is_known, own = numbers[name].notna().to_numpy(), numbers.columns.get_loc(name)
        rows = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(is_known))[:MAX_TRAINING_ROWS])
        known = xgb.DMatrix(np.delete(everything[rows], own, axis=1), numbers[name].iloc[rows], nthread=1)
        model = xgb.train(PARAMETERS, known, ROUNDS)
        filled.loc[~is_known, name] = model.inplace_predict(np.delete(everything[~is_known], own, axis=1))
    return filled.fillna(0)
