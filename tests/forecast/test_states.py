"""Which pairs are open, and what is known of them, on extracts that can be worked out on paper."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from p2app_orchestration.cohort.known import later_pipeline_outcomes_at
from p2app_orchestration.forecast.states import facts_of, phase_spells_at, thinned
from p2app_orchestration.forecast.terms import TERMS_OF_REASON
from p2app_orchestration.schema.results import COMBINED_REASON, PUBLISHED_REASON
from tests.forecast.made import known_of, states_of
from tests.paper import NEGATIVE, POSITIVE, by_drug, cutoff_of, extract_of, industry_of, pair, trial

COMPANY = {"sponsor_types": "Industry, all other pharma"}


def running(start, **fields):
    return trial(None, status="ongoing", start_date=start, **fields)


def today(extract, year=2015):
    return states_of(extract, year).query("years_back == 0").set_index("drug_id")


def years_open(extract, drug="a"):
    return sorted(states_of(extract).query("drug_id == @drug").as_of_date.dt.year)


def test_a_pair_is_open_from_its_first_clinical_trial_whatever_the_phase():
    extract = extract_of(
        *(pair(phase, trials=[running("2015-03-01", phase=phase)]) for phase in ("1", "2", "3", "4")),
        pair("later", trials=[running("2016-03-01")]),
        pair("unregistered", trials=[running("2015-03-01", registered_date="2016-01-01")]),
        pair("filed", trials=[trial("2014-01-01", phase="3")], filing_date="2015-06-01"),
        pair("filed later", trials=[trial("2014-01-01", phase="3")], filing_date="2016-06-01"),
    )
    assert today(extract).phase_number.to_dict() == {"1": 1, "2": 2, "3": 3, "filed": 4, "filed later": 3}


def test_a_pair_is_followed_until_its_approval_and_a_result_counts_from_the_day_it_came_out():
    late = trial("2012-06-01", phase="3", start_date="2011-03-01", outcomes=POSITIVE, results_date="2013-09-01")
    extract = extract_of(pair("a", "approved", "2014-12-31", [trial("2010-06-01"), late]), pair("b", trials=[late]))
    rows = states_of(extract).query("drug_id == 'a'").sort_values("as_of_date")
    assert rows.as_of_date.dt.year.tolist() == [2010, 2011, 2012, 2013]
    assert rows.late_running_count.tolist() == [0, 1, 0, 0]
    assert rows.late_positive_count.tolist() == [0, 0, 0, 1]


def test_only_phase_3_counts_as_a_late_trial_and_phase_2_3_as_half():
    trials = [running("2015-01-01", phase=phase, **COMPANY) for phase in ("1", "2", "2/3", "3")]
    assert np.expm1(today(extract_of(pair("a", trials=trials))).late_company_trials.item()) == pytest.approx(1.5)


def test_dormancy_is_judged_from_the_trials_known_on_the_day():
    trials = [trial("2008-06-01", start_date="2007-06-01"), running("2014-06-01")]
    revived = extract_of(pair("a", trials=trials), pair("b", trials=[running("2015-01-01")]))
    assert years_open(revived) == list(range(2007, 2016))
    assert years_open(replace(revived, quiet_years=3)) == [2007, 2008, 2009, 2010, 2014, 2015]


def test_a_users_word_that_a_quiet_pair_is_alive_holds_today_and_in_no_backtest():
    quiet = pair("a", trials=[trial("2008-06-01")], outcome_basis="recorded")
    extract = replace(extract_of(quiet, pair("b", trials=[running("2015-01-01")])), quiet_years=3)
    assert "a" in today(extract, 2019).index
    assert "a" not in today(extract, 2015).index


def test_a_backtest_is_judged_on_the_pairs_that_went_quiet_too():
    industry = industry_of(
        pair("quiet", "failed", "2017-06-01", [trial("2014-06-01", phase="1")], outcome_basis="inferred"),
        pair("refused", "failed", "2016-06-01", [trial("2014-06-01")], outcome_basis="recorded"),
        pair("earlier", "failed", "2013-06-01", [trial("2010-06-01")], outcome_basis="inferred"),
    )
    later = by_drug(later_pipeline_outcomes_at(industry, cutoff_of(2015)), industry)
    assert later.is_inferred.to_dict() == {"quiet": True, "refused": False}


def test_a_failure_without_a_date_takes_a_phase_1_pair_out_too():
    extract = extract_of(
        pair("a", "failed", None, [trial("2012-06-01", phase="1")]), pair("b", trials=[running("2012-01-01")])
    )
    assert list(today(extract, 2012).index.sort_values()) == ["a", "b"]
    assert list(today(extract, 2013).index) == ["b"]


def test_an_approval_without_a_date_is_dated_from_the_companys_last_pivotal_trial():
    trials = [trial("2011-01-01", phase="3", **COMPANY), trial("2014-01-01", sponsor_types="Academic")]
    pairs = known_of(extract_of(pair("a", "approved", None, trials)), 2015)[0]["pipeline_pairs"]
    assert pairs.outcome_date.tolist() == [pd.Timestamp("2012-06-01")]


def test_a_record_is_of_the_other_pairs_as_they_stood_on_the_day():
    extract = extract_of(
        pair("a", trials=[trial("2010-06-01", outcomes=NEGATIVE)]),
        pair("a", "approved", "2013-01-01", [trial("2011-06-01")], indication="gout"),
    )
    rows = states_of(extract).query("indication_id == 'asthma'").sort_values("as_of_date")
    assert rows.drug_pair_count.tolist() == [0, 1, 1, 1, 1, 1]
    assert rows.drug_approval_count.tolist() == [0, 0, 0, 1, 1, 1]
    assert rows.drug_setback_lift.iloc[0] == pytest.approx(0, abs=1e-9)


def test_the_first_company_owns_a_drug_more_than_those_that_come_later():
    extract = extract_of(
        pair("a", trials=[trial("2010-06-01", **COMPANY)], indication="first"),
        pair("a", trials=[trial("2012-06-01", sponsors="Copycat", **COMPANY)], indication="second"),
        pair("a", trials=[trial("2008-06-01", sponsors="A hospital", sponsor_types="Academic")], indication="third"),
    )
    assert today(extract).set_index("indication_id").ownership.to_dict() == {"first": 1, "second": 0.5, "third": 0}


@pytest.mark.parametrize(
    ("keywords", "randomized", "blinded"),
    [
        ("randomized|double blind/blinded", 1, 1),
        ("unblinded|not randomized", 0, 0),
        ("Non-Randomised|not double blind", 0, 0),
        ("nonrandomized, single blind", 0, 1),
        ("non-inferiority|randomized", 1, 0),
        (None, np.nan, np.nan),
    ],
)
def test_a_design_is_what_the_keywords_affirm_and_unknown_without_them(keywords, randomized, blinded):
    row = today(extract_of(pair("a", trials=[trial("2015-01-01", design_keywords=keywords)]))).iloc[0]
    assert [row.randomized, row.blinded] == pytest.approx([randomized, blinded], nan_ok=True)


def test_every_reason_has_its_facts_and_an_unknown_result_is_not_called_a_failure():
    facts = facts_of(today(extract_of(pair("a", trials=[trial("2015-01-01"), trial("2014-01-01", outcomes=POSITIVE)]))))
    assert list(facts) == [*TERMS_OF_REASON, COMBINED_REASON, PUBLISHED_REASON]
    assert facts["Earlier results"].item() == "of 2 ended trials, 1 positive, 1 with no clear result known"


def test_a_phase_is_passed_when_a_later_one_begins_and_an_earlier_one_is_no_step_back():
    trials = [running("2005-01-01", phase="2"), running("2008-01-01", phase="3"), running("2009-01-01", phase="1")]
    extract = extract_of(pair("a", "failed", "2013-01-01", trials, filing_date="2012-01-01"))
    spells = phase_spells_at(*known_of(extract, 2015))
    assert spells[["phase", "ending"]].to_numpy().tolist() == [
        ["Phase 2", "passed"],
        ["Phase 3", "passed"],
        ["Review", "failed"],
    ]
    assert spells.end_date.dt.year.tolist() == [2008, 2012, 2013]


def test_a_sample_of_past_cases_weighs_as_much_as_all_and_keeps_todays():
    pair_ids = np.random.default_rng(0).integers(2**52, size=4000)
    cases = pd.DataFrame(
        [(pair_id, back) for pair_id in pair_ids for back in range(5)], columns=["pair_id", "years_back"]
    )
    cases = cases.assign(as_of_date=pd.to_datetime((2015 - cases.years_back).astype(str)), weight=1.0)
    sample = thinned(cases, 3000)
    assert sample.query("years_back == 0").weight.tolist() == [1] * 4000
    assert len(sample) - 4000 == pytest.approx(3000, rel=0.05)
    assert sample.weight.sum() == pytest.approx(len(cases), rel=0.04)
