import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from p2app_orchestration.challenge.top_team.bayesian import holdout_propensities
from p2app_orchestration.challenge.top_team.pooling import fit_pooling, pooled_probabilities
from p2app_orchestration.challenge.top_team.years import BOOSTER_START, training_rows, year_weights
from p2app_orchestration.schema.settings.top_team import TrainingSettings
from p2app_orchestration.stats.boosting import BoostingProblem, cross_validate, sparse_matrix


def boosted(features, labels):
    parameters = {"eta": 0.2, "max_depth": 4, "subsample": 0.8}
    problem = BoostingProblem(sparse_matrix(features), labels * 1.0, np.ones(len(labels)), parameters, seed=0)
    # Overlapping folds, as in the recipe.
    return cross_validate(
        problem, [np.arange(len(labels)) % parts == part for parts in (2, 3) for part in range(parts)]
    )


def test_overlapping_folds_never_train_on_their_own_validation_rows():
    random = np.random.default_rng(0)
    features, noise = pd.DataFrame(random.random((400, 5))), random.random(400) < 0.5
    assert boosted(features, noise).log_loss > 0.67
    assert boosted(features, features[0].to_numpy() > 0.5).log_loss < 0.15


def test_a_zero_is_dropped_only_where_it_cannot_be_taken_for_a_gap():
    table = pd.DataFrame({"flag": [True, False], "gappy": [0, np.nan], "signed": [0, -1]})
    assert sparse_matrix(table).getnnz(axis=0).tolist() == [1, 1, 2]


def test_early_years_are_weighed_down_to_the_recent_rate():
    # Two years, so the trend passes through both rates: 40% and 10%.
    rows = pd.DataFrame({"year": [2008] * 100 + [2014] * 100, "is_approved": [1] * 40 + [0] * 60 + [1] * 10 + [0] * 90})
    assert year_weights(rows, 2015)[[0, 99, 100]] == pytest.approx([1 / 16, 1 / 4, 1], abs=1e-3)


@pytest.mark.parametrize(("cutoff", "first_year"), [(2019, 2008), (2015, 2008), (2012, 2005)])
def test_boosters_discard_the_years_before_registration(cutoff, first_year):
    rows = pd.DataFrame({"year": np.repeat(range(2000, 2013), 10), "is_approved": [0, 1] * 65, "is_holdout": False})
    is_kept = training_rows(rows.assign(pair_id=rows.index), BOOSTER_START, cutoff, TrainingSettings())
    assert rows.year[is_kept].min() == first_year


def test_pooling_tames_overconfident_logits():
    random = np.random.default_rng(0)
    true_logits = random.normal(0, 1.5, 4000)
    summaries = pd.DataFrame({"pair_id": range(4000), **dict.fromkeys(["min", "mean", "max"], 3 * true_logits)})
    coefficients = fit_pooling(summaries, (random.random(4000) < expit(true_logits)) * 1.0, seed=0)
    assert np.abs(pooled_probabilities(summaries, coefficients) - expit(true_logits)).mean() < 0.06
    assert coefficients.sum() < 1 / 3


def test_a_pairs_weight_is_its_propensity_to_be_in_the_holdout_or_one_without_a_holdout():
    pairs = pd.DataFrame({"task": ["new"] * 400 + ["generic"] * 400, "year": 2014, "is_approved": 0.0})
    pairs = pairs.assign(pair_id=pairs.index, is_holdout=[True, False] * 200 + [True, False, False, False] * 100)
    weights = holdout_propensities(pairs, ~pairs.is_holdout.to_numpy(), 2019)
    assert weights[[1, 401]] == pytest.approx([0.5, 0.25], abs=0.01)
    assert (holdout_propensities(pairs.assign(is_holdout=False), np.ones(800, dtype=bool), 2019) == 1).all()
