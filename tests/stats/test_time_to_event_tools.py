import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from p2app_orchestration.stats.bayesian.pooled_effects import EffectPropagation
from p2app_orchestration.stats.regression.penalized_logistic import fit_penalized_logistic
from p2app_orchestration.stats.regression.piecewise_hazard import PiecewiseHazard


def test_penalized_logistic_regression_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    design, weights = random.normal(size=(300, 4)), random.uniform(0.5, 2, 300)
    labels = random.random(300) < expit(design @ [2, -1, 0, 0.5])
    expected = LogisticRegression(C=0.25, fit_intercept=False, tol=1e-10).fit(design, labels, weights).coef_[0]
    assert fit_penalized_logistic(design, labels * 1.0, 4.0, weights) == pytest.approx(expected, abs=1e-4)


def fitted_hazard(design, waits, followed):
    hazard = PiecewiseHazard(design, np.minimum(waits, followed), waits <= followed, coefficient_sd=1.0)
    for _ in range(20):
        hazard.step(np.ones(len(waits)))
    return hazard


def test_censoring_does_not_shorten_the_estimated_waits():
    random = np.random.default_rng(0)
    is_fast = random.random((4000, 1)) < 0.5
    waits = np.floor(random.exponential(np.where(is_fast[:, 0], 500, 1000)))
    hazard = fitted_hazard(is_fast - 0.5, waits, random.integers(0, 2000, 4000))
    assert hazard.survival(np.array([[-0.5], [0.5]]), np.array([1000, 1000])) == pytest.approx(
        np.exp([-1, -2]), abs=0.03
    )


def test_a_wait_that_is_set_by_rule_is_a_step_in_the_curve():
    random = np.random.default_rng(0)
    waits = np.where(random.random(2000) < 0.5, random.choice([365, 366], 2000), random.integers(0, 2000, 2000))
    before, after = fitted_hazard(np.zeros((2000, 0)), waits, 5000).survival(np.zeros((2, 0)), np.array([360, 370]))
    assert before - after == pytest.approx(0.5, abs=0.04)


@pytest.fixture(scope="module")
def gaussian_fit():
    """Unit noise around two crossed effects, for which the evidence has a closed form."""
    random = np.random.default_rng(0)
    levels = {"strong": random.integers(0, 200, 2000), "absent": random.integers(0, 100, 2000)}
    values = random.normal(0, 1, 200)[levels["strong"]] + random.normal(size=2000)
    memberships = pd.concat(
        pd.DataFrame({"row": range(2000), "key": range(2000), "kind": kind, "level": level, "weight": 1.0})
        for kind, level in levels.items()
    )
    propagation = EffectPropagation(memberships, 2000)
    for _ in range(40):
        mean, variance = propagation.leave_one_out()
        propagation.update((values - mean) / (1 + variance), 1 / (1 + variance))
    return levels, values, memberships, propagation.result()


def test_each_kind_of_effect_gets_its_own_variance(gaussian_fit):
    variances = gaussian_fit[-1].variances
    assert variances["strong"] == pytest.approx(1, abs=0.25)
    assert variances["absent"] < 0.06


def test_pooled_effects_match_exact_leave_one_out_predictions(gaussian_fit):
    levels, values, memberships, effects = gaussian_fit
    covariance = np.eye(2000) + sum(effects.variances[kind] * np.equal.outer(x, x) for kind, x in levels.items())
    precision = np.linalg.inv(covariance)
    exact = values - precision @ values / np.diag(precision)
    assert np.abs(effects.estimate(memberships).groupby("row")["mean"].sum() - exact).max() < 0.05


def test_an_unseen_level_has_its_prior(gaussian_fit):
    effects = gaussian_fit[-1]
    new = pd.DataFrame({"row": [0], "key": -1, "kind": "strong", "level": -1, "weight": 1.0})
    estimate = effects.estimate(new).iloc[0]
    assert (estimate["mean"], estimate.is_seen) == (0, False)
    assert estimate.variance == pytest.approx(effects.variances["strong"])
