import pytest

from p2app_orchestration.importers.public import diseases
from p2app_orchestration.importers.public.drug_names import DrugNames
from p2app_orchestration.importers.public.regulators import indications_in
from p2app_orchestration.importers.public.stop_reasons import stop_reason
from p2app_orchestration.importers.public.study import Study
from p2app_orchestration.importers.public.trial_diseases import incidental_diseases
from p2app_orchestration.schema.vocabularies import OUTCOME_SCORES, THERAPEUTIC_AREAS
from tests.importers.public.registry_files import imported, labels, trial


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Carcinoma, Non-Small-Cell Lung", {"Lung, Non-Small Cell"}),
        ("Extensive Stage Small Cell Lung Cancer", {"Lung, Small Cell"}),
        ("Non-Hodgkin's Lymphoma", {"Lymphoma, Non-Hodgkin's"}),
        ("Colorectal Cancer With Liver Metastases", {"Colorectal"}),
        ("Breast cancer with renal impairment", {"Breast"}),
        ("Gastroesophageal Junction Adenocarcinoma", {"Gastric"}),
        ("gastro-oesophageal junction adenocarcinoma", {"Gastric"}),
        ("Oesophageal tumours", {"Esophageal"}),
        ("Gallbladder Carcinoma", {"Biliary"}),
        ("Pancreatic Neuroendocrine Tumor", {"Neuroendocrine"}),
        ("Nausea in Breast Cancer", {"Supportive Care"}),
        ("Diabetes Mellitus, Type II", {"Type 2 Diabetes"}),
        ("Pulmonary Arterial Hypertension", {"Pulmonary Hypertension"}),
        ("Ocular Hypertension", {"Glaucoma"}),
        ("Overactive Bladder", {"Overactive Bladder"}),
        ("Knee Osteoarthritis Pain", {"Osteoarthritis"}),
        ("Anemia, Sickle Cell", {"Sickle Cell Disease"}),
        ("Haemophilia A", {"Hemostasis/Hemophilia"}),
        ("Hepatic Impairment", set()),
    ],
)
def test_a_condition_gets_its_trialtrove_disease_type(text, expected):
    assert diseases.diseases_in(text) == expected


def test_every_disease_pattern_has_a_group_and_a_trialtrove_area():
    for row in diseases._PATTERNS:
        group, area = diseases.group_and_area(row["disease_type"])
        assert group and area in THERAPEUTIC_AREAS, row


def test_a_label_approves_neither_what_it_excludes_nor_what_a_patient_also_has():
    label = "Type 2 diabetes in adults at risk of stroke.It is not indicated for type 1 diabetes."
    assert indications_in(label, diseases.UnlistedDiseases([])) == ("Type 2 Diabetes",)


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


def test_supportive_care_is_no_treatment_of_the_cancer(tmp_path):
    extract, _ = imported(tmp_path, [trial(condition="Breast Cancer", purpose="SUPPORTIVE_CARE")])
    assert list(labels(extract)) == [("zorbatinib", "Supportive Care")]


def test_a_disease_outside_the_list_is_one_indication_in_any_word_order(tmp_path):
    conditions = ["Duchenne Muscular Dystrophy", "Duchenne Muscular Dystrophy", "Muscular Dystrophy, Duchenne (DMD)"]
    extract, _ = imported(tmp_path, [trial(number, condition=text) for number, text in enumerate(conditions)])
    assert extract.indications[["name", "therapeutic_area"]].to_numpy().tolist() == [[conditions[0], "CNS"]]


def test_a_disease_that_only_comes_beside_others_is_incidental():
    studies = [Study("", conditions=["Asthma"])] * 1000 + [Study("", conditions=["Asthma", "Gout"])] * 20
    assert incidental_diseases(studies) == {"Hyperuricemia/Gout"}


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
