import pytest

from p2app_orchestration.importers.public.drug_names import DrugNames
from p2app_orchestration.importers.public.stop_reasons import stop_reason
from p2app_orchestration.schema.vocabularies import OUTCOME_SCORES
from tests.importers.public.registry_files import imported, labels, trial


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Zorbatinib Mesylate 50 mg tablets", ["zorbatinib"]),
        ("ACM-1234 + veltuximab", ["acm1234", "veltuximab"]),
        ("ACM 1234 100 mg", ["acm1234"]),
        ("Veltuximab vedotin", ["veltuximab vedotin"]),
        ("Placebo to match zorbatinib", []),
        ("Placebo plus veltuximab", ["veltuximab"]),
        ("Cohort 100", []),
        ("Peptide vaccine", []),
    ],
)
def test_drugs_are_found_without_a_dictionary(text, expected):
    assert list(DrugNames().find(text)) == expected


def test_a_company_code_joins_the_name_that_the_registry_gives_beside_it(tmp_path):
    extract, _ = imported(tmp_path, [trial(1, "ACM-1234"), trial(2, "Zorbatinib (ACM1234)")])
    assert list(extract.trial_pairs["drug_id"]) == ["zorbatinib", "zorbatinib"]


@pytest.mark.parametrize(
    ("arms", "title"),
    [
        ({"EXPERIMENTAL A": ["Zorbatinib"], "ACTIVE_COMPARATOR B": ["Oldaplatin"]}, ""),
        ({"EXPERIMENTAL A": ["Zorbatinib", "Oldaplatin"], "EXPERIMENTAL Placebo arm": ["Placebo", "Oldaplatin"]}, ""),
        ({"EXPERIMENTAL A": ["Zorbatinib", "Calmasone"]}, "Zorbatinib in asthma"),
        ({"EXPERIMENTAL A": ["Zorbatinib"], "EXPERIMENTAL B": ["Oldaplatin"]}, "Zorbatinib versus oldaplatin"),
        ({"ACTIVE_COMPARATOR A": ["Zorbatinib"], "PLACEBO_COMPARATOR B": ["Placebo"]}, ""),
    ],
)
def test_comparators_backbones_and_supportive_drugs_are_not_tested(tmp_path, arms, title):
    extract, _ = imported(tmp_path, [trial(arms=arms, title=title)])
    assert list(labels(extract)) == [("zorbatinib", "Asthma")]


def test_a_long_marketed_partner_is_not_tested(tmp_path):
    combined = trial(arms={"EXPERIMENTAL A": ["Zorbatinib", "Oldaplatin"]}, title="Zorbatinib and oldaplatin")
    extract, _ = imported(tmp_path, [combined], {"drugs.csv": "name,first_approval\nOldaplatin,1990\n"})
    assert list(labels(extract)) == [("zorbatinib", "Asthma")]


def test_two_drugs_and_two_conditions_need_not_make_four_pairs(tmp_path):
    arms = {"EXPERIMENTAL Asthma cohort": ["Zorbatinib"], "EXPERIMENTAL Psoriasis cohort": ["Veltuximab"]}
    extract, _ = imported(tmp_path, [trial(arms=arms, conditions=["Asthma", "Psoriasis"], title="A platform")])
    assert set(labels(extract)) == {("zorbatinib", "Asthma"), ("veltuximab", "Psoriasis")}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Stopped for futility on the advice of the Data Safety Monitoring Board", "Lack of efficacy"),
        ("Strategic reasons; not related to safety or efficacy", "Business decision - Drug strategy shift"),
        ("Did not show efficacy", "Lack of efficacy"),
        ("Liver toxicity", "Safety/adverse effects"),
        ("Slow accrual", "Poor enrollment"),
        ("PI moved", "Other"),
    ],
)
def test_why_a_trial_stopped_is_spelled_as_in_trialtrove(text, expected):
    assert stop_reason(text) == f"Terminated, {expected}"
    assert stop_reason(text) in OUTCOME_SCORES
