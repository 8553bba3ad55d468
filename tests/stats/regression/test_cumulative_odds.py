import numpy as np
import pytest
from statsmodels.duration.survfunc import SurvfuncRight
from statsmodels.miscmodels.ordinal_model import OrderedModel

from p2app_orchestration.stats.convergence import ConvergenceWarning
from p2app_orchestration.stats.regression import cumulative_odds
from p2app_orchestration.stats.regression.cumulative_odds import CumulativeOdds, FollowUp, Prior

PERIODS = 4
BASELINE = np.log([0.05, 0.2, 0.3, 0.1])[:, None]


def flat_prior(sets, signs):
    return Prior(np.zeros((1, sets, len(signs))), 1e-6 * np.eye(sets * len(signs)), np.array(signs))


def one_stratum(design, offset, basis, prior):
    return CumulativeOdds(design, offset, basis, prior, np.zeros(len(design), dtype=int))


def draw_periods(random, log_increments):
    """The period of each row's event; PERIODS if it never comes."""
    odds = np.exp(log_increments).cumsum(axis=0)
    return (odds / (1 + odds) < random.random(odds.shape[1])).sum(axis=0)


def follow_up(period, last_seen=PERIODS - 1):
    index = np.arange(PERIODS)[:, None]
    return FollowUp(
        1.0 * ((period == index) & (period <= last_seen)), 1.0 * ((last_seen == index) & (period > last_seen))
    )


def test_without_terms_it_is_the_kaplan_meier_curve():
    random = np.random.default_rng(0)
    period, last_seen = draw_periods(random, np.tile(BASELINE, 2000)), random.integers(0, PERIODS, 2000)
    model = one_stratum(np.ones((2000, 1)), np.zeros((PERIODS, 1)), np.eye(PERIODS), flat_prior(PERIODS, [0]))
    odds = np.exp(model.fit(follow_up(period, last_seen)).sets.ravel()).cumsum()
    oracle = SurvfuncRight(np.minimum(period, last_seen), period <= last_seen)
    assert 1 / (1 + odds) == pytest.approx(oracle.surv_prob, abs=1e-3)


def test_with_one_set_it_is_the_proportional_odds_model():
    random = np.random.default_rng(1)
    design = random.normal(size=(1500, 2))
    period = draw_periods(random, BASELINE + design @ [0.8, -0.4])
    oracle = OrderedModel(period, design, distr="logit").fit(method="bfgs", disp=False)
    offset = np.log(np.diff(np.exp(oracle.model.transform_threshold_params(oracle.params)[1:-1]), prepend=0))[:, None]
    fit = one_stratum(design, offset, np.ones((PERIODS, 1)), flat_prior(1, [0, 0])).fit(follow_up(period))
    assert fit.sets.ravel() == pytest.approx(-oracle.params[:2], abs=5e-3)


def test_censored_data_give_back_near_and_far_coefficients_within_their_intervals():
    random = np.random.default_rng(2)
    basis, truth = np.linspace([1, 0], [0, 1], PERIODS), np.array([[1.0, -0.5], [0.2, 0.5]])
    estimates, hits = [], []
    for _ in range(150):
        design = random.normal(size=(600, 2))
        seen = follow_up(draw_periods(random, BASELINE + basis @ truth @ design.T), random.integers(0, PERIODS, 600))
        model = one_stratum(design, BASELINE, basis, flat_prior(2, [0, 0]))
        sets = model.fit(seen).sets
        errors = np.sqrt(np.diag(np.linalg.inv(model.information(model.increments(sets), seen))))
        estimates.append(sets[0])
        hits.append(np.abs(sets - truth).ravel() < 1.645 * errors)
    assert np.mean(estimates, axis=0) == pytest.approx(truth, abs=0.06)
    assert np.mean(hits) == pytest.approx(0.9, abs=0.04)


def test_each_stratum_gets_its_own_coefficients():
    random = np.random.default_rng(4)
    design, strata = random.normal(size=(6000, 1)), random.integers(0, 2, 6000)
    seen = follow_up(draw_periods(random, BASELINE + design[:, 0] * np.where(strata, -1, 0.5)))
    prior = Prior(np.zeros((2, 1, 1)), 1e-6 * np.eye(2), np.zeros(1))
    fit = CumulativeOdds(design, BASELINE, np.ones((PERIODS, 1)), prior, strata).fit(seen)
    assert fit.sets.ravel() == pytest.approx([0.5, -1], abs=0.1)


def signed_problem():
    random = np.random.default_rng(3)
    design = random.normal(size=(2000, 2))
    seen = follow_up(draw_periods(random, BASELINE + design @ [0.8, -0.4]))
    return one_stratum(design, BASELINE, np.ones((PERIODS, 1)), flat_prior(1, [1, 1])), seen


def test_a_coefficient_that_the_data_push_against_its_sign_stays_at_zero():
    model, seen = signed_problem()
    assert model.fit(seen).sets.ravel().tolist() == [pytest.approx(0.8, abs=0.1), 0]


def test_a_fit_that_runs_out_of_steps_says_so(monkeypatch):
    monkeypatch.setattr(cumulative_odds, "MAX_STEPS", 1)
    model, seen = signed_problem()
    with pytest.warns(ConvergenceWarning):
        assert not model.fit(seen).has_converged
