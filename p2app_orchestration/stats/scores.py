"""Scores of probabilities against 0/1 outcomes."""

from functools import partial

import numpy as np
from scipy.special import entr, logit

from p2app_orchestration.stats.regression.penalized_logistic import fit_penalized_logistic, log_losses

# Keeps a certain and wrong prediction finite.
EPSILON = 1e-9


def row_log_losses(outcomes: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return log_losses(outcomes, _logits(probabilities))


def auc(outcomes: np.ndarray, probabilities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The area under the ROC curve for each row of `weights`, from one sort; NaN where there is one class."""
    positives, negatives = np.flatnonzero(outcomes == 1), np.flatnonzero(outcomes == 0)
    negatives = negatives[np.argsort(probabilities[negatives])]
    below = np.zeros((*weights.shape[:-1], len(negatives) + 1))
    np.cumsum(weights.take(negatives, axis=-1), axis=-1, out=below[..., 1:])
    # A tie is half a win.
    ranks = (np.searchsorted(probabilities[negatives], probabilities[positives], side) for side in ("left", "right"))
    wins = sum(below.take(rank, axis=-1) for rank in ranks) / 2
    positive_weights = weights.take(positives, axis=-1)
    with np.errstate(invalid="ignore"):
        return (positive_weights * wins).sum(axis=-1) / (positive_weights.sum(axis=-1) * below[..., -1])


def score(outcomes: np.ndarray, probabilities: np.ndarray, weights: np.ndarray) -> dict[str, float]:
    """Every measure; one that the rows cannot give, such as the AUC of one class, is NaN. F1 is at a threshold of ½."""
    is_called = probabilities >= 0.5
    calls_and_approvals = weights @ (is_called + outcomes)
    rate = float(np.average(outcomes, weights=weights))
    log_loss = float(np.average(row_log_losses(outcomes, probabilities), weights=weights))
    return {
        "count": float(weights.sum()),
        "approval_rate": rate,
        "mean_probability": float(np.average(probabilities, weights=weights)),
        "log_loss": log_loss,
        "auc": float(auc(outcomes, probabilities, weights)),
        "brier": float(np.average((probabilities - outcomes) ** 2, weights=weights)),
        "f1": float(2 * weights @ (is_called * outcomes) / calls_and_approvals) if calls_and_approvals else np.nan,
        **_calibration(outcomes, _logits(probabilities), weights),
        # The share that is saved of the log-loss of the best constant, which is the observed rate.
        "skill": float(1 - log_loss / (entr(rate) + entr(1 - rate))) if 0 < rate < 1 else np.nan,
        "expected": float(weights @ probabilities),
        "observed": float(weights @ outcomes),
    }


def _calibration(outcomes: np.ndarray, logits: np.ndarray, weights: np.ndarray) -> dict[str, float]:
    """The slope on the logit (ideally 1), and the intercept with that slope held at 1 (ideally 0)."""
    slope = intercept = np.nan
    if 0 < outcomes.sum() < len(outcomes):
        design = np.column_stack([np.ones(len(logits)), logits])
        # Newton's error is about the square of its last step.
        fit = partial(fit_penalized_logistic, labels=outcomes, precision=1e-6, weights=weights, tolerance=1e-3)
        (intercept,) = fit(design[:, :1], offset=logits)
        if np.ptp(logits) > 1e-9:
            slope = 1 + fit(design, offset=logits, start=np.array([intercept, 0]))[1]
    return {"calibration_slope": float(slope), "calibration_intercept": float(intercept)}


def _logits(probabilities: np.ndarray) -> np.ndarray:
    return logit(np.clip(probabilities, EPSILON, 1 - EPSILON))
