import numpy as np
import pandas as pd
import pytest
from statsmodels.regression.linear_model import OLS

from benchmarks.error_rates import Trial
from p2app_orchestration.stats.subgroups.analysis import find_subgroups
from p2app_orchestration.stats.subgroups.credible_subgroups import credible_band
from p2app_orchestration.stats.subgroups.treatment_effects import Comparison, LeastSquares


def patients(size):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"age": random.integers(30, 80, size), "carrier": random.random(size) < 0.4})
    return X, random.integers(2, size=size), random.normal(size=size)


def test_the_sandwich_is_hc3():
    X, arm, noise = patients(100)
    design, y = np.column_stack([np.ones(100), X, arm]).astype(float), noise * (1 + arm)
    variances = LeastSquares(design, y[:, None], np.arange(100)).sandwich_variances(np.eye(4))
    assert variances[:, 0] == pytest.approx(OLS(y, design).fit(cov_type="HC3").bse ** 2)


@pytest.mark.parametrize(
    "trial",
    [Trial(size=100), Trial(size=240, is_binary=True, cluster_size=4, is_confounded=True)],
    ids=["plain", "hard"],
)
def test_a_constant_effect_gives_false_claims_within_the_level(trial):
    # Of 20 trials at a true rate of 5%, more than 3 err once in 60 seeds. The benchmark runs 200.
    rates = trial.rates(repeats=20)
    assert rates.max() <= 3 / 20
    assert rates["subgroup claimed"] <= 0.05


def test_the_tree_finds_who_responds_and_measures_them_without_bias():
    X, arm, noise = patients(1500)
    found = find_subgroups(X, 0.05 * X.age + 2.5 * arm * (X.age > 60) + noise, arm)
    assert found.effect_varies
    assert found.interaction.table.name.iloc[0] == "age"
    assert found.leaves.rule.tolist() == ["age ≤ 60", "age > 60"]
    assert found.leaves.is_claimed.all()
    assert ((found.leaves.low < [0, 2.5]) & (found.leaves.high > [0, 2.5])).all()
    assert (found.leaf_of_row == (X.age > 60)).all()
    assert (found.leaves.treated_count + found.leaves.control_count).sum() == 750


def test_credible_pairs_bracket_those_who_benefit_on_each_and_all_endpoints():
    X, arm, noise = patients(3000)
    effects = pd.DataFrame({"efficacy": (X.age - 55) / 15, "safety": -1.0 * X.carrier})
    outcomes = effects.mul(arm, axis=0).add(noise, axis=0)
    band = find_subgroups(X, outcomes, arm).band
    for pair, truth in (
        (band.superior("efficacy"), effects.efficacy > 0),
        (band.non_inferior({"safety": 0.5}), ~X.carrier),
        (band.non_inferior({"efficacy": 0, "safety": 0.5}), (effects.efficacy > 0) & ~X.carrier),
    ):
        assert (pair.exclusive <= truth).all()
        assert (truth <= pair.inclusive).all()
        assert pair.exclusive.sum() > 0.7 * truth.sum()
        assert pair.inclusive.sum() < 1.3 * truth.sum()
    assert not band.superior().exclusive.any()


def test_a_second_endpoint_widens_the_band_unless_it_repeats_the_first():
    X, arm, noise = patients(400)

    def width(*outcomes):
        band = credible_band(Comparison.of(X, np.column_stack(outcomes), arm))
        return (band.high[0] - band.low[0]).mean()

    assert width(noise, noise[::-1]) > 1.05 * width(noise)
    assert width(noise, noise[::-1]) > 1.03 * width(noise, noise)


def test_a_kind_of_row_seen_in_one_arm_only_stays_undecided():
    _, arm, noise = patients(600)
    site = np.where((np.arange(600) < 60) & (arm == 1), 0, 1 + np.arange(600) % 2)
    pair = find_subgroups(pd.get_dummies(site), 2 * arm + noise, arm).band.superior()
    assert pair.exclusive[site > 0].all()
    assert not pair.exclusive[site == 0].any()
    assert pair.inclusive.all()


def test_without_covariates_everyone_is_one_group():
    _, arm, noise = patients(200)
    found = find_subgroups(np.ones((200, 1)), arm + noise, arm)
    assert (found.effect_varies, found.leaves.rule.tolist(), found.pairs.surely.tolist()) == (False, ["All rows"], [1])


def test_a_covariate_that_is_the_treatment_is_refused():
    X, arm, noise = patients(200)
    with pytest.raises(ValueError, match="determine the treatment"):
        find_subgroups(X.assign(dose=10 * arm), noise, arm)
