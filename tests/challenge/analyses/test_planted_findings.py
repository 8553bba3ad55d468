"""Each analysis finds what was planted, and claims nothing else."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from p2app_orchestration.challenge.analyses.ablations import summarise_changes
from p2app_orchestration.challenge.analyses.elicitation import limits_for
from p2app_orchestration.challenge.analyses.expert_opinions import check_group_sizes, read_opinions
from p2app_orchestration.challenge.analyses.insights import MIN_CELL_PAIRS, drift_by_year, read_forest, sponsor_records
from p2app_orchestration.challenge.analyses.screening import last_discovery_year, screen_terms
from p2app_orchestration.challenge.analyses.subgroups import COVARIATES, FLAGS, compare_pairs, trial_features
from p2app_orchestration.challenge.rehearsal.fresh_fits import enough_folds
from p2app_orchestration.challenge.second_team.features.numbers import GIVEN_NUMBERS
from p2app_orchestration.challenge.second_team.model import DeepBooster
from p2app_orchestration.features.pair_terms import TERM_LISTS, first_trials
from p2app_orchestration.features.word_counts import TEXT_COLUMNS
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.settings.second_team import SecondTeamModelSettings
from p2app_orchestration.schema.settings.top_team import PostProcessingSettings

CUTOFF = Cutoff(2015, date(2019, 7, 1))


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_a_planted_interaction_ranks_first_with_its_rates(random):
    matrix = pd.DataFrame(random.integers(2, size=(600, 5)).astype(float), columns=list("abcde"))
    found = read_forest(matrix, (matrix.b != matrix.d).astype(int), seed=0)
    cells = found["pair_splits"].head(4)
    assert cells[["first", "second"]].iloc[0].tolist() == ["b", "d"]
    assert cells.rate.tolist() == [0, 1, 1, 0] and cells.first_side.tolist() == ["no", "no", "yes", "yes"]


def test_a_few_lucky_pairs_get_no_side_of_their_own(random):
    matrix = pd.DataFrame({"sites": np.arange(600.0), "noise": random.random(600)})
    found = read_forest(matrix, (matrix.sites > 596).astype(int), seed=0)
    assert found["splits"].first_side.head(2).tolist() == ["up to 569", "over 569"]
    assert min(found["splits"].rows.min(), found["pair_splits"].rows.min()) >= MIN_CELL_PAIRS


def test_sponsors_are_not_clustered_on_results_that_are_mostly_unknown():
    table = pd.DataFrame({"sponsor_phase2_trials": 100, "sponsor_phase2_positive": [0, 0, 3, 3], "is_approved": 0})
    assert sponsor_records(table.assign(sponsor_phase2_negative=0)) == (0.015, None)
    assert (
        sponsor_records(table.assign(sponsor_phase2_negative=50))[1].cluster.tolist() == ["lower"] * 2 + ["upper"] * 2
    )


@pytest.mark.parametrize(("pair_count", "fold_count"), [(6000, 5), (15_000, 2), (50_000, 1)])
def test_only_a_large_extract_validates_on_fewer_folds(pair_count, fold_count):
    folds = pd.DataFrame({"fold": np.arange(pair_count) % 5, "is_validation": True})
    assert enough_folds(folds).fold.nunique() == fold_count


def test_normalization_takes_a_planted_drift_out(random):
    years = np.repeat(np.arange(2005, 2015), 200)
    table = pd.DataFrame({"year": years, **dict.fromkeys(GIVEN_NUMBERS, np.nan)})
    table["sites"] = random.normal(size=len(years)) + years - 2005
    table["min_age_years"], table["max_age_years"] = random.normal(size=(2, len(years)))
    medians = drift_by_year(table).query("feature == 'sites'").groupby("version")["median"].agg(np.ptp)
    assert medians["raw"] > 8 and max(medians["z"], medians["rank"]) < 0.3


def test_screening_confirms_a_lasting_term_but_not_a_passing_one_or_one_drugs_own(random):
    pairs = pd.DataFrame({"drug_id": np.arange(900), "year": random.integers(2000, 2016, 900)})
    pairs[[*TERM_LISTS, *TEXT_COLUMNS]] = None
    pairs["mechanisms"] = random.choice(["lasting", "passing", *"abcdefgh"], 900)
    pairs.loc[:39, ["drug_id", "mechanisms"]] = [0, "own"]
    is_good = pairs.mechanisms.isin(["lasting", "own"]) | ((pairs.mechanisms == "passing") & (pairs.year <= 2005))
    pairs["is_approved"] = (random.random(900) < np.where(is_good, 0.9, 0.15)).astype(int)
    year = last_discovery_year(pairs)
    terms = screen_terms(pairs, year).table.set_index("name")
    assert 2005 <= year <= 2009 and terms.is_learned["Mechanism: passing"]
    assert terms.index[terms.is_confirmed & (terms.z > 0)].tolist() == ["Mechanism: lasting"]
    assert last_discovery_year(pairs.assign(year=2010)) is None


def test_words_that_always_come_together_are_one_test():
    pairs = pd.DataFrame({"drug_id": range(40), "year": [2000, 2010] * 20, "is_approved": [0, 0, 1, 1] * 10})
    pairs[[*TERM_LISTS, *TEXT_COLUMNS]] = None
    pairs.loc[:9, ["design_keywords", "design"]] = "open label"
    pairs.loc[20:, "primary_endpoint"] = "Response rate"
    assert set(screen_terms(pairs, 2005).table.name) == {"Keyword: open label", "Endpoint text: rate, response"}


def test_a_pair_is_described_by_its_first_trial():
    trials = pd.DataFrame({"pair_id": 1, "trial_id": ["a", "b"], "end_date": pd.to_datetime(["2012", "2010"])})
    assert first_trials(trials).trial_id.tolist() == ["b"]


def test_a_feature_that_helps_only_in_oncology_is_placed_there(random):
    pairs = pd.DataFrame({name: random.random(2000) < 0.5 for name in (*COVARIATES, *FLAGS.values())})
    pairs = pairs.assign(drug_id=np.arange(2000) // 2, design_keywords="Open Label")
    pairs["attributes"] = random.choice(["Pharmacogenomic - Patient Preselection/Stratification", "Biomarker"], 2000)
    assert trial_features(pairs.assign(attributes="Biomarker/Selection"))["biomarker selection"].all()
    features = trial_features(pairs)
    has_it = features["biomarker selection"]
    assert features["open label"].all() and (has_it != features["biomarker"]).all()
    pairs["is_approved"] = (random.random(2000) < 0.1 + 0.4 * (has_it & pairs.is_oncology)).astype(int)
    found = compare_pairs(pairs, has_it, seed=0)
    assert found.effect_varies and found.interaction.table.name.iloc[0] == "Oncology"
    assert found.average.effect.item() == pytest.approx(0.2, abs=0.05)


def test_an_ablations_change_is_per_trial_and_gains_no_certainty_from_repeated_pairs():
    pairs = pd.DataFrame({"pair_id": range(40), "drug_id": range(40), "is_approved": [1, 0] * 20, "year": 2011})
    pairs = pairs.assign(trial_count=[3, 1] * 20, as_published=0.5)
    once = pd.concat(
        [pairs.assign(alternative=name, otherwise=p) for name, p in (("low", 0.25), ("high", 0.6), ("same", 0.5))]
    )
    changes = summarise_changes(once, seed=0)
    assert changes.change[0] == pytest.approx(-(3 * np.log(0.25) + np.log(0.75)) / 4 - np.log(2))
    assert changes.verdict.tolist() == ["helps", "hurts", "changes nothing"]
    twice = summarise_changes(pd.concat([once, once.assign(year=2012)]), seed=0)
    pd.testing.assert_frame_equal(twice[changes.columns], changes)
    disagreeing = pd.concat([pairs.assign(otherwise=0.01), pairs.assign(otherwise=0.6, year=2012)])
    (mixed,) = summarise_changes(disagreeing.assign(alternative="mixed"), seed=0).itertuples()
    assert mixed.lower > 0 and mixed.verdict == "rehearsals disagree"


def test_a_booster_that_grows_on_predicts_as_a_fresh_one_does(random):
    matrix = pd.DataFrame(random.normal(size=(300, 10)))
    rows = pd.DataFrame({"pair_id": range(300), "year": 2010, "is_holdout": np.arange(300) >= 250})
    features = {"rows": rows.assign(is_approved=(matrix[0] > 0).astype(float)), "matrix": matrix}
    shared = DeepBooster(features, SecondTeamModelSettings(), seed=0)
    for trees in (5, 12, 3):
        fresh = DeepBooster(features, SecondTeamModelSettings(trees=trees), seed=0)
        pd.testing.assert_frame_equal(shared.predict_holdout(trees), fresh.predict_holdout())


def test_the_elicited_ceiling_equals_a_case_solved_on_paper():
    # Twenty pairs at 0.4, of which one or three are approved: each should get 2/20, which is 0.4 × 0.25.
    pairs = pd.DataFrame({"pair_id": range(20), "year": 2018, "is_oncology": False})
    group, pooled = pairs[["pair_id"]].assign(probability=0.4), pd.Series(np.isin(range(21), [1, 3]) / 2)
    limits, before, after = limits_for(group, pairs, pooled, CUTOFF, PostProcessingSettings())
    assert max(limits["previous_year_floor"], 0.4 * limits["previous_year_ceiling"]) == pytest.approx(0.1, rel=0.01)
    assert before == pytest.approx(-0.1 * np.log(0.04) - 0.9 * np.log(0.96), rel=1e-3)
    assert after == pytest.approx(-0.1 * np.log(0.1) - 0.9 * np.log(0.9), rel=1e-3)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Bo,3,2,1,", "row 3, column high: '2' is below"),
        ("Bo,0,11,1,", "row 3, column high: '11' is more than the 10"),
        ("Bo,0,1,-1,", "row 3, column chips"),
        ("Bo,0,1,0,", "'Bo' has placed no chips"),
        (",0,1,1,", "row 3, column expert"),
        ("Bo,0,1,1,2017", "2018 and 2019"),
        ("Bo,0,1,1,2019", "no holdout pair ended phase 2 in 2019"),
    ],
)
def test_impossible_chips_are_refused_with_their_row_and_cause(tmp_path, row, cause):
    (path := tmp_path / "chips.csv").write_text(f"expert,low,high,chips,year\nAda,0,1,5,\n{row}\n")
    with pytest.raises(InputError, match=cause):
        check_group_sizes(path, read_opinions(path, CUTOFF), pd.Series({2018: 10}))


def test_neither_a_second_spelling_nor_a_row_of_totals_is_another_expert(tmp_path):
    (path := tmp_path / "chips.csv").write_text("expert,low,high,chips\nAda,0,1,5\nADA,2,3,\nBo,0,0,2\nTotal,2,4,7\n")
    assert read_opinions(path, CUTOFF).groupby("expert").chips.sum().to_dict() == {"Ada": 5, "Bo": 2}


@pytest.mark.parametrize("rows", ["", ",0,1,5\n"])
def test_a_table_without_experts_is_refused(tmp_path, rows):
    (path := tmp_path / "chips.csv").write_text(f"expert,low,high,chips\n{rows}")
    with pytest.raises(InputError, match=r"0 rows of chips|column expert: the cell is empty"):
        read_opinions(path, CUTOFF)
