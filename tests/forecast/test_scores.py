import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics

from p2app_orchestration.forecast.outcomes import judge_forecast
from p2app_orchestration.stats.bootstrap import compare_models
from p2app_orchestration.stats.scores import score

RANDOM = np.random.default_rng(0)
LOGITS = RANDOM.normal(-1, 1.5, 5000)
OUTCOMES = (RANDOM.random(5000) < expit(LOGITS)) * 1.0


def test_scores_agree_with_scikit_learn_with_ties_and_weights():
    probabilities, weights = expit(LOGITS.round(1)), np.arange(5000) % 4 + 1.0
    scores = score(OUTCOMES, probabilities, weights)
    assert scores["log_loss"] == pytest.approx(metrics.log_loss(OUTCOMES, probabilities, sample_weight=weights))
    assert scores["auc"] == pytest.approx(metrics.roc_auc_score(OUTCOMES, probabilities, sample_weight=weights))
    assert scores["brier"] == pytest.approx(metrics.brier_score_loss(OUTCOMES, probabilities, sample_weight=weights))
    assert scores["f1"] == pytest.approx(metrics.f1_score(OUTCOMES, probabilities >= 0.5, sample_weight=weights))


def test_calibration_finds_overconfidence_and_optimism():
    assert score(OUTCOMES, expit(2 * LOGITS), np.ones(5000))["calibration_slope"] == pytest.approx(0.5, abs=0.04)
    assert score(OUTCOMES, expit(LOGITS + 1), np.ones(5000))["calibration_intercept"] == pytest.approx(-1, abs=0.1)


def test_one_class_has_a_log_loss_but_no_auc():
    scores = score(np.zeros(2), np.array([0.5, 0.5]), np.ones(2))
    assert scores["log_loss"] == pytest.approx(np.log(2))
    assert np.isnan([scores["auc"], scores["calibration_slope"]]).all()


def test_copies_of_a_drugs_pairs_do_not_narrow_the_interval():
    def interval(copies):
        rows = np.tile(np.arange(300), copies)
        models = pd.DataFrame({"good": expit(LOGITS[rows]), "flat": 0.3})
        table = compare_models(OUTCOMES[rows], models, pd.Series(rows), np.ones(len(rows)), "good", seed=0)
        return table.set_index("measure").loc["log_loss", ["lower", "difference", "upper"]].tolist()

    assert interval(10) == pytest.approx(interval(1))
    assert 0 < interval(1)[0] < interval(1)[1] < interval(1)[2]


def test_skill_is_the_share_of_the_constants_log_loss_that_is_saved():
    constant = score(OUTCOMES, np.full(5000, OUTCOMES.mean()), np.ones(5000))
    informed = score(OUTCOMES, expit(LOGITS), np.ones(5000))
    assert constant["skill"] == pytest.approx(0)
    assert informed["skill"] == pytest.approx(1 - informed["log_loss"] / constant["log_loss"])


def judged():
    dates = pd.to_datetime(["2018-12-31", "2019-01-01", "2016-01-01", "2017-01-01"])
    later = pd.DataFrame({"pair_id": [1, 2, 3, 9], "is_approved": [1, 1, 0, 1], "outcome_date": dates})
    forecast = pd.DataFrame(
        {
            "pair_id": [1, 2, 3, 4],
            "conformal_set": ["approved", "failed", "approved|failed", "failed"],
            "decision": ["go", "no-go", "go", "no-go"],
        }
    ).assign(drug_id="d", therapeutic_area="CNS", prob_approval=0.3, prob_approval_3y=0.1, prob_approval_5y=0.2)
    baselines = forecast[["pair_id"]].assign(plain_3y=0.2, plain_5y=0.3, base_rate_3y=0.1, base_rate_5y=0.1)
    return judge_forecast(forecast, baselines, later, pd.Timestamp("2015-12-31"), pd.Timestamp("2019-07-01"))


def test_a_forecast_is_scored_beside_the_plain_model_and_only_on_horizons_that_have_passed():
    table = judged()["labelled"]
    assert set(table.task) == {"forecast_3y"}
    assert table.groupby("model").probability.first().to_dict() == {
        "prob_approval": 0.1,
        "plain": 0.2,
        "base_rate": 0.1,
    }
    assert table.query("model == 'prob_approval'").outcome.tolist() == [1, 0, 0, 0]


def test_an_approval_that_had_no_number_is_counted():
    assert judged()["unforeseen"].to_numpy().tolist() == [[3, 2, 1]]


def test_sets_and_calls_are_judged_for_each_outcome_apart():
    assert judged()["coverage"][["outcome", "count", "covered"]].to_numpy().tolist() == [
        ["approved", 2, 1],
        ["failed", 1, 1],
    ]
    assert judged()["calls"].right.tolist() == [1, 0]
