import numpy as np
import pandas as pd
import pytest

from p2app_orchestration.challenge.top_team.folds import assign_folds, last_split

RANDOM = np.random.default_rng(0)
PAIRS = pd.DataFrame(
    {"pair_id": range(3000), "year": RANDOM.integers(2000, 2016, 3000), "is_approved": RANDOM.random(3000) < 0.2}
)
FOLDS = assign_folds(PAIRS, 2015, seed=0)
VALIDATION = FOLDS[FOLDS.is_validation].merge(PAIRS)


def test_in_each_of_26_folds_every_pair_is_on_exactly_one_side():
    assert FOLDS.fold.nunique() == 26
    assert (FOLDS.groupby(["fold", "pair_id"]).size() == 1).all()
    assert len(FOLDS) == 26 * len(PAIRS)


def test_folds_validate_on_the_years_of_the_recipe():
    assert VALIDATION.groupby("fold").year.min().tolist() == [2011] * 6 + [2013] * 6 + [2012] * 9 + [2000] * 5


def test_the_parts_of_a_split_share_out_its_pairs_evenly_by_outcome():
    thirds = VALIDATION[VALIDATION.fold < 3]
    assert sorted(thirds.pair_id) == PAIRS.pair_id[PAIRS.year > 2010].tolist()
    assert np.ptp(thirds.groupby("fold").is_approved.sum()) <= 1


def test_nine_in_fourteen_old_pairs_always_train_in_the_last_split():
    validated = PAIRS.pair_id.isin(last_split(VALIDATION).pair_id)
    assert validated[PAIRS.year >= 2007].all()
    assert validated[PAIRS.year < 2007].mean() == pytest.approx(5 / 14, abs=0.01)
