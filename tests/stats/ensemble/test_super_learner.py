import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from p2app_orchestration.stats.ensemble import learner_library
from p2app_orchestration.stats.ensemble.assessment import assess
from p2app_orchestration.stats.ensemble.operating_point import balanced_operating_point, rates_at
from p2app_orchestration.stats.ensemble.super_learner import SuperLearner, SuperLearnerRegressor
from p2app_orchestration.stats.ensemble.weights import NonNegativeStack


def blended(size, scale="logit"):
    """Three members, and labels drawn from 70% of the first and 30% of the second."""
    random = np.random.default_rng(0)
    logits, weights = random.normal(scale=2, size=(size, 3)), [0.7, 0.3, 0]
    truth = expit(logits @ weights) if scale == "logit" else expit(logits) @ weights
    return expit(logits), (random.random(size) < truth).astype(int)


@pytest.mark.parametrize("scale", ["logit", "probability"])
def test_the_stack_recovers_the_true_blend(scale):
    weights = NonNegativeStack(scale).fit(*blended(20_000, scale)).weights_
    assert weights == pytest.approx([0.7, 0.3, 0], abs=0.03)
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)


def test_the_prior_rules_few_rows_and_fades_with_many():
    stack = NonNegativeStack(prior_weights=[0, 0, 1], prior_strength=50)
    assert stack.fit(*blended(5)).weights_[2] > 0.8
    assert stack.fit(*blended(20_000)).weights_[2] < 0.03


def test_rows_of_one_class_favour_the_member_that_expected_them():
    stack = NonNegativeStack().fit([[0.1, 0.5], [0.0, 1.0]], [0, 0])
    assert stack.weights_.tolist() == [1, 0]
    assert stack.predict_proba([[0.2, 0.9]])[0] == pytest.approx([0.8, 0.2])


def test_groups_stop_a_member_that_only_recognizes_them():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(80), 4)
    X, y = random.normal(size=(80, 3))[groups], random.integers(2, size=80)[groups]
    learner = SuperLearner([("memory", KNeighborsClassifier(1)), ("constant", DummyClassifier())])
    assert learner.fit(X, y).weights_[0] > 0.9
    assert learner.fit(X, y, groups).weights_[0] < 0.3


def test_members_see_a_data_frame_as_it_is():
    frame = pd.DataFrame({"colour": ["red", "blue"] * 20, "note": "text"})
    member = make_pipeline(make_column_transformer((OneHotEncoder(), ["colour"])), LogisticRegression())
    assert SuperLearner([("colour", member)]).fit(frame, frame.colour).score(frame, frame.colour) == 1


def test_the_default_library_takes_sparse_rows_with_gaps(monkeypatch):
    monkeypatch.setattr(learner_library, "TREE_COUNT", 10)
    X = np.random.default_rng(0).normal(size=(120, 4))
    y = X[:, 0] > 0
    X[::7, 1] = np.nan
    learner = SuperLearner(cv=2).fit(sparse.csr_array(X), y)
    assert learner.names_ == ["LDA", "Logistic regression", "Random forest", "XGBoost"]
    assert learner.score(X, y) > 0.95


def test_a_numeric_outcome_is_assessed_at_its_noise_level():
    random = np.random.default_rng(0)
    X = random.normal(size=(1000, 2))
    y = 3 * X[:, 0] + random.normal(size=1000)
    assessment = assess(SuperLearnerRegressor([("constant", DummyRegressor()), ("ridge", Ridge())]).fit(X, y), y)
    assert assessment.scores.set_index("model").weight["ridge"] > 0.97
    assert assessment.blend.rmse == pytest.approx(1, abs=0.07)
    assert assessment.thresholds == pytest.approx([1.645], abs=0.15)
    assert assessment.coverage == pytest.approx(0.9, abs=0.02)


def test_two_equal_normals_balance_halfway():
    y = np.arange(20_000) < 3000
    point = balanced_operating_point(y, np.random.default_rng(0).normal(2 * y))
    assert point.threshold == pytest.approx(1, abs=0.05)
    assert point.sensitivity == pytest.approx(0.841, abs=0.015)
    assert point.specificity == pytest.approx(point.sensitivity, abs=0.001)


def test_a_weight_counts_as_repeated_rows():
    random = np.random.default_rng(0)
    y, counts = random.integers(2, size=60), random.integers(1, 5, size=60)
    scores = random.normal(y).round(1)
    assert balanced_operating_point(y, scores, counts) == balanced_operating_point(
        y.repeat(counts), scores.repeat(counts)
    )


def test_a_score_at_the_threshold_is_a_go():
    point = rates_at([0, 0, 1, 1], [0.1, 0.5, 0.5, 0.9], 0.5)
    assert (point.sensitivity, point.specificity) == (1, 0.5)


def test_one_class_has_no_operating_point():
    with pytest.raises(ValueError, match="both labels"):
        balanced_operating_point([0, 0], [0.1, 0.2])
