"""Folds of pairs, as masks over a model's training rows."""

import numpy as np
import pandas as pd


def masks_by_fold(rows: pd.DataFrame, folds: pd.DataFrame) -> dict[int, np.ndarray]:
    """Per fold, which of `rows` validate."""
    return {
        int(fold): rows.pair_id.isin(members.pair_id).to_numpy()
        for fold, members in folds[folds.is_validation].groupby("fold")
    }
