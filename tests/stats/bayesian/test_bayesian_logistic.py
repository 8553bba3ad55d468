import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, softmax
from sklearn.base import clone

from benchmarks.posterior import made_up_problem
from p2app_orchestration.stats.bayesian.bayesian_logistic import HierarchicalLogisticRegression

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("y", [[0, 0, 1, 0, 1, 1, 0, 1], [0] * 8], ids=["both classes", "no positives"])
def test_the_posterior_is_the_prior_weighted_by_the_likelihood(y):
    x, groups, y = np.arange(8.0) / 3, np.array([0, 0, 0, 0, 1, 1, 1, 1]), np.array(y)
    weights = np.array([1, 0.5, 2, 1, 0.2, 1, 1, 0.7])
    rng, count = np.random.default_rng(0), 200_000
    slope, sd = -0.5 + rng.standard_t(4, count), rng.exponential(1, count)
    fixed = rng.normal(-2.5, 0.5, (count, 1)) + slope[:, None] * (x - np.average(x, weights=weights))
    effects = sd[:, None] * rng.standard_normal((count, 3))
    logits = fixed + effects[:, groups]
    posterior = softmax((y * logits - np.logaddexp(0, logits)) @ weights)

    model = HierarchicalLogisticRegression(prior_locations=[-0.5]).fit(x[:, None], y, weights, groups)
    assert model.predict_proba(x[:, None], groups)[:, 1] == pytest.approx(posterior @ expit(logits), abs=0.01)
    unseen = posterior @ expit(fixed + effects[:, 2:])
    assert model.predict_proba(x[:, None], [7] * 8)[:, 1] == pytest.approx(unseen, abs=0.01)
    assert model.group_sd_draws_.mean() == pytest.approx(posterior @ sd, rel=0.04)
    assert model.coef_draws_.mean() == pytest.approx(posterior @ slope, abs=0.04)


def test_a_constant_column_keeps_its_student_t_prior():
    X, y, *_ = made_up_problem(300, seed=0)
    model = HierarchicalLogisticRegression([0, 2], prior_scale=0.5).fit(np.c_[X[:, 4], np.full(300, 5.0)], y)
    levels = [0.025, 0.25, 0.5, 0.75, 0.975]
    assert np.quantile(model.coef_draws_[:, 1], levels) == pytest.approx(stats.t.ppf(levels, 4, 2, 0.5), abs=0.06)


def test_planted_effects_are_found_under_their_groups_names():
    rng = np.random.default_rng(1)
    X, codes = rng.standard_normal((2500, 2)), rng.integers(0, 3, 2500)
    y = rng.random(2500) < expit(-2.5 + X @ [1.0, 0.0] + np.array([1.5, 0, -1.5])[codes])
    model = HierarchicalLogisticRegression().fit(X, y, groups=np.array(["high", "even", "low"])[codes])
    assert model.coef_draws_.mean(axis=0) == pytest.approx([1, 0], abs=0.2)
    effects = dict(zip(model.groups_, model.group_draws_.mean(axis=0), strict=True))
    assert effects["high"] - 1 > effects["even"] > effects["low"] + 1


@pytest.mark.parametrize(("rows", "group_count"), [(1, 1), (300, 24)])
def test_a_seed_fixes_the_result_and_another_barely_moves_it(rows, group_count):
    X, y, weights, groups, locations = made_up_problem(rows, seed=7, group_count=group_count)
    model = HierarchicalLogisticRegression(locations)
    first, again, other = (
        clone(model).set_params(random_state=seed).fit(X, y, weights, groups).predict_proba(X[:99], groups[:99])
        for seed in (0, 0, 1)
    )
    assert (first == again).all()
    assert 0 < np.abs(first - other).max() < 0.01


def test_a_separating_column_gives_confident_but_finite_probabilities():
    X = np.repeat([[-50.0], [50.0]], 100, axis=0)
    probability = HierarchicalLogisticRegression().fit(X, X[:, 0] > 0).predict_proba([[-50], [50]])[:, 1]
    assert probability == pytest.approx([0, 1], abs=0.01)


@pytest.mark.parametrize("settings", [{"prior_locations": [0, 0]}, {"prior_df": 0}, {"group_sd_rate": -1}])
def test_an_impossible_prior_is_refused_by_name(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        HierarchicalLogisticRegression(**settings).fit([[0], [1]], [0, 1])
