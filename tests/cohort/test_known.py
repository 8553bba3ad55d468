import pandas as pd

from p2app_orchestration.cohort.known import holdout_at, known_at, later_outcomes_at
from p2app_orchestration.schema.cutoff import Cutoff
from tests.paper import POSITIVE, SNAPSHOT, by_drug, cutoff_of, industry_of, pair, trial


def known_pairs(industry, year):
    return by_drug(known_at(industry, cutoff_of(year))["known_pairs"], industry)


def test_an_approval_is_hidden_until_its_year_has_ended():
    industry = industry_of(pair("a", "approved", "2016-01-01", [trial("2012-01-01")]))
    assert known_pairs(industry, 2015).is_approved.isna().all()
    assert known_pairs(industry, 2016).is_approved.tolist() == [1]
    assert later_outcomes_at(industry, cutoff_of(2015)).is_approved.tolist() == [1]
    assert later_outcomes_at(industry, cutoff_of(2016)).empty


def test_an_outcome_on_the_cutoff_date_trains():
    industry = industry_of(pair("a", "failed", "2015-12-31", [trial("2012-01-01")]))
    assert known_pairs(industry, 2015).is_approved.tolist() == [0]


def test_a_pair_can_be_open_at_one_date_and_in_the_holdout_at_a_later_one():
    industry = industry_of(
        pair("both", "failed", "2018-01-01", [trial("2014-01-01"), trial("2017-01-01")]),
        pair("holdout only", "failed", "2018-01-01", [trial("2016-01-01")]),
        pair("open only", trials=[trial("2015-01-01")]),
    )
    known = known_at(industry, cutoff_of(2015))
    rows = holdout_at(industry, known, cutoff_of(2015))["holdout_rows"]
    assert known_pairs(industry, 2015).prediction_date.dt.year.to_dict() == {"both": 2014, "open only": 2015}
    assert list(zip(rows.drug_id, rows.prediction_date.dt.year, strict=True)) == [
        ("both", 2017),
        ("both", 2017),
        ("holdout only", 2016),
    ]


def test_a_running_trial_is_known_but_its_result_is_not():
    running = trial("2017-01-01", start_date="2015-06-01", phase="3", actual_accrual=300)
    industry = industry_of(pair("a", trials=[trial("2014-01-01"), running], orphan_date="2016-01-01"))
    known = known_at(industry, cutoff_of(2015))
    assert known["trials"].trial_id.tolist() == ["t1", "t2"]
    assert known["trial_results"].trial_id.tolist() == ["t1"]
    assert pd.isna(known["pairs"].orphan_date.item())


def test_an_indication_is_classified_by_the_trials_known_so_far():
    trials = [trial("2010-01-01", disease_types="Lupus"), *[trial("2017-01-01", disease_types="Breast")] * 2]
    industry = industry_of(pair("a", trials=trials))
    classes = [known_at(industry, cutoff_of(year))["indication_classes"].iloc[0] for year in (2015, 2018)]
    assert [(row.disease_group, row.therapeutic_area) for row in classes] == [
        ("Autoimmune", "Autoimmune/Inflammation"),
        ("Solid tumours", "Oncology"),
    ]


def test_a_result_that_came_out_after_the_cutoff_or_long_after_the_trial_is_not_recorded_for_the_challenge():
    industry = industry_of(
        pair(
            "a",
            trials=[
                trial("2014-06-01", outcomes=POSITIVE, results_date="2014-12-01"),
                trial("2015-06-01", outcomes=POSITIVE, results_date="2016-01-01"),
                trial("2012-06-01", outcomes=POSITIVE, results_date="2014-12-01"),
            ],
        )
    )
    results = known_at(industry, cutoff_of(2015))["trial_results"]
    assert results[["is_positive", "outcome_score_mean"]].to_numpy().tolist() == [[True, 0], [False, 1], [False, 1]]


def test_a_registrys_backtest_lacks_the_pairs_that_only_later_trials_brought_in():
    industry = industry_of(
        pair("tried", trials=[trial("2014-03-01")]),
        pair("approved first", "approved", "2012-01-01", trials=[trial("2018-03-01")]),
        pair("designated first", trials=[trial("2018-03-01")], orphan_date="2013-01-01"),
    )
    recorded, registry = (known_at(industry, Cutoff(2015, SNAPSHOT, quiet_years=years)) for years in (None, 3))
    for table in ("pipeline_pairs", "pairs", "drugs"):
        assert len(recorded[table]) == 3
        assert registry[table].drug_id.tolist() == ["tried"]
    assert (len(recorded["pair_outcomes"]), len(registry["pair_outcomes"])) == (1, 0)
