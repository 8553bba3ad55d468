import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from p2app_orchestration.stats.screening.elimination import GainElimination


@pytest.fixture(scope="module")
def planted():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((1000, 10))).add_prefix("noise_")
    signal, flag = rng.standard_normal(1000), rng.random(1000) < 0.3
    X = X.assign(
        near_copy=3 - signal + 0.1 * rng.standard_normal(1000),
        blurred=signal + rng.standard_normal(1000),
        constant=0.1,
        empty=np.nan,
        signal=signal,
        flag=np.where(rng.random(1000) < 0.05, np.nan, flag),
    )
    return X, rng.random(1000) < expit(2 * signal + 3 * flag - 1)


@pytest.mark.parametrize("drop_share", [0.3, 0], ids=["a share per round", "one at a time"])
def test_the_signal_is_kept_and_its_near_copy_dropped(planted, drop_share):
    X, y = planted
    selector = GainElimination(drop_share, n_estimators=10).fit(X, y)
    verdicts, ranks = pd.Series(selector.verdicts_, X.columns), pd.Series(selector.ranking_, X.columns)
    assert sorted(verdicts[["signal", "near_copy"]]) == ["correlated", "kept"]
    assert verdicts[["flag", "blurred", "constant", "empty"]].tolist() == ["kept", "kept", "constant", "constant"]
    assert sorted(ranks) == list(range(1, 17))
    assert ranks[["signal", "near_copy", "flag"]].max() < ranks.filter(like="noise").min()


def test_only_the_best_of_a_group_survives_and_the_limit_counts_what_is_kept(planted):
    X, y = planted
    groups = {"versions": ["blurred", "signal"]}
    selector = GainElimination(column_groups=groups, max_features=2).set_output(transform="pandas")
    kept = selector.fit_transform(X.drop(columns="near_copy"), y)
    pd.testing.assert_frame_equal(kept, X[["signal", "flag"]])
    assert selector.verdicts_[10] == "group"


def test_weights_decide_which_rows_count():
    X = np.random.default_rng(0).standard_normal((400, 2))
    is_first_half = np.arange(400) < 200
    y = np.where(is_first_half, X[:, 0], X[:, 1]) > 0
    for weights, ranking in ((is_first_half, [1, 2]), (~is_first_half, [2, 1])):
        assert GainElimination().fit(X, y, weights).ranking_.tolist() == ranking


def test_a_seed_fixes_the_ranking(planted):
    first, again = (GainElimination(0.5, n_estimators=3).fit(*planted).ranking_ for _ in range(2))
    assert (first == again).all()


def test_a_group_that_names_no_column_is_refused(planted):
    with pytest.raises(ValueError, match="sginal"):
        GainElimination(column_groups={"versions": ["sginal"]}).fit(*planted)
