"""Conformal prediction: sets and intervals that hold the truth at a stated rate, if rows are exchangeable.

The functions work on scores and probabilities from any model. The estimators are split conformal; those of
`full_conformal` refit instead, and so spend no rows on calibration.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import train_test_split
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from p2app_orchestration.stats.conformal.label_sets import conformal_threshold, label_scores, prediction_sets
from p2app_orchestration.stats.two_classes import TwoClassEstimator, both_columns, encode_classes


def group_thresholds(
    scores: ArrayLike, groups: ArrayLike, new_groups: ArrayLike, level: float = 0.9, weights: ArrayLike | None = None
) -> np.ndarray:
    """For each entry of `new_groups`, the threshold from that group's scores alone; infinite for an unseen group.

    With the labels as `groups` and `[0, 1]` as `new_groups`, this gives a threshold per class.
    """
    values, known = np.asarray(scores, dtype=float), np.asarray(groups)
    counts = np.ones_like(values) if weights is None else np.asarray(weights, dtype=float)
    names, position = np.unique(new_groups, return_inverse=True)
    thresholds = [conformal_threshold(values[known == name], level, counts[known == name]) for name in names]
    return np.array(thresholds)[position]


def groups_or_one(groups: ArrayLike | None, row_count: int) -> np.ndarray:
    """Each row's group; without groups, all rows share one."""
    labels = np.zeros(row_count, dtype=int) if groups is None else np.asarray(groups)
    if labels.shape != (row_count,):
        raise ValueError(f"Expected a group for each of {row_count} rows, got shape {labels.shape}.")
    return labels


def calibrated_sets(
    probabilities: np.ndarray,
    new_groups: np.ndarray,
    scores: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray,
    level: float,
    per_class: bool,
) -> np.ndarray:
    """The sets of new rows, from the scores, labels and groups of calibration rows."""
    peers = [labels == label if per_class else slice(None) for label in (0, 1)]
    thresholds = [group_thresholds(scores[rows], groups[rows], new_groups, level) for rows in peers]
    return prediction_sets(probabilities, np.column_stack(thresholds))


class _SplitConformal(BaseEstimator):
    """Fits a model on one part of the rows and keeps the other for calibration."""

    estimator: Any
    calibration_share: float
    random_state: int | None
    _default_model: type

    def _model(self) -> Any:
        return self._default_model() if self.estimator is None else clone(self.estimator)

    def _checked(self, X: Any, y: Any = "no_validation", *, reset: bool = False) -> Any:
        if not reset:
            check_is_fitted(self)
        return validate_data(self, X, y, reset=reset, accept_sparse="csr", ensure_all_finite=False)

    def _fit_part(self, X: Any, y: np.ndarray, groups: ArrayLike | None, strata: np.ndarray | None) -> np.ndarray:
        """Fit `estimator_`, and return the rows that it has not seen."""
        train, calibration = train_test_split(
            np.arange(len(y)), test_size=self.calibration_share, stratify=strata, random_state=self.random_state
        )
        self.estimator_ = self._model().fit(X[train], y[train])
        self.groups_ = groups_or_one(groups, len(y))[calibration]
        return calibration

    def __sklearn_tags__(self) -> Tags:
        tags, accepted = super().__sklearn_tags__(), get_tags(self._model()).input_tags
        tags.input_tags.sparse, tags.input_tags.allow_nan = accepted.sparse, accepted.allow_nan
        return tags


class SplitConformalClassifier(_SplitConformal, TwoClassEstimator):
    """Sets of classes around any classifier (logistic regression by default).

    The level holds within each class if `per_class`, and within each group if `fit` and `predict_set` get `groups`.
    """

    _default_model = LogisticRegression

    def __init__(
        self,
        estimator: Any = None,
        level: float = 0.9,
        per_class: bool = False,
        calibration_share: float = 0.3,
        random_state: int | None = 0,
    ) -> None:
        self.estimator = estimator
        self.level = level
        self.per_class = per_class
        self.calibration_share = calibration_share
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: ArrayLike | None = None) -> Self:
        """Fit the model, and score the calibration rows."""
        X, y = self._checked(X, y, reset=True)
        self.classes_, y = encode_classes(y)
        calibration = self._fit_part(X, y, groups, strata=y)
        self.labels_ = y[calibration]
        self.scores_ = label_scores(self.estimator_.predict_proba(X[calibration])[:, 1], self.labels_)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The model's own probabilities."""
        X = self._checked(X)
        return both_columns(self.estimator_.predict_proba(X)[:, 1])

    def predict_set(self, X: Any, groups: ArrayLike | None = None) -> np.ndarray:
        """Whether each row's set holds each of `classes_`."""
        probabilities = self.predict_proba(X)[:, 1]
        new_groups = groups_or_one(groups, len(probabilities))
        return calibrated_sets(
            probabilities, new_groups, self.scores_, self.labels_, self.groups_, self.level, self.per_class
        )


class SplitConformalRegressor(RegressorMixin, _SplitConformal):
    """Intervals around any regressor (ridge by default); of one width per group, if `groups` are given."""

    _default_model = Ridge

    def __init__(
        self, estimator: Any = None, level: float = 0.9, calibration_share: float = 0.3, random_state: int | None = 0
    ) -> None:
        self.estimator = estimator
        self.level = level
        self.calibration_share = calibration_share
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: ArrayLike | None = None) -> Self:
        """Fit the model, and score the calibration rows."""
        X, y = self._checked(X, y, reset=True)
        calibration = self._fit_part(X, y, groups, strata=None)
        self.scores_ = np.abs(y[calibration] - self.estimator_.predict(X[calibration]))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The model's own prediction."""
        X = self._checked(X)
        return self.estimator_.predict(X)

    def predict_interval(self, X: Any, groups: ArrayLike | None = None) -> np.ndarray:
        """Each row's lower and upper end."""
        centre = self.predict(X)
        margin = group_thresholds(self.scores_, self.groups_, groups_or_one(groups, len(centre)), self.level)
        return np.column_stack([centre - margin, centre + margin])
