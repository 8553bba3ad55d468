"""The super learner: a weighted average of models, with weights chosen on their cross-validated predictions."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, clone, is_classifier
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold, check_cv
from sklearn.utils import Tags, _safe_indexing, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from p2app_orchestration.stats.ensemble.weights import NonNegativeStack, Scale, least_squares_weights
from p2app_orchestration.stats.two_classes import TwoClassEstimator, encode_classes

Library = list[tuple[str, Any]]


class _Stacked(BaseEstimator):
    """Cross-validates a library of estimators, then refits each on all rows."""

    estimators: Library | None
    cv: Any
    random_state: int | None

    def _library(self) -> Library:
        if self.estimators is not None:
            return self.estimators
        from p2app_orchestration.stats.ensemble import learner_library  # XGBoost is slow to import

        build = learner_library.classifiers if is_classifier(self) else learner_library.regressors
        return build(self.random_state)

    def _splits(self, X: Any, y: np.ndarray, groups: ArrayLike | None) -> list[tuple[np.ndarray, np.ndarray]]:
        if not isinstance(self.cv, int):
            return list(check_cv(self.cv).split(X, y, groups))
        if is_classifier(self):
            most_folds, kind = np.bincount(y).min(), StratifiedKFold if groups is None else StratifiedGroupKFold
        else:
            most_folds, kind = len(y), KFold if groups is None else GroupKFold
        if groups is not None:
            most_folds = min(most_folds, len(np.unique(groups)))
        if most_folds < 2:
            raise ValueError("Cross-validation needs two samples of each class, and two groups; got 1 sample or group.")
        return list(kind(min(self.cv, most_folds), shuffle=True, random_state=self.random_state).split(X, y, groups))

    def _fit_members(self, X: Any, y: np.ndarray, groups: ArrayLike | None) -> None:
        library = self._library()
        if not library:
            raise ValueError("Expected at least one (name, estimator) in estimators, got none.")
        splits = self._splits(X, y, groups)
        level_one = []
        for train, held_out in splits:
            if is_classifier(self) and np.ptp(y[train]) == 0:
                raise ValueError("A training fold holds one class only: each class must occur in several groups.")
            members = [clone(member).fit(_safe_indexing(X, train), y[train]) for _, member in library]
            level_one.append(self._columns(members, _safe_indexing(X, held_out)))
        rows = np.concatenate([held_out for _, held_out in splits])
        order = np.argsort(rows, kind="stable")
        self.level_one_, self.level_one_rows_ = np.vstack(level_one)[order], rows[order]
        self.names_ = [name for name, _ in library]
        self.estimators_ = [clone(member).fit(X, y) for _, member in library]

    def _columns(self, members: list[Any], X: Any) -> np.ndarray:
        columns = [member.predict_proba(X)[:, 1] if is_classifier(self) else member.predict(X) for member in members]
        return np.column_stack(columns).astype(float)

    def _checked(self, X: Any, y: Any = "no_validation", *, reset: bool) -> Any:
        """Validated input. A data frame goes to the members as it is, since they may encode its columns by name."""
        checked = validate_data(self, X, y, reset=reset, accept_sparse="csr", ensure_all_finite=False, dtype=None)
        if not hasattr(X, "iloc"):
            return checked
        return (X, checked[1]) if reset else X

    def predict_members(self, X: Any) -> np.ndarray:
        """Each member's own prediction, one column per entry of `names_`."""
        check_is_fitted(self)
        return self._columns(self.estimators_, self._checked(X, reset=False))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.estimators is None:
            tags.input_tags.allow_nan = tags.input_tags.sparse = True
        else:
            accepted = [get_tags(member).input_tags for _, member in self.estimators]
            tags.input_tags.allow_nan = all(inputs.allow_nan for inputs in accepted)
            tags.input_tags.sparse = all(inputs.sparse for inputs in accepted)
        return tags


class SuperLearner(_Stacked, TwoClassEstimator):
    """A two-class super learner over `estimators`, a list of (name, classifier).

    The default library is LDA, logistic regression, a random forest and XGBoost. `cv` is a number of folds, a
    splitter or a list of splits. After `fit`, `weights_` go with `names_`, and `level_one_` holds the members'
    cross-validated probabilities for the rows `level_one_rows_`.
    """

    def __init__(
        self,
        estimators: Library | None = None,
        cv: Any = 5,
        scale: Scale = "probability",
        prior_weights: ArrayLike | None = None,
        prior_strength: float = 0.0,
        random_state: int | None = 0,
    ) -> None:
        self.estimators = estimators
        self.cv = cv
        self.scale = scale
        self.prior_weights = prior_weights
        self.prior_strength = prior_strength
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: ArrayLike | None = None) -> Self:
        """Rows that share a label in `groups` stay in one fold."""
        X, y = self._checked(X, y, reset=True)
        self.classes_, y = encode_classes(y)
        self._fit_members(X, y, groups)
        stack = NonNegativeStack(self.scale, self.prior_weights, self.prior_strength)
        self.stack_ = stack.fit(self.level_one_, y[self.level_one_rows_])
        self.weights_ = self.stack_.weights_
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The blend of the members' probabilities."""
        members = self.predict_members(X)
        return self.stack_.predict_proba(members)

    def reblend(self, members: np.ndarray, y: np.ndarray, new_members: np.ndarray) -> np.ndarray:
        """The blend of `new_members` under weights learned from other level-one rows."""
        return clone(self.stack_).fit(members, y).predict_proba(new_members)[:, 1]


class SuperLearnerRegressor(RegressorMixin, _Stacked):
    """`SuperLearner` for a numeric outcome: the weights minimise the squared error."""

    def __init__(self, estimators: Library | None = None, cv: Any = 5, random_state: int | None = 0) -> None:
        self.estimators = estimators
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: ArrayLike | None = None) -> Self:
        """Rows that share a label in `groups` stay in one fold."""
        X, y = self._checked(X, y, reset=True)
        y = y.astype(float)
        self._fit_members(X, y, groups)
        self.weights_ = least_squares_weights(self.level_one_, y[self.level_one_rows_])
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The blend of the members' predictions."""
        return self.predict_members(X) @ self.weights_

    def reblend(self, members: np.ndarray, y: np.ndarray, new_members: np.ndarray) -> np.ndarray:
        """The blend of `new_members` under weights learned from other level-one rows."""
        return new_members @ least_squares_weights(members, y)
