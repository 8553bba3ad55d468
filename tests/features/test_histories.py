import numpy as np
import pytest
from scipy import stats
from scipy.special import logit

from p2app_orchestration.challenge.top_team.mechanism_encodings import encode_mechanisms
from p2app_orchestration.schema.track_records import TRACK_RECORD_COLUMNS
from tests.paper import NEGATIVE, POSITIVE, by_drug, described, industry_of, pair, trial


def track_record(features, trial_id):
    counts = features["trial_rows"].set_index("trial_id").loc[trial_id, list(TRACK_RECORD_COLUMNS)]
    return counts[counts > 0].to_dict()


def test_a_track_record_counts_what_came_before_the_prediction_date():
    earlier = [
        trial("2005-01-01", phase="1", outcomes=POSITIVE, investigators="Ito"),
        trial("2006-01-01", status="terminated", outcomes="Terminated, Lack of efficacy"),
        trial("2007-01-01", phase="3", outcomes=POSITIVE),
        trial("2014-01-01", phase="3", outcomes=NEGATIVE, start_date="2009-01-01"),
        trial("2008-01-01", phase="4"),
    ]
    known, _ = described(
        industry_of(
            pair("old", "approved", "2008-01-01", earlier),
            pair("slow", "failed", "2011-01-01", [trial("2009-01-01", phase="1")]),
            pair("new", trials=[trial("2010-01-01", trial_id="asked", investigators="ITO")]),
        )
    )
    assert track_record(known, "asked") == {
        "sponsor_approved_pairs": 1,
        "sponsor_phase1_trials": 2,
        "sponsor_phase1_completed": 2,
        "sponsor_phase1_positive": 1,
        "sponsor_phase2_trials": 1,
        "sponsor_phase2_terminated": 1,
        "sponsor_phase2_negative": 1,
        "sponsor_phase3_trials": 2,
        "sponsor_phase3_completed": 1,
        "sponsor_phase3_positive": 1,
        "investigator_approved_pairs": 1,
        "investigator_phase1_trials": 1,
        "investigator_phase1_completed": 1,
        "investigator_phase1_positive": 1,
    }


def test_a_trial_with_several_sponsors_sums_them_and_a_latecomer_gets_no_credit():
    trials = [trial("2005-01-01", sponsors="Acme|Bolt"), trial("2009-01-01", phase="4", sponsors="Late")]
    known, _ = described(
        industry_of(
            pair("old", "approved", "2008-01-01", trials),
            pair("new", trials=[trial("2012-01-01", trial_id="asked", sponsors="Acme|Bolt|Late")]),
        )
    )
    assert track_record(known, "asked")["sponsor_approved_pairs"] == 2


def test_a_pair_never_sees_its_own_outcome_even_on_the_same_day():
    known, _ = described(industry_of(pair("a", "approved", "2010-01-01", [trial("2010-01-01", trial_id="asked")])))
    assert track_record(known, "asked") == {}
    assert not known["pair_features"].has_prior_approval.item()


@pytest.mark.parametrize(("approved", "expected"), [("2015-12-31", True), ("2016-01-01", False)])
def test_a_holdout_pair_knows_of_a_prior_approval_only_up_to_the_cutoff(approved, expected):
    _, holdout = described(
        industry_of(
            pair("a", "approved", approved, [trial("2010-01-01", phase="3")], indication="first"),
            pair("a", "failed", "2019-01-01", [trial("2018-01-01")], indication="second"),
        )
    )
    assert holdout["pair_features"].has_prior_approval.tolist() == [expected]


def test_a_drugs_history_leaves_out_the_pairs_own_trials():
    industry = industry_of(
        pair("a", trials=[trial("2008-01-01", outcomes=NEGATIVE)], indication="first"),
        pair("a", trials=[trial("2009-01-01", outcomes=POSITIVE), trial("2010-01-01")], indication="second"),
    )
    second = described(industry)[0]["pair_features"].set_index("indication_id").loc["second"]
    assert (second.drug_phase2_trials, second.drug_phase2_positive, second.drug_phase2_negative) == (1, 0, 1)
    assert second.years_since_first_pair == pytest.approx(2, abs=0.01)


def test_mechanisms_are_encoded_overall_by_area_and_by_disease():
    def earlier(drug, status, disease):
        return pair(drug, status, "2009-01-01", [trial("2008-01-01", disease_types=disease)], indication=disease)

    industry = industry_of(
        earlier("b", "approved", "Breast"),
        earlier("c", "failed", "Prostate"),
        earlier("d", "failed", "Lupus"),
        pair("a", trials=[trial("2012-01-01", disease_types="Breast")], indication="Breast"),
        drugs=[{"drug_id": drug, "mechanisms": "Kinase|Novel" if drug == "a" else "kinase"} for drug in "abcd"],
    )
    known, _ = described(industry)
    case = by_drug(known["pair_features"], industry).case_id["a"]
    encoded = encode_mechanisms(known["mechanism_counts"]).set_index("case_id").loc[case]
    assert encoded[["mechanism_resolved", "mechanism_area_resolved", "mechanism_disease_resolved"]].tolist() == [
        3,
        2,
        1,
    ]
    upper_quartiles = stats.beta.ppf(0.75, [1 / 3 + 1, 1 / 3], [2.7 + 2, 2.7])
    assert encoded.mechanism_upper == pytest.approx(np.mean(logit(upper_quartiles)))
