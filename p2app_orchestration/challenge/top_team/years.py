"""How the top team treats early years: it discards the oldest and weighs down the rest."""

import numpy as np
import pandas as pd
from scipy.special import expit

from p2app_orchestration.schema.settings.top_team import TrainingSettings
from p2app_orchestration.stats.regression.penalized_logistic import fit_penalized_logistic

# Failures went unrecorded until trials had to be registered, in 2007. Each is (year, years before the cutoff).
BOOSTER_START = (2008, 7)
BAYESIAN_START = (2010, 5)
RECENT_YEARS = 4
MIN_RECENT_PAIRS = 20


def training_rows(
    rows: pd.DataFrame, start: tuple[int, int], cutoff_year: int, settings: TrainingSettings
) -> np.ndarray:
    """Which rows a model trains on. Early years stay in if the rest are too few or of one class."""
    is_training = ~rows.is_holdout.to_numpy()
    is_recent = is_training & (rows.year.to_numpy() >= min(start[0], cutoff_year - start[1]))
    recent = rows[is_recent]
    is_enough = recent.pair_id.nunique() >= MIN_RECENT_PAIRS and recent.is_approved.nunique() == 2
    return is_recent if settings.discard_early_years and is_enough else is_training


def year_weights(rows: pd.DataFrame, cutoff_year: int) -> np.ndarray:
    """Weights that bring each year's approval rate down to the recent one: w for failures and w² for approvals."""
    labels = rows.is_approved.to_numpy()
    recent = labels[rows.year.to_numpy() >= cutoff_year - RECENT_YEARS]
    if not recent.any():
        return np.ones(len(rows))
    design = np.column_stack([np.ones(len(rows)), rows.year - cutoff_year])
    trend = expit(design @ fit_penalized_logistic(design, labels, precision=1e-3))
    return np.minimum(1, recent.mean() / trend) ** (1 + labels)
