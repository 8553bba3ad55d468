"""Bayesian logistic regression with informative priors and a random intercept per group."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from p2app_orchestration.stats.bayesian.logistic_posterior import Model, blocks, sample_posterior
from p2app_orchestration.stats.two_classes import TwoClassEstimator, both_columns, encode_classes


class HierarchicalLogisticRegression(TwoClassEstimator):
    """logit P(y) = intercept + (X - its mean) · coefficients + the group's effect.

    Priors: the intercept is Normal(*intercept_prior); each coefficient is Student-t(prior_df, its prior location,
    prior_scale); group effects are Normal(0, sigma), with sigma ~ Exponential(group_sd_rate). A row's sample weight
    counts it that many times. Labels 0 and 1 need not both occur. Suited to some dozens of predictors and groups.

    After `fit`, each row of `intercept_draws_`, `coef_draws_`, `group_draws_` (a column for each of `groups_`) and
    `group_sd_draws_` is one equally weighted posterior draw; `effective_draws_` says how many they are worth.

    >>> model = HierarchicalLogisticRegression().fit([[0], [1]] * 20, [0, 1] * 20, groups=list("aabb") * 10)
    >>> model.predict_proba([[0], [1]], groups=["a", "new"]).argmax(axis=1).tolist()
    [0, 1]
    """

    def __init__(
        self,
        prior_locations: ArrayLike | None = None,
        prior_df: float = 4,
        prior_scale: float = 1.0,
        intercept_prior: tuple[float, float] = (-2.5, 0.5),
        group_sd_rate: float = 1.0,
        max_draws: int = 40_000,
        random_state: int | None = 0,
    ) -> None:
        self.prior_locations = prior_locations
        self.prior_df = prior_df
        self.prior_scale = prior_scale
        self.intercept_prior = intercept_prior
        self.group_sd_rate = group_sd_rate
        self.max_draws = max_draws
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None) -> Self:
        """Sample the posterior. Without `groups` there are no group effects; a missing group is a level of its own."""
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        is_zero_one = set(y.tolist()) <= {0, 1}
        self.classes_, y = (np.array([0, 1], dtype=y.dtype), y) if is_zero_one else encode_classes(y)
        locations = self._checked_priors(X.shape[1])
        self.groups_ = np.asarray(pd.Index([] if groups is None else groups).unique().sort_values())
        weights = _check_sample_weight(sample_weight, X, ensure_non_negative=True)
        rows, weights = _distinct_rows(np.column_stack([X, y, self._group_positions(X, groups)]), weights)
        X, y, positions = rows[:, :-2], rows[:, -2], rows[:, -1]
        self.predictor_means_ = np.average(X, axis=0, weights=weights)
        indicators = positions[:, None] == np.arange(len(self.groups_))
        model = Model(
            design=np.column_stack([np.ones(len(X)), X - self.predictor_means_, indicators]),
            y=y,
            weights=weights,
            prior_locations=np.r_[self.intercept_prior[0], locations],
            prior_scales=np.r_[self.intercept_prior[1], np.full(len(locations), self.prior_scale)],
            prior_df=self.prior_df,
            group_sd_rate=self.group_sd_rate,
        )
        rng = np.random.default_rng(self.random_state)
        posterior = sample_posterior(model, rng, self.max_draws)
        self.effective_draws_ = posterior.effective_draws

        # Systematic resampling: evenly spaced points on the running total of the weights.
        count = min(len(posterior.weights), round(2 * self.effective_draws_, -2) + 100)
        kept = np.searchsorted(posterior.weights.cumsum()[:-1], (np.arange(count) + 0.5) / count)
        draws = posterior.parameters[kept]
        self.intercept_draws_ = draws[:, 0]
        self.coef_draws_, self.group_draws_ = draws[:, 1 : 1 + X.shape[1]], draws[:, 1 + X.shape[1] :]
        self.group_sd_draws_ = posterior.group_sd[kept] * (groups is not None)
        self.unseen_group_draws_ = self.group_sd_draws_ * rng.standard_normal(len(kept))
        return self

    def predict_proba(self, X: Any, groups: ArrayLike | None = None) -> np.ndarray:
        """The posterior mean probability. A group that `fit` did not see has an effect from Normal(0, sigma)."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        positions = self._group_positions(X, groups)
        # Position -1, of an unseen group, picks the last row.
        intercepts = np.vstack([self.group_draws_.T, self.unseen_group_draws_]) + self.intercept_draws_
        intercepts = intercepts.astype(np.float32, order="C")
        centred, coefficients = X - self.predictor_means_, np.ascontiguousarray(self.coef_draws_.T)
        probability = np.empty(len(X))
        for block in blocks(len(X), len(self.intercept_draws_)):
            # Single precision is several times faster, and its rounding is far below the sampling error.
            logits = (centred[block] @ coefficients).astype(np.float32) + intercepts[positions[block]]
            probability[block] = (1 / (1 + np.exp(-np.maximum(logits, -80)))).mean(axis=1)
        return both_columns(probability)

    def _group_positions(self, X: np.ndarray, groups: ArrayLike | None) -> np.ndarray:
        if groups is None:
            return np.full(len(X), -1)
        check_consistent_length(X, groups)
        return pd.Index(self.groups_).get_indexer(pd.Index(groups))

    def _checked_priors(self, predictor_count: int) -> np.ndarray:
        positive = {name: getattr(self, name) for name in ("prior_df", "prior_scale", "group_sd_rate")}
        for name, value in (positive | {"intercept_prior scale": self.intercept_prior[1]}).items():
            if not 0 < value < np.inf:
                raise ValueError(f"Expected a positive, finite {name}, got {value}.")
        if self.prior_locations is None:
            return np.zeros(predictor_count)
        locations = np.asarray(self.prior_locations, dtype=float)
        if locations.shape != (predictor_count,) or not np.isfinite(locations).all():
            raise ValueError(f"Expected {predictor_count} finite prior_locations, got {locations.tolist()}.")
        return locations


def _distinct_rows(rows: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row once, with its total weight, so that the draws depend on neither the rows' order nor their repeats."""
    distinct, position = np.unique(rows[weights > 0], axis=0, return_inverse=True)
    return distinct, np.bincount(position, weights[weights > 0])
