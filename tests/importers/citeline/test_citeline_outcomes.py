"""What became of each pair and trial, and when."""

from datetime import date

import pandas as pd
import pytest

from p2app_orchestration.schema.errors import InputError
from tests.importers.citeline.small_exports import BREAST, FEED, LUNG, links, outcomes


def test_status_and_date_belong_to_the_pair_not_the_drug_even_if_the_feed_has_ids_of_its_own(load):
    extract, _ = load(feed=[row | {"drugId": "900"} for row in FEED])
    assert outcomes(extract) == {LUNG: "approved 2014-02-15", BREAST: "failed"}
    assert links(extract) == [("1", "5", LUNG)]
    trial = extract.trials.iloc[0]
    assert (trial.sponsors, trial.disease_types, trial.therapeutic_areas) == (
        "Acme, Inc.|Uni",
        "Lung, Non-Small Cell",
        "Oncology",
    )


@pytest.mark.parametrize(("filed_for", "count"), [(LUNG, 0), (f"{LUNG}; {BREAST}", 2)])
def test_filings_are_kept_unless_only_approved_pairs_have_them(load, filed_for, count):
    events = {"Event Date": "2014/02/15\n2013/01/20", "Event Type": "First Approval\nFirst Filing"}
    extract, _ = load(drugs=[events | {"Event Details": f"{LUNG}\n{filed_for}"}])
    assert extract.pairs.filing_date.dropna().tolist() == [pd.Timestamp("2013-01-20")] * count


def test_a_users_failure_under_other_headers_is_a_failure_or_refused(load):
    row = f'5,"{LUNG}",2015-03-20,failed\n'
    assert outcomes(load(pair_outcomes=f"Drug ID,Indication ID,Date,Outcome\n{row}")[0])[LUNG] == "failed 2015-03-20"
    with pytest.raises(InputError, match=r"column Verdict: is not read\. Should it be status"):
        load(pair_outcomes=f"Drug ID,Indication ID,Date,Verdict\n{row}")


def test_without_the_feed_a_launch_approves_only_the_disease_that_it_names(load):
    assert outcomes(load(feed=[])[0]) == {LUNG: "approved 2014-02-15", BREAST: "active"}


def test_an_approval_that_names_no_disease_dates_a_drugs_only_approval_but_not_two(load):
    unnamed = {"Event Details": "Japan\nThe US"}
    other = {"drugId": "6", "drugPrimaryName": "betanib"}
    drugs = [unnamed, unnamed | {"Citeline Drug ID": "6", "Generic Drug Name": "betanib", "Drug Names": ""}]
    pairs = load(drugs=drugs, feed=[*FEED, other, other | {"diseaseName": BREAST}])[0].pairs
    approved = pairs[pairs.status == "approved"]
    assert approved.drug_id.tolist() == ["5", "6", "6"]
    assert approved.outcome_date.tolist() == [pd.Timestamp("2014-02-15"), pd.NaT, pd.NaT]


def test_events_that_do_not_line_up_date_nothing(load):
    extract, report = load(drugs=[{"Event Details": f"{LUNG}\na\nb"}])
    assert outcomes(extract)[LUNG] == "approved"
    assert len(report.tables["reports/unread_events.csv"]) == 1


def test_the_feed_alone_sums_up_a_pairs_countries_and_asks_for_dates(load):
    # Each country's current and highest status.
    cases = [
        ([("Registered", None), ("Discontinued", None)], "approved"),
        ([("Withdrawn", "Launched")], "approved"),
        ([("Discontinued", "Launched")], "approved"),
        ([("Withdrawn", "Pre-registration")], "failed"),
        ([("Pre-registration", None), ("Discontinued", None)], "active"),
        ([("Suspended", None), ("No Development Reported", None)], "failed"),
    ]
    feed = [
        {"diseaseName": f"Disease {number}", "currentStatus": current, "highestStatusReached": highest}
        for number, (countries, _) in enumerate(cases)
        for current, highest in countries
    ]
    extract, report = load(drugs=[], feed=[*feed, {}])
    assert list(outcomes(extract).values()) == ["approved", *(status for _, status in cases)]
    assert report.tables["reports/pairs_to_review.csv"].indication_id.tolist() == [LUNG]


def test_an_anticipated_date_or_closed_enrolment_is_no_end(load):
    trials = [
        {"Primary Completion Date Type": "Anticipated"},
        {"Trial ID": "2", "Trial Status": "Closed"},
        {"Trial ID": "3", "Primary Completion Date": "", "Full Completion Date": "2013-01-20"},
    ]
    extract, _ = load(trials=trials)
    assert extract.trials.status.tolist() == ["completed", "ongoing", "completed"]
    assert extract.trials.end_date.notna().tolist() == [False, False, True]


def test_an_earlier_snapshot_hides_what_happened_after_it(load):
    extract, _ = load(snapshot=date(2012, 1, 1))
    assert (outcomes(extract)[LUNG], extract.trials.status[0]) == ("active", "ongoing")
