import numpy as np
import pytest

from p2app_orchestration.stats.competing_risks import FAILURE, SUCCESS, WAITING, eventual_success, life_table


def estimate(years, endings, groups=None):
    groups = np.zeros(len(years), int) if groups is None else groups
    return eventual_success(life_table(groups, np.array(years), np.array(endings), groups.max() + 1))


def test_with_none_waiting_it_is_the_counted_share_with_wilsons_interval():
    found = estimate([1, 2, 3] + [0.5, 4] * 3 + [6], [SUCCESS] * 3 + [FAILURE] * 7).iloc[0]
    assert [found.chance, found.chance_low, found.chance_high] == pytest.approx([0.3, 0.1078, 0.6032], abs=1e-4)
    assert 2 <= found.years <= 2.25


def test_those_who_wait_are_shared_out_like_those_who_outlasted_them():
    # Half fail in the first year. Of the five left, three are lost from sight, and one of the other two succeeds.
    found = estimate([0.9] * 5 + [1.5] * 3 + [3, 4], [FAILURE] * 5 + [WAITING] * 3 + [SUCCESS, FAILURE]).iloc[0]
    assert (found.chance, found.unseen_share, found.open_count) == (pytest.approx(0.25), 0, 3)


def test_slow_successes_are_not_undercounted_and_the_intervals_hold_the_truth():
    random, shape = np.random.default_rng(0), (1000, 300)
    succeeds = random.random(shape) < 0.3
    lengths = np.where(succeeds, random.uniform(2, 6, shape), random.uniform(0, 3, shape))
    seen = random.uniform(0, 9, shape)
    endings = np.where(lengths > seen, WAITING, np.where(succeeds, SUCCESS, FAILURE))
    found = estimate(np.minimum(lengths, seen).ravel(), endings.ravel(), np.repeat(np.arange(shape[0]), shape[1]))
    assert (found.passed_count / (found.passed_count + found.failed_count)).mean() < 0.24
    assert found.chance.mean() == pytest.approx(0.3, abs=0.005)
    assert found[["years_low", "years", "years_high"]].mean().tolist() == pytest.approx([3, 4, 5], abs=0.05)
    assert ((found.chance_low < 0.3) & (found.chance_high > 0.3)).mean() == pytest.approx(0.95, abs=0.02)
