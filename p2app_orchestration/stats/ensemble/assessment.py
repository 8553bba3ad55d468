"""How well a fitted super learner predicts rows that it has not seen, and how sure it can be of each."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn import metrics
from sklearn.base import is_classifier

from p2app_orchestration.stats.clusters import cluster_codes, random_half
from p2app_orchestration.stats.conformal.split import (
    conformal_threshold,
    group_thresholds,
    label_scores,
    prediction_sets,
)
from p2app_orchestration.stats.ensemble.operating_point import OperatingPoint, balanced_operating_point
from p2app_orchestration.stats.ensemble.super_learner import SuperLearner, SuperLearnerRegressor

BLEND, BASELINE = "Super learner", "Constant"


@dataclass(frozen=True)
class Assessment:
    """Cross-validated results.

    `scores` has a row for the blend, each member and a constant: `model`, `weight`, and `log_loss` and `auc` for
    classes or `rmse` and `r2` for numbers. `thresholds` are conformal: one per class, or an interval's half-width.
    `coverage` is that of each half of the rows when calibrated on the other.
    """

    outcome: np.ndarray
    predictions: np.ndarray
    scores: pd.DataFrame
    level: float
    thresholds: np.ndarray
    coverage: float
    operating_point: OperatingPoint | None

    @property
    def blend(self) -> pd.Series:
        """The super learner's row of `scores`."""
        return self.scores.iloc[0]

    @property
    def decided_share(self) -> float:
        """The share of rows whose set holds exactly one class."""
        return float((prediction_sets(self.predictions, self.thresholds).sum(axis=1) == 1).mean())


def assess(
    learner: SuperLearner | SuperLearnerRegressor,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    level: float = 0.9,
    seed: int = 0,
) -> Assessment:
    """Scores from the learner's level-one data, given the y (0 and 1, or numbers) and groups that it was fitted on.

    Each half of the rows is blended with weights from the other half, so no row is scored by weights that it chose.
    """
    members, has_classes = learner.level_one_, is_classifier(learner)
    outcome = np.asarray(y, dtype=float)[learner.level_one_rows_]
    half = random_half(cluster_codes(groups, np.size(y))[learner.level_one_rows_], seed, strata=outcome)
    predictions = np.empty(len(outcome))
    for rows in (half, ~half):
        predictions[rows] = learner.reblend(members[~rows], outcome[~rows], members[rows])

    strangeness = label_scores(predictions, outcome) if has_classes else np.abs(outcome - predictions)

    def calibrate(rows: np.ndarray | slice) -> np.ndarray:
        if has_classes:
            return group_thresholds(strangeness[rows], outcome[rows], [0, 1], level)
        return np.array([conformal_threshold(strangeness[rows], level)])

    which = outcome.astype(int) if has_classes else np.zeros(len(outcome), dtype=int)
    limits = np.where(half, calibrate(~half)[which], calibrate(half)[which])
    columns = np.column_stack([predictions, members, np.full(len(outcome), outcome.mean())])
    scores = pd.DataFrame(_scores(outcome, column, has_classes) for column in columns.T)
    scores.insert(0, "model", [BLEND, *learner.names_, BASELINE])
    scores.insert(1, "weight", [np.nan, *learner.weights_, np.nan])
    point = balanced_operating_point(outcome, predictions) if has_classes else None
    coverage = float((strangeness <= limits).mean())
    return Assessment(outcome, predictions, scores, level, calibrate(slice(None)), coverage, point)


def _scores(outcome: np.ndarray, predictions: np.ndarray, has_classes: bool) -> dict[str, float]:
    if has_classes:
        return {"log_loss": metrics.log_loss(outcome, predictions), "auc": metrics.roc_auc_score(outcome, predictions)}
    return {"rmse": metrics.root_mean_squared_error(outcome, predictions), "r2": metrics.r2_score(outcome, predictions)}
