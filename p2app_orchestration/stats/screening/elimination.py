"""Feature selection by recursive elimination, without near copies."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import SimpleImputer
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

# Smaller leaves, like deeper trees, hand gain to continuous noise: it has more places to split than a flag.
SMALLEST_LEAF = 10


class GainElimination(SelectorMixin, BaseEstimator):
    """Ranks columns by how long they survive as random forests drop the least gainful, then keeps the distinct ones.

    Each round drops `drop_share` of the remaining columns, and at least one: 0 is one at a time. Then, best first, a
    column is kept unless it is constant, its squared correlation with a kept one exceeds `max_r2`, another member of
    its group in `column_groups` (names or positions) is kept, or `max_features` are. Missing values count as the
    column's mean, and `transform` leaves them missing.

    `ranking_` is 1 for the last survivor. `verdicts_` says for each column: kept, constant, correlated, group or limit.

    >>> signal = np.arange(100.0)
    >>> GainElimination().fit(np.c_[signal, signal * 0, signal % 2], signal > 50).verdicts_.tolist()
    ['kept', 'constant', 'kept']
    """

    def __init__(
        self,
        drop_share: float = 0.3,
        max_r2: float = 0.95,
        column_groups: Mapping[str, Sequence[str | int]] | None = None,
        max_features: int | None = None,
        n_estimators: int = 20,
        rows_per_tree: int = 2000,
        max_depth: int | None = 5,
        random_state: int | None = 0,
    ) -> None:
        self.drop_share = drop_share
        self.max_r2 = max_r2
        self.column_groups = column_groups
        self.max_features = max_features
        self.n_estimators = n_estimators
        self.rows_per_tree = rows_per_tree
        self.max_depth = max_depth
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """`y` holds classes."""
        if not 0 <= self.drop_share < 1:
            raise ValueError(f"Expected a drop_share of at least 0 and below 1, got {self.drop_share}.")
        if not 0 < self.max_r2 <= 1:
            raise ValueError(f"Expected a max_r2 above 0 and at most 1, got {self.max_r2}.")
        if self.max_features is not None and self.max_features < 1:
            raise ValueError(f"Expected max_features of at least 1, got {self.max_features}.")
        X, y = validate_data(self, X, y, dtype=np.float32, order="F", ensure_all_finite="allow-nan")
        groups = self._group_positions()
        weights = None if sample_weight is None else _check_sample_weight(sample_weight, X, ensure_non_negative=True)
        varies = np.fmin.reduce(X) < np.fmax.reduce(X)
        if np.isnan(X).any():
            X = SimpleImputer(keep_empty_features=True).set_output(transform="default").fit_transform(X)

        order = self._survival_order(X, y, weights, np.flatnonzero(varies))
        self.ranking_ = np.argsort(np.r_[order, np.flatnonzero(~varies)]) + 1
        self.verdicts_ = np.full(X.shape[1], "constant", dtype=object)
        self.verdicts_[order] = self._verdicts(X[:, order], [groups.get(column, set()) for column in order])
        return self

    def _survival_order(
        self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None, order: np.ndarray
    ) -> np.ndarray:
        forest = RandomForestClassifier(
            self.n_estimators,
            max_depth=self.max_depth,
            max_samples=min(self.rows_per_tree, len(X)),
            min_samples_leaf=int(np.clip(len(X) // 20, 1, SMALLEST_LEAF)),
            # One generator for all rounds, so that each sees other rows.
            random_state=check_random_state(self.random_state),
        )
        # A small forest leaves many columns unused. Of those, the ones that differ least between classes go first.
        order = order[np.argsort(-_class_separation(X[:, order], y), kind="stable")]
        remaining = len(order)
        while remaining > 1:
            survivors = order[:remaining]
            # The first round has checked the parameters, which costs a small tree as much as its growing.
            with config_context(assume_finite=True, skip_parameter_validation=remaining < len(order)):
                gains = forest.fit(X[:, survivors], y, weights).feature_importances_
            order[:remaining] = survivors[np.argsort(-gains, kind="stable")]
            remaining -= max(1, math.ceil(self.drop_share * remaining))
        return order

    def _verdicts(self, ranked: np.ndarray, groups: list[set[str]]) -> list[str]:
        # Single precision halves the cost, and is ample for a threshold on r².
        centred = ranked - ranked.mean(axis=0, dtype=np.float64).astype(np.float32)
        centred /= np.linalg.norm(centred, axis=0)
        is_near_copy = np.minimum((centred.T @ centred) ** 2, 1) > self.max_r2
        verdicts: list[str] = []
        kept: list[int] = []
        taken: set[str] = set()
        for column, its_groups in enumerate(groups):
            if its_groups & taken:
                verdicts.append("group")
            elif is_near_copy[column, kept].any():
                verdicts.append("correlated")
            elif len(kept) == self.max_features:
                verdicts.append("limit")
            else:
                verdicts.append("kept")
                kept.append(column)
                taken |= its_groups
        return verdicts

    def _group_positions(self) -> dict[int, set[str]]:
        positions: dict[str | int, int] = {position: position for position in range(self.n_features_in_)}
        positions |= {name: position for position, name in enumerate(getattr(self, "feature_names_in_", []))}
        groups: dict[int, set[str]] = {}
        for group, columns in (self.column_groups or {}).items():
            for column in columns:
                if column not in positions:
                    raise ValueError(f"Expected group {group!r} to name columns of X, got {column!r}.")
                groups.setdefault(positions[column], set()).add(group)
        return groups

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.verdicts_ == "kept"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags


def _class_separation(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The share of each column's variance that lies between the classes."""
    centred = X - X.mean(axis=0)
    between = sum(np.mean(y == label) * centred[y == label].mean(axis=0) ** 2 for label in np.unique(y))
    return between / centred.var(axis=0, dtype=np.float64)
