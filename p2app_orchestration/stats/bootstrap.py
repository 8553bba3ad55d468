"""Intervals for the differences between models, from resampling drugs: pairs of one drug rise and fall together."""

import numpy as np
import pandas as pd

from p2app_orchestration.stats.scores import auc, row_log_losses

RESAMPLES = 300
# Resamples are drawn this many at a time, to bound memory.
BATCH = 25
COLUMNS = ["model", "reference", "measure", "difference", "lower", "upper"]


def compare_models(
    outcomes: np.ndarray,
    probabilities: pd.DataFrame,
    drug_ids: pd.Series,
    weights: np.ndarray,
    reference: str,
    seed: int,
) -> pd.DataFrame:
    """Each column of `probabilities` less the reference column, per measure, with a 95% interval."""
    drugs, distinct = pd.factorize(drug_ids, sort=True)
    random = np.random.default_rng(seed)
    batches = [_measures(outcomes, probabilities, weights[None])] + [
        _measures(outcomes, probabilities, weights * _times_drawn(len(distinct), random)[:, drugs])
        for _ in range(RESAMPLES // BATCH)
    ]
    values = {key: np.concatenate([batch[key] for batch in batches]) for key in batches[0]}
    rows = []
    for model, measure in values:
        if model != reference:
            difference = values[model, measure] - values[reference, measure]
            # A resample with one class has no AUC.
            resampled = difference[1:][~np.isnan(difference[1:])]
            interval = np.quantile(resampled, [0.025, 0.975]) if len(resampled) else (np.nan, np.nan)
            rows.append((model, reference, measure, difference[0], *interval))
    return pd.DataFrame(rows, columns=COLUMNS)


def _times_drawn(count: int, random: np.random.Generator) -> np.ndarray:
    return np.array([np.bincount(draws, minlength=count) for draws in random.integers(count, size=(BATCH, count))])


def _measures(outcomes: np.ndarray, probabilities: pd.DataFrame, weights: np.ndarray) -> dict[tuple, np.ndarray]:
    shares = weights / weights.sum(axis=1, keepdims=True)
    values = {}
    for model, column in probabilities.items():
        p = column.to_numpy()
        values[model, "log_loss"] = shares @ row_log_losses(outcomes, p)
        values[model, "brier"] = shares @ (p - outcomes) ** 2
        values[model, "auc"] = auc(outcomes, p, weights)
    return values
