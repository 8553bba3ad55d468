"""The covariate balancing propensity score (Imai and Ratkovic 2014)."""

from typing import Any, Literal, Self

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import least_squares
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted, validate_data

from p2app_orchestration.stats.two_classes import TwoClassEstimator, both_columns, encode_classes

# Keeps inverse-probability weights finite where a column separates the classes.
LARGEST_LOGIT = 15.0


class CovariateBalancingPropensity(TwoClassEstimator):
    """A logistic propensity score, fitted so that its inverse-probability weights also balance the covariates' means.

    This is the paper's over-identified estimator: two-step GMM on the balance conditions and the likelihood's score.
    `estimand="att"` balances the untreated, weighted by p / (1 - p), against the treated; `"ate"` weights the treated
    by 1 / p and the others by 1 / (1 - p).

    `ridge` is the precision of a normal prior on the coefficients of the standardized columns. It is also added to the
    conditions' variances. Both fade as rows grow, and make collinear, constant and separating columns harmless.

    >>> model = CovariateBalancingPropensity().fit([[0]] * 400 + [[1]] * 400, [0, 0, 0, 1] * 100 + [0, 1] * 200)
    >>> model.predict_proba([[0], [1]])[:, 1].round(2).tolist()
    [0.25, 0.5]
    """

    def __init__(self, estimand: Literal["att", "ate"] = "att", ridge: float = 1.0) -> None:
        self.estimand = estimand
        self.ridge = ridge

    def fit(self, X: Any, y: Any) -> Self:
        """`y` says which rows are treated: those of the second class."""
        if self.estimand not in ("att", "ate"):
            raise ValueError(f"Expected estimand 'att' or 'ate', got {self.estimand!r}.")
        if not self.ridge > 0:
            raise ValueError(f"Expected a positive ridge, got {self.ridge}.")
        X, y = validate_data(self, X, y, dtype=np.float64)
        self.classes_, treated = encode_classes(y)
        scaler = StandardScaler().fit(X)
        design = np.column_stack([np.ones(len(X)), scaler.transform(X)])
        likeliest = LogisticRegression(C=1 / self.ridge, solver="newton-cholesky").fit(design[:, 1:], treated)
        fitted = self._balance(design, treated, np.r_[likeliest.intercept_, likeliest.coef_[0]])
        self.coef_ = fitted[1:] / scaler.scale_
        self.intercept_ = fitted[0] - self.coef_ @ scaler.mean_
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The second column is the propensity score."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return both_columns(_probability(self.intercept_ + X @ self.coef_))

    def _balance(self, design: np.ndarray, treated: np.ndarray, start: np.ndarray) -> np.ndarray:
        # Each condition is a sum over rows of x * (treated - p) * factor(p), with a variance that follows from p alone.
        p = _probability(design @ start)
        spread = np.hstack([design * (factor * np.sqrt(p * (1 - p)))[:, None] for factor, _ in self._factors(p)])
        root = np.linalg.cholesky(spread.T @ spread + self.ridge * np.eye(spread.shape[1]))
        penalty = np.sqrt(self.ridge) * np.eye(len(start))[1:]

        def residuals(coefficients: np.ndarray) -> np.ndarray:
            p = _probability(design @ coefficients)
            conditions = np.concatenate([design.T @ ((treated - p) * factor) for factor, _ in self._factors(p)])
            return np.r_[solve_triangular(root, conditions, lower=True), penalty @ coefficients]

        def jacobian(coefficients: np.ndarray) -> np.ndarray:
            p = _probability(design @ coefficients)
            slopes = [factor * ((treated - p) * log_slope - p * (1 - p)) for factor, log_slope in self._factors(p)]
            conditions = np.vstack([(design.T * slope) @ design for slope in slopes])
            return np.vstack([solve_triangular(root, conditions, lower=True), penalty])

        return least_squares(residuals, start, jacobian, ftol=1e-6, max_nfev=100).x

    def _factors(self, p: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each set of conditions' factor, and the derivative of its logarithm with respect to the logit."""
        balance = (1 / (1 - p), p) if self.estimand == "att" else (1 / (p * (1 - p)), 2 * p - 1)
        score = (np.ones_like(p), np.zeros_like(p))
        return [balance, score]


def _probability(logits: np.ndarray) -> np.ndarray:
    return expit(logits.clip(-LARGEST_LOGIT, LARGEST_LOGIT))
