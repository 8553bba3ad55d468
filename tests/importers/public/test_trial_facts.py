"""A trial's result, sponsors and signs of intent."""

from datetime import date

import pandas as pd
import pytest

from p2app_orchestration.importers.public.intent import attributes_of
from p2app_orchestration.importers.public.results import INDETERMINATE, NEGATIVE, POSITIVE, posted_result
from p2app_orchestration.importers.public.sponsors import SponsorNames
from p2app_orchestration.importers.public.stop_reasons import EARLY_POSITIVE, LACK_OF_EFFICACY, OTHER, stop_reason
from p2app_orchestration.importers.public.study import Analysis, Sponsor, Study
from p2app_orchestration.schema.vocabularies import (
    BIOMARKER_SELECTION,
    EXTENSION,
    OUTCOME_SCORES,
    PHARMACOLOGY,
    SPONSOR_TYPES,
)
from p2app_orchestration.tables.company_names import Companies
from tests.importers.public.registry_files import CASES, aact_texts, import_files, imported, trial, write_files


def hazard(endpoint, estimate, low, high, p_value=None, **more):
    return Analysis(endpoint, "superiority", p_value, "", "Hazard Ratio (HR)", estimate, low, high)._replace(**more)


def difference(endpoint, *numbers, **more):
    return hazard(endpoint, *numbers, measure="Mean Difference", **more)


@pytest.mark.parametrize(
    ("analyses", "expected"),
    [
        ([hazard("Overall survival", 0.7, 0.6, 0.9, 0.002)], POSITIVE),
        ([hazard("Overall survival", 0.21, 0.14, 0.31)], POSITIVE),
        ([hazard("Overall survival", 1.46, 1.17, 1.82, 0.005)], NEGATIVE),
        ([hazard("Overall survival", 0.78, 0.59, 1.03, 0.047, ci_percent=97.5)], NEGATIVE),
        ([hazard("Overall survival", 0.84, 0.69, 1.02, 0.037, ci_percent=95)], INDETERMINATE),
        ([hazard("Overall survival", 1.4, 1.1, 1.8, 0.01, remarks="Placebo over drug")], INDETERMINATE),
        ([hazard("Time to recovery", 1.3, 1.1, 1.5, 0.001)], POSITIVE),
        ([hazard("Overall survival", 1.05, 0.9, 1.2, 0.4, kind="noninferiority")], INDETERMINATE),
        ([hazard("Overall survival", 1.05, 0.9, 1.2, kind="noninferiority", remarks="A margin of 1.25")], POSITIVE),
        ([difference("Change in HbA1c", -0.8, -1.0, -0.6, 0.001)], POSITIVE),
        ([difference("Percentage of responders", -12, -20, -4, 0.004)], INDETERMINATE),
        ([difference("Change in pain", -0.2, -0.6, 0.2, 0.3)], NEGATIVE),
        ([difference("Participants with adverse events", 12, 4, 20, 0.004)], None),
        ([Analysis("Score", p_value=0.04), *[Analysis("Score", p_value=0.5)] * 9], INDETERMINATE),
        ([Analysis("Score", p_value=0.01, p_value_modifier=">")], None),
    ],
)
def test_a_result_follows_the_effects_direction_and_interval(analyses, expected):
    assert posted_result(Study("", analyses=analyses)) == expected


def test_a_p_value_may_have_an_exponent(tmp_path):
    assert list(import_files(tmp_path, [CASES / "json_p_value_exponent"])[0].trials["outcomes"]) == [POSITIVE]


