import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.model_selection import cross_val_score

from benchmarks.error_rates import false_share, rare_indicators
from p2app_orchestration.stats.screening.marginal_tests import marginal_tests
from p2app_orchestration.stats.screening.screened_models import ScreenedClassifier
from p2app_orchestration.stats.screening.selection import learn_and_confirm, local_fdr, select


def test_a_number_gets_spearmans_test_and_an_indicator_fishers():
    random = np.random.default_rng(0)
    y = random.random(80) < 0.3
    number, flag = random.lognormal(y), random.random(80) < 0.1 + 0.3 * y
    tests = marginal_tests(np.column_stack([number, flag, 5 - 2 * flag, np.ones(80)]), y)
    fisher = 2 * stats.fisher_exact(pd.crosstab(flag, y), alternative="greater").pvalue
    assert tests.p_value.tolist() == pytest.approx(
        [stats.spearmanr(number, y).pvalue, fisher, fisher, np.nan], nan_ok=True
    )
    assert tests.z[1] == pytest.approx(-tests.z[2])
    assert tests.z[1] > 0
    assert tests.mean_if_high[1:3].tolist() == pytest.approx([y[flag].mean(), y[~flag].mean()])


def test_sparse_and_dense_tables_give_the_same_tests():
    random = np.random.default_rng(0)
    X = np.column_stack([random.random((60, 3)) < [0.1, 0.5, 0.9], random.normal(size=60), random.poisson(0.1, 60)])
    y, clusters = random.integers(2, size=60), np.arange(60) // 2
    pd.testing.assert_frame_equal(marginal_tests(X, y, clusters), marginal_tests(sparse.csr_array(X), y, clusters))


def test_copying_every_row_within_its_cluster_adds_no_evidence():
    random = np.random.default_rng(0)
    X, y = random.random((200, 20)) < 0.2, random.random(200) < 0.3
    rows = np.repeat(np.arange(200), 5)
    assert marginal_tests(X[rows], y[rows], rows).p_value.tolist() == pytest.approx(marginal_tests(X, y).p_value)


def test_benjamini_hochberg_holds_its_fdr():
    random, y, is_true = np.random.default_rng(0), np.arange(50) % 2, np.arange(100) < 10
    picks = [
        select(marginal_tests(random.normal(np.outer(y, is_true)), y).p_value, "benjamini_hochberg", 0.1)
        for _ in range(60)
    ]
    # In theory 0.09, the level times the share of nulls; the standard error is 0.013.
    assert np.mean([false_share(picked, is_true) for picked in picks]) == pytest.approx(0.09, abs=0.03)
    assert np.mean(picks, axis=0)[is_true].mean() > 0.6


def test_rare_clustered_indicators_hold_the_fdr_only_if_clusters_are_given():
    shares = []
    for seed in range(3):
        X, y, clusters, is_true = rare_indicators(np.random.default_rng(seed), cluster_size=3)
        aware, naive = (select(marginal_tests(X, y, given).p_value, "benjamini_hochberg") for given in (clusters, None))
        shares.append((false_share(aware, is_true), aware[is_true].mean(), false_share(naive, is_true)))
    false, found, naive_false = np.mean(shares, axis=0)
    assert false <= 0.1
    assert found > 0.5
    assert naive_false > 0.5


def test_higher_criticism_keeps_weak_signals_that_the_fdr_misses():
    is_signal = np.arange(20_000) < 200
    p_values = 2 * stats.norm.sf(np.abs(np.random.default_rng(0).normal(3 * is_signal)))
    kept, strict = select(p_values), select(p_values, "benjamini_hochberg", 0.05)
    assert kept[is_signal].mean() > 1.5 * strict[is_signal].mean()
    assert kept.sum() < 500


def test_the_local_fdr_is_the_chance_of_being_null():
    is_signal = np.arange(50_000) < 5000
    rates = local_fdr(2 * stats.norm.sf(np.abs(np.random.default_rng(0).normal(3 * is_signal))))
    for low, high in ((0, 0.1), (0.1, 0.5), (0.5, 0.9)):
        band = (low <= rates) & (rates < high)
        assert rates[band].mean() == pytest.approx((~is_signal)[band].mean(), abs=0.04)


@pytest.mark.parametrize("rule", ["higher_criticism", "benjamini_hochberg", "local_fdr", "none"])
def test_an_untested_column_is_never_selected(rule):
    assert select([np.nan, 1e-9, 1e-8], rule).tolist() == [False, True, True]
    assert not select([np.nan], rule).any()


def test_a_signal_that_fades_or_turns_is_learned_but_not_confirmed():
    random = np.random.default_rng(0)
    y, is_early = np.arange(400) % 2, np.arange(400) < 200
    X = pd.DataFrame(random.normal(size=(400, 50))).add_prefix("noise")
    X = X.assign(lasting=random.normal(y), fading=random.normal(y * is_early) * is_early)
    X = X.assign(turning=random.normal(y * (2 * is_early - 1)))
    table = learn_and_confirm(X, y, is_discovery=is_early).table.set_index("name")
    assert table.is_learned[["lasting", "fading", "turning"]].all()
    assert table.index[table.is_confirmed].tolist() == ["lasting"]


def test_a_cluster_seen_in_discovery_confirms_nothing():
    X, y = np.random.default_rng(0).normal(size=(100, 3)), np.arange(100) % 2
    clusters = np.concatenate([np.arange(50), np.arange(30, 80)])
    found = learn_and_confirm(X, y, is_discovery=np.arange(100) < 50, clusters=clusters)
    assert (found.discovery_count, found.validation_count) == (50, 30)


def test_screening_inside_the_folds_finds_no_skill_in_noise():
    X, y = np.random.default_rng(0).normal(size=(120, 1000)), np.arange(120) % 2
    assert ScreenedClassifier(C=1).fit(X, y).score(X, y) > 0.7
    assert cross_val_score(ScreenedClassifier(C=1), X, y).mean() == pytest.approx(0.5, abs=0.12)


def test_the_screened_lasso_finds_the_real_indicators_in_a_sparse_table():
    X, y, clusters, is_true = rare_indicators(np.random.default_rng(0), cluster_size=2)
    model = ScreenedClassifier(penalty="lasso").fit(X, y, groups=clusters)
    assert (model.coef_[is_true] > 0).sum() >= 7
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.01)


def test_with_nothing_kept_the_classifier_gives_the_base_rate():
    model = ScreenedClassifier("benjamini_hochberg").fit(np.ones((20, 2)), np.arange(20) < 5)
    assert model.predict_proba([[1, 1]])[0] == pytest.approx([0.75, 0.25])
