"""The super learner's default members. Each takes missing values and sparse matrices."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from xgboost import XGBClassifier, XGBRegressor

TREE_COUNT = 100


def _dense(X: Any) -> np.ndarray:
    return X.toarray() if sparse.issparse(X) else X


def _filled(*steps: Any) -> Pipeline:
    return make_pipeline(
        FunctionTransformer(_dense), SimpleImputer(strategy="median", keep_empty_features=True), *steps
    )


def _boosting(seed: int | None) -> dict[str, Any]:
    return {
        "n_estimators": TREE_COUNT,
        "learning_rate": 0.08,
        "max_depth": 3,
        "subsample": 0.8,
        "max_bin": 64,
        "n_jobs": 1,
        "random_state": seed,
    }


def classifiers(seed: int | None = 0) -> list[tuple[str, Any]]:
    """LDA, logistic regression, a random forest and XGBoost."""
    # Shrinkage keeps the covariance invertible when columns outnumber rows or repeat each other.
    discriminant = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
    return [
        ("LDA", _filled(StandardScaler(), discriminant)),
        ("Logistic regression", _filled(StandardScaler(), LogisticRegression(max_iter=1000))),
        ("Random forest", _filled(RandomForestClassifier(TREE_COUNT, min_samples_leaf=2, random_state=seed))),
        ("XGBoost", _filled(XGBClassifier(**_boosting(seed)))),
    ]


def regressors(seed: int | None = 0) -> list[tuple[str, Any]]:
    """Ridge regression, a random forest and XGBoost."""
    forest = RandomForestRegressor(TREE_COUNT, min_samples_leaf=5, max_features=1 / 3, random_state=seed)
    return [
        ("Ridge regression", _filled(StandardScaler(), RidgeCV(np.logspace(-2, 5, 15)))),
        ("Random forest", _filled(forest)),
        ("XGBoost", _filled(XGBRegressor(**_boosting(seed)))),
    ]