@pytest.mark.parametrize(("snapshot", "expected"), [(2017, [POSITIVE, pd.Timestamp("2016-03-01")]), (2015, [])])
def test_results_posted_late_count_from_their_posting(tmp_path, snapshot, expected):
    extract, _ = imported(tmp_path, [trial(p_value="<0.001", results_on="2016-03-01")], snapshot=date(snapshot, 1, 1))
    assert extract.trials.loc[0, ["outcomes", "results_date"]].dropna().tolist() == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Stopped for futility on the advice of the Data Safety Monitoring Board", "Lack of efficacy"),
        ("Strategic reasons; not related to safety or efficacy", "Business decision - Drug strategy shift"),
        ("There were no safety or efficacy concerns. Sponsor decision.", "Business decision - Other"),
        ("Not due to toxicity but to slow accrual", "Poor enrollment"),
        ("Did not show efficacy", "Lack of efficacy"),
        ("Neither dose achieved the primary endpoint", "Lack of efficacy"),
        ("Recruitment was stopped because of liver toxicity", "Safety/adverse effects"),
        ("Not enough patients eligible for recruitment", "Poor enrollment"),
        ("Enrollment futility", "Poor enrollment"),
        ("Terminated on the results of the planned interim analysis", "Lack of efficacy"),
        ("Did not meet the criteria for the second stage", "Lack of efficacy"),
        ("The data do not support further development", "Lack of efficacy"),
        ("Unfavourable benefit-risk profile", "Lack of efficacy"),
        ("Benefit-risk changed because of raised liver enzymes", "Safety/adverse effects"),
        ("Slow accrual at the interim analysis", "Poor enrollment"),
        ("The interim analysis showed a significant difference", "Other"),
        ("On the advice of the monitoring committee", "Other"),
        ("PI moved", "Other"),
    ],
)
def test_why_a_trial_stopped_is_spelled_as_in_trialtrove(text, expected):
    assert stop_reason(text) == f"Terminated, {expected}"
    assert stop_reason(text) in OUTCOME_SCORES


def test_a_stop_is_read_with_negation_and_cause_in_mind(tmp_path):
    trials = import_files(tmp_path, [CASES / "stop_reasons"])[0].trials
    no_effect, success = LACK_OF_EFFICACY, EARLY_POSITIVE
    assert list(trials["outcomes"]) == [no_effect, no_effect, success, success, no_effect, OTHER, no_effect]
    assert list(trials["status"][1:3]) == ["terminated", "completed"]
    assert trials["results_date"].isna().all()


def test_sponsors_get_every_trialtrove_type():
    sponsors = [
        ("other", "Elm University"),
        ("nih", "An institute"),
        ("network", "EORTC"),
        ("industry", "Pfizer"),
        ("unknown", "Acme Therapeutics"),
        ("industry", "Sandoz"),
        ("industry", "Parexel"),
        ("other", "Elm Foundation, Inc."),
    ]
    names = SponsorNames([], Companies())
    assert tuple(names.named(Sponsor(*sponsor)).type for sponsor in sponsors) == SPONSOR_TYPES


def test_an_acquirer_sponsors_only_the_trials_begun_after_the_acquisition(tmp_path):
    bought = "Medivation LLC, a wholly owned subsidiary of Pfizer Inc."
    partners = ["Novartis Pharmaceuticals", "Astellas Pharma Inc", "Novartis"]
    trials = [
        trial(1, sponsor=bought, collaborators=partners),
        trial(2, sponsor=bought, start="2018-01-01", end="2019-01-01"),
    ]
    extract, _ = imported(tmp_path, trials)
    assert extract.trials[["sponsors", "lead_sponsor", "lead_sponsor_type"]].to_numpy().tolist() == [
        ["Medivation|Astellas|Novartis", "Medivation", "Industry, all other pharma"],
        ["Pfizer", "Pfizer", "Industry, Top 20 Pharma"],
    ]
    assert list(extract.drugs["owner"]) == ["Pfizer"]


def test_an_old_generic_has_no_owner(tmp_path):
    trials = [trial(1), trial(2, "Oldaplatin")]
    drugs = imported(tmp_path, trials, {"drugs.csv": "name,first_approval\nOldaplatin,1990\n"})[0].drugs
    assert list(drugs["owner"].fillna("")) == ["", "Acme Pharma"]


