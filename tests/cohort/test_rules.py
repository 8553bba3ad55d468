from datetime import date

import pandas as pd
import pytest

from p2app_orchestration.cohort.workable import require_workable, workable_years
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.errors import TooLittleDataError
from p2app_orchestration.schema.settings.cohort import CohortSettings
from tests.paper import by_drug, cutoff_of, industry_of, pair, trial


def outcome_dates(industry):
    return by_drug(industry["pair_outcomes"], industry).outcome_date.dt.date.to_dict()


def test_each_trial_is_dropped_under_the_first_rule_that_it_fails():
    trials = [
        trial("2010-01-01", phase="3", status="ongoing"),
        trial(None, status="ongoing", sponsors=None),
        trial(None, sponsors=None),
        trial("2010-01-01", sponsors=None, disease_types=None),
        trial("2013-01-01", disease_types=None),
        trial("2012-06-02"),
        trial("2012-06-01", status="terminated", phase="1/2"),
    ]
    industry = industry_of(pair("a", "approved", "2012-06-01", trials))
    assert industry["dropped"].set_index("trial_id").reason.to_dict() == {
        "t1": "not_phase2",
        "t2": "not_finished",
        "t3": "no_end_date",
        "t4": "no_sponsor",
        "t5": "no_disease_type",
        "t6": "ended_after_outcome",
    }
    assert industry["usable_trials"].trial_id.tolist() == ["t7"]


def test_the_funnel_counts_every_dropped_pair_once():
    industry = industry_of(
        pair("kept", trials=[trial("2010-01-01")]),
        pair("undated", "approved", trials=[trial("2010-01-01")]),
        pair("undated and untried", "approved"),
        pair("untried"),
        pair("phase 1", trials=[trial("2010-01-01", phase="1")]),
    )
    funnel = industry["attrition"].query("level == 'pair'")
    assert funnel[["reason", "dropped_count", "remaining_count"]].to_numpy().tolist() == [
        ["approval_undated", 2, 3],
        ["no_trial", 1, 2],
        ["no_usable_trial", 1, 1],
    ]


def test_an_undated_failure_comes_a_year_after_its_last_phase_2_or_3_trial_at_the_latest_the_snapshot():
    later_phases = [trial("2010-03-01"), trial("2012-05-01", phase="3"), trial("2014-01-01", phase="1")]
    industry = industry_of(
        pair("phase 3", "failed", trials=later_phases),
        pair("recent", "failed", trials=[trial("2019-01-01")]),
        pair("dated", "failed", "2010-04-01", [trial("2010-03-01")]),
        pair("active", "active", trials=[trial("2010-03-01")]),
    )
    assert outcome_dates(industry) == {
        "phase 3": date(2013, 5, 1),
        "recent": date(2019, 7, 1),
        "dated": date(2010, 4, 1),
    }


def test_the_phases_and_the_failure_lag_are_settings():
    trials = [trial("2010-01-01", phase="1/2"), trial("2011-01-01"), trial("2012-01-01", phase="2/3")]
    settings = CohortSettings(phase2_phases=["2"], failure_lag_years=0.5)
    industry = industry_of(pair("a", "failed", trials=trials), settings=settings)
    assert industry["usable_trials"].trial_id.tolist() == ["t2"]
    assert industry["trials"].phase.tolist() == [1, 2, 3]
    assert outcome_dates(industry) == {"a": date(2012, 7, 1)}


def test_a_shared_trial_can_be_usable_for_one_pair_and_too_late_for_another():
    basket = trial("2012-01-01", trial_id="basket")
    industry = industry_of(pair("early", "approved", "2011-01-01", [basket]), pair("late", trials=[basket]))
    assert by_drug(industry["usable_trials"], industry).index.tolist() == ["late"]


@pytest.fixture(scope="module")
def training_counts():
    failures = [pair(f"f{number}", "failed", "2012-01-01", [trial("2011-01-01")]) for number in range(30)]
    return industry_of(*failures, pair("a", "approved", "2014-01-01", [trial("2011-01-01")]))["training_counts"]


def test_a_cutoff_needs_both_classes(training_counts):
    assert workable_years(training_counts, cutoff_of(2019)) == list(range(2014, 2020))


@pytest.mark.parametrize(
    ("year", "cause"),
    [(2013, "0 approved and 30 failed"), (2001, "0 approved and 0 failed"), (2020, "after the extract's snapshot")],
)
def test_a_refused_cutoff_is_told_why_and_which_would_work(training_counts, year, cause):
    with pytest.raises(TooLittleDataError, match=f"{cause}.*would work: 2014 to 2019"):
        require_workable(year, training_counts, cutoff_of(2019))


def test_a_presplit_extract_has_one_cutoff():
    counts = pd.DataFrame({"cutoff": [2014, 2015, 2016], "approved_count": 50, "failed_count": 50})
    with pytest.raises(TooLittleDataError, match=r"came split at the end of 2015.*would work: 2015\."):
        require_workable(2014, counts, Cutoff(2015, date(2019, 7, 1), is_presplit=True))
