import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

from benchmarks.slides import CZUBER
from p2app_orchestration.stats.conformal.full import (
    FullConformalClassifier,
    FullConformalRegressor,
    next_number_interval,
)
from p2app_orchestration.stats.conformal.split import (
    SplitConformalClassifier,
    SplitConformalRegressor,
    conformal_threshold,
    group_thresholds,
    label_scores,
    prediction_sets,
)


def test_czubers_numbers_give_10_to_214_ninths():
    assert next_number_interval(CZUBER, level=0.95) == pytest.approx((10, 214 / 9))


def test_eighteen_numbers_are_too_few_for_95_percent():
    assert next_number_interval(CZUBER[:18], level=0.95) == (-np.inf, np.inf)


def test_the_closed_form_is_what_refitting_gives():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(31, 3)), random.normal(size=30)
    ((low, high),) = FullConformalRegressor(alpha=2, level=0.8).fit(X[:30], y).predict_interval(X[30:])

    def conforms(candidate):
        outcomes = np.append(y, candidate)
        residuals = np.abs(outcomes - Ridge(alpha=2).fit(X, outcomes).predict(X))
        return (residuals >= residuals[-1]).mean() > 0.2

    assert [conforms(value) for value in (low - 1e-6, low + 1e-6, high - 1e-6, high + 1e-6)] == [0, 1, 1, 0]


def test_a_weight_counts_rows():
    scores, counts = np.array([3.0, 1.0, 2.0, 4.0]), np.array([5, 10, 3, 1])
    assert conformal_threshold(scores, 0.9, counts) == conformal_threshold(scores.repeat(counts), 0.9) == 3


def test_labels_entered_by_their_probability_calibrate_like_known_ones():
    random = np.random.default_rng(0)
    truth = random.beta(2, 3, size=20_000)
    model = truth**2  # miscalibrated on purpose
    scores = np.concatenate([label_scores(model, 0), label_scores(model, 1)])
    sets = prediction_sets(model, conformal_threshold(scores, 0.9, np.concatenate([1 - truth, truth])))
    assert np.where(random.random(20_000) < truth, sets[:, 1], sets[:, 0]).mean() == pytest.approx(0.9, abs=0.01)


def test_an_unseen_group_rules_nothing_out():
    assert group_thresholds(range(9), ["a"] * 9, ["b", "a"], level=0.9).tolist() == [np.inf, 8]


def rare_class(size, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(size, 2))
    return X, (random.random(size) < expit(X[:, 0] - 2.5)).astype(int)


def test_only_per_class_sets_cover_a_rare_class():
    X, y = rare_class(8000, seed=1)
    pooled, per_class = (
        SplitConformalClassifier(per_class=choice).fit(*rare_class(12_000, seed=0)).predict_set(X)[np.arange(8000), y]
        for choice in (False, True)
    )
    assert pooled.mean() == pytest.approx(0.9, abs=0.02)
    assert pooled[y == 1].mean() < 0.5
    assert [per_class[y == label].mean() for label in (0, 1)] == pytest.approx([0.9, 0.9], abs=0.04)


@pytest.mark.parametrize("kind", [SplitConformalRegressor, FullConformalRegressor])
def test_each_group_gets_its_own_width(kind):
    random = np.random.default_rng(0)
    X, groups = random.normal(size=(4000, 2)), np.arange(4000) % 2
    y = X[:, 0] + random.normal(scale=1 + 4 * groups)
    low, high = kind().fit(X[600:], y[600:], groups[600:]).predict_interval(X[:600], groups[:600]).T
    is_covered = (low <= y[:600]) & (y[:600] <= high)
    assert [is_covered[group::2].mean() for group in (0, 1)] == pytest.approx([0.9, 0.9], abs=0.05)
    assert (high - low)[1::2].mean() / (high - low)[::2].mean() == pytest.approx(5, rel=0.15)


def test_full_conformal_sets_miss_exactly_their_share_of_rows_left_out_in_turn():
    random = np.random.default_rng(0)
    y = np.arange(40) % 2
    X, model = random.normal(y[:, None], size=(40, 2)), FullConformalClassifier(GaussianNB(), level=0.9)
    covered = [model.fit(np.delete(X, i, 0), np.delete(y, i)).predict_set(X[[i]])[0, y[i]] for i in range(40)]
    assert sum(covered) == 36
