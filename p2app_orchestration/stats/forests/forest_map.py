"""A two-dimensional map of rows from an unsupervised random forest."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from p2app_orchestration.stats.matrices import checked_rows


class ForestMap(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Places rows close together if a forest that tells real rows from shuffled ones puts them in the same leaves.

    Classical scaling of the forest's proximities equals principal components of the rows' leaf indicators. Working
    on those needs no matrix of all pairs, and places new rows exactly as the old. At most `max_rows` rows are fitted.
    """

    def __init__(
        self, n_estimators: int = 100, max_leaf_nodes: int = 48, max_rows: int = 4000, random_state: int | None = 0
    ) -> None:
        self.n_estimators = n_estimators
        self.max_leaf_nodes = max_leaf_nodes
        self.max_rows = max_rows
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the map; y is ignored."""
        X = checked_rows(self, X, ensure_min_samples=3)
        random = check_random_state(self.random_state)
        real = X[np.sort(random.permutation(X.shape[0])[: self.max_rows])]
        stack = sparse.vstack if sparse.issparse(X) else np.vstack
        self.forest_ = RandomForestClassifier(
            self.n_estimators, max_leaf_nodes=self.max_leaf_nodes, random_state=random
        ).fit(stack([real, _shuffled(real, random)]), np.repeat([1, 0], real.shape[0]))
        leaves = self._leaves(real)
        if len(np.unique(leaves.indices)) == self.n_estimators:
            raise ValueError("The rows are all alike, so there is nothing to map.")
        self.projection_ = PCA(2, svd_solver="arpack", random_state=random).fit(leaves)
        self._n_features_out = 2
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The two coordinates of each row, old or new."""
        check_is_fitted(self)
        leaves = self._leaves(checked_rows(self, X, reset=False))
        return self.projection_.transform(leaves) / np.sqrt(self.n_estimators)

    def proximities(self, X: Any) -> np.ndarray:
        """For each two rows, the share of trees in which they share a leaf. Quadratic, so for a few rows."""
        check_is_fitted(self)
        leaves = self._leaves(checked_rows(self, X, reset=False))
        return (leaves @ leaves.T).toarray() / self.n_estimators

    def _leaves(self, X: Any) -> sparse.csr_array:
        node_limit = 2 * self.max_leaf_nodes
        nodes = self.forest_.apply(X) + node_limit * np.arange(self.n_estimators)
        row_starts = np.arange(0, nodes.size + 1, self.n_estimators)
        shape = len(nodes), node_limit * self.n_estimators
        return sparse.csr_array((np.ones(nodes.size), nodes.ravel(), row_starts), shape=shape)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


def _shuffled(X: Any, random: np.random.RandomState) -> Any:
    """Each column in an order of its own: the same values, with no ties between columns."""
    generator = np.random.default_rng(random.randint(2**31 - 1))
    if not sparse.issparse(X):
        return generator.permuted(X, axis=0)
    columns = X.tocsc()
    rows = [generator.choice(X.shape[0], count, replace=False) for count in np.diff(columns.indptr)]
    return sparse.csc_array((columns.data, np.concatenate(rows).astype(np.int32), columns.indptr), shape=X.shape)
