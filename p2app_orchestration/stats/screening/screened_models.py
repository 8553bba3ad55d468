"""Screening as a step of a model, so that cross-validation repeats it inside every fold."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import expit, logit
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from p2app_orchestration.stats.clusters import cluster_codes
from p2app_orchestration.stats.matrices import checked_rows
from p2app_orchestration.stats.screening.marginal_tests import marginal_tests
from p2app_orchestration.stats.screening.selection import Rule, select
from p2app_orchestration.stats.two_classes import TwoClassEstimator, both_columns, encode_classes

_CANDIDATE_CS = np.logspace(-2.5, 1, 8)


class Screen(SelectorMixin, BaseEstimator):
    """Keeps the columns that `rule` selects by their marginal tests: at least `min_count`, at most `max_count`."""

    def __init__(
        self, rule: Rule = "higher_criticism", fdr: float = 0.1, min_count: int = 1, max_count: int | None = None
    ) -> None:
        self.rule = rule
        self.fdr = fdr
        self.min_count = min_count
        self.max_count = max_count

    def fit(self, X: Any, y: Any, groups: ArrayLike | None = None) -> Self:
        """y is a number or has two classes. `groups` label clusters of rows."""
        X, y = checked_rows(self, X, y)
        outcome = y if y.dtype.kind in "biuf" else np.unique(y, return_inverse=True)[1]
        self.p_values_ = marginal_tests(X, outcome, groups).p_value.to_numpy()
        count = np.clip(select(self.p_values_, self.rule, self.fdr).sum(), self.min_count, self.max_count)
        self.support_ = np.argsort(np.argsort(self.p_values_, kind="stable")) < count
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags


class ScreenedClassifier(TwoClassEstimator):
    """Lasso or ridge logistic regression on the columns that screening keeps; the base rate if it keeps none.

    Without `C`, the penalty is chosen in `cv` folds that each screen afresh. Dense columns are standardized. Sparse
    ones are only scaled to at most 1, so a rare indicator needs more evidence than a common one for the same
    coefficient. After `fit`, `support_` marks the kept columns and `coef_` is per scaled column.
    """

    def __init__(
        self,
        rule: Rule = "higher_criticism",
        fdr: float = 0.1,
        penalty: Literal["lasso", "ridge"] = "ridge",
        C: float | None = None,
        cv: int = 3,
        random_state: int | None = 0,
    ) -> None:
        self.rule = rule
        self.fdr = fdr
        self.penalty = penalty
        self.C = C
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: ArrayLike | None = None) -> Self:
        """`groups` label clusters of rows: the tests allow for them, and the folds keep them whole."""
        if self.penalty not in ("lasso", "ridge"):
            raise ValueError(f"Expected the penalty 'lasso' or 'ridge', got {self.penalty!r}.")
        X, y = checked_rows(self, X, y)
        self.classes_, y = encode_classes(y)
        codes = cluster_codes(groups, len(y))
        self.support_ = self._screened(X, y, codes)
        self.coef_, self.intercept_ = np.zeros(X.shape[1]), logit(y.mean())
        if self.support_.any():
            self.C_ = self._best_c(X, y, codes) if self.C is None else self.C
            self.scaler_ = _scaler(X)
            model = self._regression(self.C_).fit(self.scaler_.fit_transform(X[:, self.support_]), y)
            self.coef_[self.support_], self.intercept_ = model.coef_[0], model.intercept_[0]
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each of `classes_`."""
        check_is_fitted(self)
        X = checked_rows(self, X, reset=False)
        logits = np.full(X.shape[0], self.intercept_)
        if self.support_.any():
            logits += self.scaler_.transform(X[:, self.support_]) @ self.coef_[self.support_]
        return both_columns(expit(logits))

    def _screened(self, X: Any, y: np.ndarray, codes: np.ndarray) -> np.ndarray:
        return select(marginal_tests(X, y, codes).p_value, self.rule, self.fdr)

    def _regression(self, c: float) -> LogisticRegression:
        if self.penalty == "ridge":
            return LogisticRegression(C=c, max_iter=1000)
        # liblinear penalizes the intercept too, unless its column is large.
        return LogisticRegression(
            C=c, l1_ratio=1, solver="liblinear", intercept_scaling=20, tol=1e-3, random_state=self.random_state
        )

    def _best_c(self, X: Any, y: np.ndarray, codes: np.ndarray) -> float:
        # With fewer clusters of a class than folds, a fold could train on one class.
        if min(len(np.unique(codes[y == label])) for label in (0, 1)) <= self.cv:
            return 1.0
        is_clustered = codes.max() + 1 < len(y)
        kind = StratifiedGroupKFold if is_clustered else StratifiedKFold
        folds = kind(self.cv, shuffle=True, random_state=self.random_state)
        losses = np.zeros(len(_CANDIDATE_CS))
        for train, held_out in folds.split(X, y, codes if is_clustered else None):
            kept = self._screened(X[train], y[train], codes[train])
            if kept.any():
                scaler = _scaler(X)
                fitting, checking = scaler.fit_transform(X[train][:, kept]), scaler.transform(X[held_out][:, kept])
                for position, c in enumerate(_CANDIDATE_CS):
                    logits = self._regression(c).fit(fitting, y[train]).decision_function(checking)
                    losses[position] += (np.logaddexp(0, logits) - y[held_out] * logits).sum()
        return float(_CANDIDATE_CS[losses.argmin()])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


def _scaler(X: Any) -> Pipeline:
    if sparse.issparse(X):
        return make_pipeline(SimpleImputer(strategy="constant", keep_empty_features=True), MaxAbsScaler())
    return make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler())
