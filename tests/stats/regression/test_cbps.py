import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from p2app_orchestration.stats.regression.cbps import CovariateBalancingPropensity

pytestmark = pytest.mark.filterwarnings("error")


def kang_schafer(seed, rows=2000):
    """Kang and Schafer's 2007 design, as in Imai and Ratkovic: true covariates, distorted ones, treatment."""
    rng = np.random.default_rng(seed)
    a, b, c, d = true = rng.standard_normal((4, rows))
    seen = np.c_[np.exp(a / 2), b / (1 + np.exp(a)) + 10, (a * c / 25 + 0.6) ** 3, (b + d + 20) ** 2]
    treated = rng.random(rows) < expit(-a + 0.5 * b - 0.25 * c - 0.1 * d)
    return true.T, (seen - seen.mean(axis=0)) / seen.std(axis=0), treated


def imbalance(model, X, treated, estimand):
    p = model.fit(X, treated).predict_proba(X)[:, 1]
    weights = np.where(treated, 1 / p, 1 / (1 - p)) * (p if estimand == "att" else 1)
    treated_mean, other_mean = (np.average(X[side], axis=0, weights=weights[side]) for side in (treated, ~treated))
    return np.linalg.norm(treated_mean - other_mean)


@pytest.mark.parametrize("estimand", ["att", "ate"])
def test_it_balances_better_than_logistic_regression_when_the_model_is_wrong(estimand):
    # The distortion leaves extreme weights on the original design's treated rows, so those are the ones to reweight.
    samples = [(seen, ~treated) for _, seen, treated in map(kang_schafer, range(8))]
    logistic, balancing = (
        np.mean([imbalance(model, X, treated, estimand) for X, treated in samples])
        for model in (
            LogisticRegression(C=1e6),
            CovariateBalancingPropensity(estimand),
        )
    )
    assert balancing < 0.6 * logistic


def test_it_finds_the_coefficients_when_the_model_is_right():
    X, _, treated = kang_schafer(0, rows=8000)
    model = CovariateBalancingPropensity().fit(10 * X + 3, treated)
    assert 10 * model.coef_ == pytest.approx([-1, 0.5, -0.25, -0.1], abs=0.08)


def test_collinear_and_constant_columns_change_nothing():
    _, X, treated = kang_schafer(1)
    padded = np.c_[X, 2 * X[:, 0], X[:, 1] - X[:, 2], np.full(len(X), 0.1)]
    plain, with_padding = (CovariateBalancingPropensity().fit(x, treated).predict_proba(x) for x in (X, padded))
    assert with_padding == pytest.approx(plain, abs=0.01)


@pytest.mark.parametrize("side", [1, 0])
def test_a_column_seen_on_one_side_only_leaves_the_other_rows_scores_sound(side):
    X, _, treated = kang_schafer(2)
    is_marked = (treated == side) & (np.arange(len(X)) < 100)
    model = CovariateBalancingPropensity()
    without = model.fit(X[~is_marked], treated[~is_marked]).predict_proba(X[~is_marked])[:, 1]
    p = model.fit(np.c_[X, is_marked], treated).predict_proba(np.c_[X, is_marked])[:, 1]
    assert ((p > 0) & (p < 1)).all()
    assert p[is_marked].mean() == pytest.approx(side, abs=0.05)
    assert np.abs(p[~is_marked] - without).mean() < 0.03
