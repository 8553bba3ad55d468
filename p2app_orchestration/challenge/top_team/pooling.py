"""Pools a pair's trial-level logits into one probability by ridge regression."""

import numpy as np
import pandas as pd
from scipy.special import expit

from p2app_orchestration.stats.regression.penalized_logistic import fit_penalized_logistic, log_losses

SUMMARIES = ["min", "mean", "max"]
FOLD_COUNT = 10
# Per row, strongest first.
PENALTIES = np.geomspace(10, 1e-4, 16)
# Newton's method squares its error at each step, so a step this small leaves too little to change a penalty's score.
PATH_TOLERANCE = 0.01


def summarise_logits(trials: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    return trials.groupby(keys).logit.agg(SUMMARIES).reset_index()


def fit_pooling(summaries: pd.DataFrame, labels: np.ndarray, seed: int) -> np.ndarray:
    """Coefficients, without intercept, at the strongest penalty within one standard error of the best."""
    design = summaries[SUMMARIES].to_numpy()
    pairs, distinct = pd.factorize(summaries.pair_id, sort=True)
    folds = np.random.default_rng(seed).permutation(len(distinct))[pairs] % FOLD_COUNT
    losses = np.array([_path_losses(design, labels, folds == fold) for fold in np.unique(folds)])
    means = losses.mean(axis=0)
    standard_error = losses[:, means.argmin()].std() / np.sqrt(max(len(losses) - 1, 1))
    penalty = PENALTIES[np.argmax(means <= means.min() + standard_error)]
    return fit_penalized_logistic(design, labels, penalty * len(labels))


def pooled_probabilities(summaries: pd.DataFrame, coefficients: np.ndarray) -> np.ndarray:
    return expit(summaries[SUMMARIES].to_numpy() @ coefficients)


def _path_losses(design: np.ndarray, labels: np.ndarray, is_validation: np.ndarray) -> np.ndarray:
    training = np.asfortranarray(design[~is_validation]), labels[~is_validation]
    path = [np.zeros(len(SUMMARIES))]
    for penalty in PENALTIES:
        path.append(fit_penalized_logistic(*training, penalty * len(labels), start=path[-1], tolerance=PATH_TOLERANCE))
    return log_losses(labels[is_validation], np.array(path[1:]) @ design[is_validation].T).mean(axis=1)