@pytest.mark.parametrize(
    ("launch", "applicant", "owner"),
    [(2008, "Zenith", ""), (2008, "Acme Inc.", "Acme Pharma"), (2014, "Zenith", "Acme Pharma")],
)
def test_one_trial_of_another_companys_marketed_drug_makes_no_owner(tmp_path, launch, applicant, owner):
    listed = "Active Ingredient/Moiety,Applicant,FDA Approval Date,Approved Use(s)\n"
    listed += f"zorbatinib,{applicant},4/3/{launch},Gout\n"
    drugs = imported(tmp_path, [trial(phase="PHASE3")], {"list.csv": listed})[0].drugs
    assert list(drugs["owner"].fillna("")) == [owner]


def test_users_correct_a_trials_result_and_sponsor_and_a_sponsors_parent(tmp_path):
    corrections = {
        "trials.csv": "trial_id,result,results_date,lead_sponsor\nnct00000001,Negative,2013-05-20,\n"
        "NCT00000002,safety,,Elm University\nNCT00000003,positive,2021-05-20,\nNCT99999999,positive,,\n",
        "sponsors.csv": 'sponsor,parent\n"ACME, Inc.",Roche\n',
    }
    write_files(tmp_path / "out/corrections", corrections)
    running = trial(3, status="RECRUITING", end="2024-01-01", end_type="ESTIMATED")
    extract, report = imported(tmp_path, [trial(1, p_value="0.01", results_on="2012-09-01"), trial(2), running])
    trials = extract.trials
    assert list(trials["outcomes"]) == [NEGATIVE, "Terminated, Safety/adverse effects", POSITIVE]
    assert list(trials["status"]) == ["completed", "terminated", "completed"]
    assert trials.loc[0, "results_date"] == pd.Timestamp("2013-05-20")
    # A parent without a date is only a label.
    assert list(trials["lead_sponsor_type"][:2]) == ["Industry, all other pharma", "Academic"]
    assert list(extract.drugs["owner"]) == ["Roche"]
    assert list(report.tables["reports/unmatched_trial_corrections.csv"]["trial_id"]) == ["NCT99999999"]


@pytest.mark.parametrize(
    ("title", "phase", "expected"),
    [
        ("Open-Label Extension Study of Zorbatinib", "phase3", [EXTENSION]),
        ("A Trial of Zorbatinib With an Open-Label Extension", "phase3", []),
        ("Zorbatinib in Hepatic Impairment", "phase1", [PHARMACOLOGY]),
        ("Zorbatinib in Diabetes With Renal Impairment", "phase3", []),
        ("Cells From Healthy Donors in Leukaemia", "phase1", []),
        ("Zorbatinib in KRAS G12C-Mutant Lung Cancer", "phase2", [BIOMARKER_SELECTION]),
        ("Zorbatinib in HER2-Negative Breast Cancer", "phase2", []),
    ],
)
def test_a_title_shows_the_sponsors_intent(title, phase, expected):
    assert attributes_of([Study("", phase=phase, brief_title=title)]) == [expected]


def test_a_study_without_a_disease_keeps_its_drug_and_expanded_access_dates_a_pair(tmp_path):
    access = trial(3, kind="EXPANDED_ACCESS", phase="", status="APPROVED_FOR_MARKETING", registered="2013-02-20")
    extract, _ = imported(tmp_path, [trial(1), trial(2, condition="Healthy", phase="PHASE1"), access])
    assert extract.trials.loc[1, ["drug_ids", "attributes"]].tolist() == ["zorbatinib", PHARMACOLOGY]
    assert list(extract.pairs["expanded_access_date"]) == [pd.Timestamp("2013-02-20")]


@pytest.mark.parametrize("is_aact", [False, True])
def test_a_monitoring_committee_is_an_attribute(tmp_path, is_aact):
    trials = [trial(1, has_dmc=True), trial(2)]
    extract, _ = (
        import_files(tmp_path, [write_files(tmp_path / "in", aact_texts(trials))])
        if is_aact
        else imported(tmp_path, trials)
    )
    assert extract.trials["attributes"].fillna("").tolist() == ["Monitoring committee", ""]
