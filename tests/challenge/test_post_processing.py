import numpy as np
import pandas as pd
import pytest

from p2app_orchestration.challenge.blend import PRIOR_WEIGHTS, blend, fit_weights
from p2app_orchestration.challenge.top_team.post_processing import average_members, post_process
from p2app_orchestration.schema.settings.top_team import PostProcessingSettings
from tests.paper import cutoff_of


@pytest.mark.parametrize(
    ("year", "is_oncology", "before", "after"),
    [
        (2019, False, 0.4, 0.0005),
        (2019, False, 0.0001, 0.0005),
        (2018, False, 0.4, 0.04),
        (2018, False, 0.004, 0.001),
        (2016, False, 0.0002, 0.001),
        (2016, False, 0.83, 0.7),
        (2014, True, 0.1, 0.1),
        (2013, True, 0.1, (0.1 + 0.355) / 2),
        (2013, False, 0.1, (0.1 + 0.636) / 2),
    ],
)
def test_the_top_teams_rules(year, is_oncology, before, after):
    pairs = pd.DataFrame({"pair_id": [1], "year": year, "is_oncology": is_oncology, "probability": before})
    processed = post_process(pairs[["pair_id", "probability"]], pairs, cutoff_of(2015), PostProcessingSettings())
    assert processed.probability.item() == pytest.approx(after)


def test_the_bayesian_model_counts_for_half_of_the_ensemble():
    values = {"xgboost_1": 0.2, "xgboost_2": 0.4, "bayesian_regression": 0.8}
    members = {name: pd.DataFrame({"pair_id": [1], "probability": value}) for name, value in values.items()}
    assert average_members(members).probability.item() == pytest.approx(0.55)


def test_the_rehearsal_overrules_the_prior_weights_and_without_one_they_stand():
    random = np.random.default_rng(0)
    truth = random.uniform(0.02, 0.98, 5000)
    rehearsed = pd.DataFrame({"cure_model": 0.5, "top_team": truth, "is_approved": random.random(5000) < truth})
    names = ["cure_model", "top_team"]
    weights = fit_weights(rehearsed, names)
    assert np.abs(blend(rehearsed, weights) - truth).max() < 0.05
    assert fit_weights(rehearsed.head(0), names).weight.tolist() == [PRIOR_WEIGHTS[name] for name in names]
