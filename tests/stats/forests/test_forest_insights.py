import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

from p2app_orchestration.stats.forests.forest_insights import (
    feature_importances,
    feature_pairs,
    fit_forest,
    split_rates,
)


@pytest.fixture(scope="module")
def planted():
    """`a` and `b` matter only together; `main` matters alone."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((2000, 8)), columns=["a", "main", "b", *"vwxyz"])
    return X, rng.random(2000) < 0.05 + 0.6 * ((X.a > 0.6) & (X.b > 0.3)) + 0.3 * (X.main > 0.5)


def test_the_planted_features_and_their_interaction_rank_first(planted):
    forest = fit_forest(*planted, n_estimators=40)
    assert set(feature_importances(forest).feature[:3]) == {"a", "b", "main"}
    assert feature_pairs(forest).loc[0, ["first", "second"]].tolist() == ["a", "b"]


def test_a_pairs_gain_equals_a_tree_worked_out_on_paper():
    # Eight rows, two positive: impurity 8 × 3/8 = 3. The first split leaves 4 × 1/2 = 2, and the second takes that.
    X = pd.DataFrame({"a": [0, 0, 1, 1] * 2, "b": [0, 1, 0, 1] * 2})
    forest = RandomForestClassifier(2, bootstrap=False, random_state=0).fit(X, X.a & X.b)
    assert feature_pairs(forest).to_dict("records") == [
        {"first": "a", "second": "b", "count": 2, "tree_share": 1, "mean_gain": 2, "importance": pytest.approx(2 / 3)}
    ]
    assert feature_importances(forest).split_count.tolist() == [2, 2]


def test_a_forest_with_nothing_to_split_has_no_pairs(planted):
    assert feature_pairs(fit_forest(planted[0], np.zeros(2000), n_estimators=2)).empty


def test_the_best_splits_are_the_planted_ones(planted):
    alone, together = split_rates(*planted, ["main"]), split_rates(*planted, ["a", "b"])
    assert alone.first_threshold[0] == pytest.approx(0.5, abs=0.03)
    assert alone.rate.tolist() == pytest.approx([0.22, 0.52], abs=0.04)
    assert together.loc[0, ["first_threshold", "second_threshold"]].tolist() == pytest.approx([0.6, 0.3], abs=0.03)
    assert together.rate.tolist() == pytest.approx([0.2, 0.2, 0.2, 0.8], abs=0.08)
    assert together.share.tolist() == pytest.approx([0.18, 0.42, 0.12, 0.28], abs=0.04)


def test_two_thresholds_are_found_where_neither_feature_tells_anything_alone():
    X = pd.DataFrame([(a, b) for a in range(6) for b in range(4)], columns=["a", "b"])
    table = split_rates(X, (X.a > 2) ^ (X.b > 1), ["a", "b"])
    assert table.loc[0, ["first_threshold", "second_threshold"]].tolist() == [2.5, 1.5]
    assert table.rate.tolist() == (table.first_is_above ^ table.second_is_above).tolist()


def test_missing_values_are_left_out_and_a_constant_has_an_empty_side():
    table = split_rates(pd.DataFrame({"a": [1, 1, np.nan]}), [0, 1, 1], ["a"])
    assert table.rows.tolist() == [2, 0]
    assert table.rate.tolist() == pytest.approx([0.5, np.nan], nan_ok=True)
