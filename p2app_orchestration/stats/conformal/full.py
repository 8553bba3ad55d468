"""Full conformal prediction: add the new row with each possible outcome, refit, and keep the outcomes that conform."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import pinvh
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.utils.validation import check_is_fitted, validate_data

from p2app_orchestration.stats.conformal.split import calibrated_sets, conformal_threshold, groups_or_one, label_scores
from p2app_orchestration.stats.two_classes import TwoClassEstimator, encode_classes


class FullConformalClassifier(TwoClassEstimator):
    """Sets of classes around any classifier (logistic regression by default), at two refits per new row.

    The level holds within each class if `per_class`, and within each group if `fit` and `predict_set` get `groups`.
    """

    def __init__(self, estimator: Any = None, level: float = 0.9, per_class: bool = False) -> None:
        self.estimator = estimator
        self.level = level
        self.per_class = per_class

    def fit(self, X: Any, y: Any, groups: ArrayLike | None = None) -> Self:
        """Keep the rows, and fit the model for point predictions."""
        self.rows_, y = validate_data(self, X, y)
        self.classes_, self.labels_ = encode_classes(y)
        self.groups_ = groups_or_one(groups, len(y))
        model = LogisticRegression() if self.estimator is None else clone(self.estimator)
        self.estimator_ = model.fit(self.rows_, self.labels_)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The model's own probabilities."""
        check_is_fitted(self)
        return self.estimator_.predict_proba(validate_data(self, X, reset=False))

    def predict_set(self, X: Any, groups: ArrayLike | None = None) -> np.ndarray:
        """Whether each row's set holds each of `classes_`."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False)
        new_rows = zip(X, groups_or_one(groups, len(X)), strict=True)
        return np.array([[self._conforms(row, label, group) for label in (0, 1)] for row, group in new_rows])

    def _conforms(self, row: np.ndarray, label: int, group: Any) -> bool:
        rows = np.vstack([self.rows_, row])
        fitted = clone(self.estimator_).fit(rows, np.append(self.labels_, label)).predict_proba(rows)[:, 1]
        scores = label_scores(fitted[:-1], self.labels_)
        sets = calibrated_sets(
            fitted[-1:], np.array([group]), scores, self.labels_, self.groups_, self.level, self.per_class
        )
        return bool(sets[0, label])


class FullConformalRegressor(RegressorMixin, BaseEstimator):
    """Intervals around ridge regression with a free intercept, in closed form: no grid of outcomes is tried.

    A row so far from the others that the conforming outcomes are not one interval gets an interval around them all.
    """

    def __init__(self, alpha: float = 1.0, level: float = 0.9) -> None:
        self.alpha = alpha
        self.level = level

    def fit(self, X: Any, y: Any, groups: ArrayLike | None = None) -> Self:
        """With `groups`, here and in `predict_interval`, the level holds within each group."""
        if not self.alpha > 0:
            raise ValueError(f"Expected an alpha above 0, got {self.alpha}.")
        X, y = validate_data(self, X, y, y_numeric=True, dtype=np.float64)
        self.centre_, self.intercept_ = X.mean(axis=0), y.mean()
        self.rows_ = X - self.centre_
        self.inverse_ = pinvh(self.rows_.T @ self.rows_ + self.alpha * np.eye(X.shape[1]))
        self.coef_ = self.inverse_ @ self.rows_.T @ y
        self.residuals_ = y - self.intercept_ - self.rows_ @ self.coef_
        self.groups_ = groups_or_one(groups, len(y))
        return self

    def _centred(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=np.float64) - self.centre_

    def predict(self, X: Any) -> np.ndarray:
        """The ridge prediction."""
        return self._centred(X) @ self.coef_ + self.intercept_

    def predict_interval(self, X: Any, groups: ArrayLike | None = None) -> np.ndarray:
        """Each row's lower and upper end."""
        rows = self._centred(X)
        new_rows = zip(rows, groups_or_one(groups, len(rows)), strict=True)
        return self.predict(X)[:, None] + np.array([self._margins(row, group) for row, group in new_rows])

    def _margins(self, row: np.ndarray, group: Any) -> tuple[float, float]:
        # If the new row's residual after refitting is u, an old residual e becomes e - pull * u. The old row is
        # then the stranger of the two while u lies between e / (pull + 1) and e / (pull - 1).
        is_peer, direction, share = self.groups_ == group, self.inverse_ @ row, 1 / len(self.rows_)
        pull = share + self.rows_[is_peer] @ direction
        is_bounded = np.abs(pull) < 1
        ends = self.residuals_[is_peer] / (np.where(is_bounded, pull, 0) + np.array([[1], [-1]]))
        below = conformal_threshold(np.where(is_bounded, -ends.min(axis=0), np.inf), self.level)
        above = conformal_threshold(np.where(is_bounded, ends.max(axis=0), np.inf), self.level)
        stretch = 1 + share + row @ direction
        return -stretch * below, stretch * above


def next_number_interval(numbers: ArrayLike, level: float = 0.95) -> tuple[float, float]:
    """The full conformal interval for the next of some exchangeable numbers, scored by distance from the mean."""
    values = np.asarray(numbers, dtype=float)
    model = FullConformalRegressor(level=level).fit(np.zeros((len(values), 1)), values)
    low, high = model.predict_interval([[0.0]])[0]
    return float(low), float(high)
