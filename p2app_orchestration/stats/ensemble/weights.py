"""Non-negative weights that sum to one, for averaging the predictions of several models."""

import warnings
from collections.abc import Callable
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.utils import Tags
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from p2app_orchestration.stats.two_classes import TwoClassEstimator, both_columns, encode_classes

Scale = Literal["logit", "probability"]

# Forests predict exactly 0 or 1, where one mistake would cost an infinite loss.
PROBABILITY_FLOOR = 1e-6


def _best_weights(objective: Callable[[np.ndarray], tuple[float, np.ndarray]], start: np.ndarray) -> np.ndarray:
    """The non-negative weights, summing to one, that minimise a convex objective (its value and gradient)."""
    fit = minimize(
        objective,
        start,
        jac=True,
        method="SLSQP",
        bounds=[(0, 1)] * len(start),
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1, "jac": np.ones_like},
        options={"ftol": 1e-13, "maxiter": 500},
    )
    weights = np.where(fit.x > 1e-9, fit.x, 0.0)
    return weights / weights.sum()


def least_squares_weights(members: np.ndarray, y: np.ndarray) -> np.ndarray:
    errors = (members - y[:, None]) / (y.std() or 1.0)
    moments = errors.T @ errors / len(errors)
    uniform = np.full(len(moments), 1 / len(moments))
    return _best_weights(lambda weights: (weights @ moments @ weights, 2 * moments @ weights), uniform)


class NonNegativeStack(TwoClassEstimator):
    """Blends probabilities, one column per member, with non-negative weights that sum to one.

    The weights minimise `summed log-loss + prior_strength / 2 * |weights - prior_weights|²`. The second term is a
    normal prior with standard deviation `1 / sqrt(prior_strength)` on each weight, so it fades as rows grow, and a
    useless member can still reach exactly zero. Labels 0 and 1 need not both occur.

    >>> members = [[0.9, 0.4], [0.1, 0.6]]
    >>> NonNegativeStack().fit(members, [1, 0]).weights_.tolist()
    [1.0, 0.0]
    """

    def __init__(
        self, scale: Scale = "logit", prior_weights: ArrayLike | None = None, prior_strength: float = 0.0
    ) -> None:
        self.scale = scale
        self.prior_weights = prior_weights
        self.prior_strength = prior_strength

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Learn `weights_` from each member's probability of the second class."""
        if self.scale not in ("logit", "probability"):
            raise ValueError(f"Expected scale 'logit' or 'probability', got {self.scale!r}.")
        if self.prior_strength < 0:
            raise ValueError(f"Expected a prior_strength of at least 0, got {self.prior_strength}.")
        X, y = validate_data(self, X, y, dtype=np.float64)
        is_zero_one = set(y.tolist()) <= {0, 1}
        self.classes_, y = (np.array([0, 1], dtype=y.dtype), y.astype(float)) if is_zero_one else encode_classes(y)
        row_weights = _check_sample_weight(sample_weight, X, ensure_non_negative=True)
        members, prior = self._on_scale(X), self._prior(X.shape[1])
        total = row_weights.sum() + self.prior_strength

        def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
            blend, away = members @ weights, weights - prior
            if self.scale == "logit":
                loss, slope = np.logaddexp(0, blend) - y * blend, expit(blend) - y
            else:
                of_label = np.maximum(np.where(y == 1, blend, 1 - blend), PROBABILITY_FLOOR / 2)
                loss, slope = -np.log(of_label), (1 - 2 * y) / of_label
            value = row_weights @ loss + self.prior_strength / 2 * away @ away
            return value / total, (members.T @ (row_weights * slope) + self.prior_strength * away) / total

        self.weights_ = _best_weights(objective, prior)
        self.seen_classes_ = self.classes_[np.unique(y).astype(int)]
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The likelier of the classes that `fit` saw."""
        likelier = super().predict(X)
        return np.where(np.isin(likelier, self.seen_classes_), likelier, self.seen_classes_[0])

    def predict_proba(self, X: Any) -> np.ndarray:
        """Two columns, as in scikit-learn: the blend is `[:, 1]`."""
        check_is_fitted(self)
        blend = self._on_scale(validate_data(self, X, dtype=np.float64, reset=False)) @ self.weights_
        return both_columns(expit(blend) if self.scale == "logit" else blend)

    def _on_scale(self, probabilities: np.ndarray) -> np.ndarray:
        if probabilities.min() < 0 or probabilities.max() > 1:
            warnings.warn("Members' probabilities outside 0 to 1 were clipped.", stacklevel=3)
        clipped = probabilities.clip(PROBABILITY_FLOOR, 1 - PROBABILITY_FLOOR)
        return logit(clipped) if self.scale == "logit" else clipped

    def _prior(self, member_count: int) -> np.ndarray:
        prior = np.ones(member_count) if self.prior_weights is None else np.asarray(self.prior_weights, dtype=float)
        if prior.shape != (member_count,) or prior.min() < 0 or not prior.sum() > 0:
            raise ValueError(f"Expected {member_count} non-negative prior_weights, not all 0, got {prior.tolist()}.")
        return prior / prior.sum()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on raw features, which are not probabilities
        return tags
