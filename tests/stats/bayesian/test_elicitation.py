import numpy as np
import pandas as pd
import pytest

from p2app_orchestration.stats.bayesian.elicitation import CHIP_COLUMNS, best_limits, pool_chips


def chips(*stacks):
    return pd.DataFrame(stacks, columns=CHIP_COLUMNS)


def test_each_expert_has_an_equal_say_and_chips_spread_over_their_bin():
    pooled = pool_chips(chips(("A", 0, 0, 10), ("A", 1, 2, 10), ("B", 2, 5, 3)), group_size=6)
    assert pooled.tolist() == pytest.approx([1 / 4, 1 / 8, 1 / 4, 1 / 8, 1 / 8, 1 / 8, 0])


def test_the_limits_equal_a_case_solved_on_paper():
    # Halved logits put the odds of 0.1 and 0.9 a factor of 9 apart. Odds of 1/18 and 1/2 give 19/19 + 3/3 = 2 events.
    # The line through (0.1, 1/19) and (0.9, 1/3) runs from 1/57 to 21/57.
    limits = best_limits(pool_chips(chips(("A", 2, 2, 1)), 22), [0.1] * 19 + [0.9] * 3, calibration_slope=0.5)
    assert (limits.floor, limits.ceiling) == pytest.approx((1 / 57, 21 / 57), rel=2e-3)
    assert limits.expected_log_loss == pytest.approx(
        -np.log(1 / 19 * (18 / 19) ** 18 / 3 * (2 / 3) ** 2) / 22, rel=1e-3
    )
    assert limits.expected_log_loss_without_limits == pytest.approx(-np.log(0.1**3 * 0.9**19) / 22, rel=1e-3)


def test_with_a_useless_model_both_limits_are_the_expected_share():
    pooled = pool_chips(chips(("A", 0, 4, 7), ("B", 8, 8, 1)), group_size=100)
    limits = best_limits(pooled, np.linspace(0, 1, 40), calibration_slope=0)
    assert (limits.floor, limits.ceiling) == pytest.approx((0.05, 0.05), rel=1e-3)


def test_a_callers_own_rule_is_the_one_optimised():
    def scale_down(p, floor, ceiling):
        return np.minimum(p, np.maximum(floor, p * ceiling))

    # The same case: 0.9 × ceiling = 1/3, and 0.1 × ceiling is below 1/19, so that is the floor.
    limits = best_limits(np.arange(23) == 2, [0.1] * 19 + [0.9] * 3, scale_down, calibration_slope=0.5)
    assert (limits.floor, limits.ceiling) == pytest.approx((1 / 19, 10 / 27), rel=2e-3)


def test_certainty_of_no_events_gives_the_lowest_limits_allowed():
    limits = best_limits([1, 0, 0], [0.2, 0.7], lowest=0.001)
    assert (limits.floor, limits.ceiling) == pytest.approx((0.001, 0.001))


@pytest.mark.parametrize(
    ("stack", "cause"),
    [
        (("B", 3, 2, 1), "Row 1: .* got 3 and 2"),
        (("B", 0, 11, 1), "Row 1: .* <= 10"),
        (("B", 0.5, 2, 1), "Row 1: expected whole"),
        (("B", 0, 2, -1), "Row 1: expected 0 or more"),
        ((None, 0, 2, 1), "Row 1: expected a value"),
        (("B", 0, 2, 0), "none from .'B'"),
    ],
)
def test_impossible_chips_are_refused_with_their_cause(stack, cause):
    with pytest.raises(ValueError, match=cause):
        pool_chips(chips(("A", 0, 1, 1), stack), group_size=10)
