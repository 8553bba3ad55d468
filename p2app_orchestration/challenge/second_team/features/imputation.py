"""Fills the gaps in numbers, from training and holdout rows alike. No outcome takes part."""

import pandas as pd
import xgboost as xgb

PARAMETERS = {"max_depth": 5, "eta": 0.2, "max_bin": 32, "nthread": 1}
ROUNDS = 30


def fill_with_means(numbers: pd.DataFrame) -> pd.DataFrame:
    """A wholly empty column becomes zeros."""
    return numbers.fillna(numbers.loc[:, numbers.isna().any()].mean().fillna(0))


def fill_with_xgboost(numbers: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """Predicts each column's gaps from all other columns, with their own gaps left as they are."""
    filled = numbers.copy()
    for name in numbers.columns[numbers.isna().any() & numbers.notna().any()]:
        is_known = numbers[name].notna().to_numpy()
        predictors = pd.concat([numbers.drop(columns=name), others], axis=1).to_numpy(dtype="float32")
        known = xgb.DMatrix(predictors[is_known], numbers[name][is_known], nthread=1)
        filled.loc[~is_known, name] = xgb.train(PARAMETERS, known, ROUNDS).inplace_predict(predictors[~is_known])
    return filled.fillna(0)
