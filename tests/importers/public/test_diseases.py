import pandas as pd
import pytest

from p2app_orchestration.importers.public.diseases import diseases_in, group_and_area
from p2app_orchestration.importers.public.diseases.conditions import StudyDiseases
from p2app_orchestration.importers.public.diseases.incidental import incidental_diseases
from p2app_orchestration.importers.public.diseases.labels import approved_in
from p2app_orchestration.importers.public.diseases.vocabulary import vocabulary
from p2app_orchestration.importers.public.study import Study
from p2app_orchestration.schema.vocabularies import THERAPEUTIC_AREAS, disease_types
from tests.importers.public.registry_files import CASES, import_files, imported, labels, trial

NO_CORRECTIONS = pd.DataFrame(columns=["text", "disease"])
CINV = "Chemotherapy-Induced Nausea and Vomiting"


def studied(*conditions, **fields):
    study = Study("NCT1", conditions=conditions, **fields)
    return StudyDiseases([study], NO_CORRECTIONS).of(study)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Carcinoma, Non-Small-Cell Lung", "Lung, Non-Small Cell"),
        ("Extensive Stage Small Cell Lung Cancer", "Lung, Small Cell"),
        ("Relapsed mantle cell lymphoma", "Lymphoma, Non-Hodgkin's"),
        ("Colorectal Cancer With Liver Metastases", "Colorectal"),
        ("Breast cancer with renal impairment", "Breast"),
        ("gastro-oesophageal junction adenocarcinoma", "Gastric"),
        ("Stage IV Verrucous Carcinoma of the Larynx", "Head/Neck"),
        ("Neuroendocrine tumour of pancreatic origin", "Neuroendocrine"),
        ("Diabetes Mellitus, Type II", "Type 2 Diabetes"),
        ("Primary Pulmonary Hypertension", "Pulmonary Hypertension"),
        ("Hypertension, Intracranial", "Intracranial Hypertension"),
        ("Diabetes Insipidus", "Diabetes Insipidus"),
        ("Psoriatic Arthritis", "Other Inflammatory Arthritis"),
        ("Anemia, Sickle Cell", "Sickle Cell Disease"),
        ("Haemophilia A", "Hemostasis/Hemophilia"),
        ("Non-cystic Fibrosis Bronchiectasis", "Bronchiectasis"),
        ("Post-stroke Spasticity", "Movement Disorders"),
        ("HIV-associated Lipodystrophy", "Lipodystrophy"),
        ("Alzhiemer's Disease", "Alzheimer's Disease"),
        ("NASH", "NAFLD"),
        ("Respiratory Depression", None),
        ("Hepatic Impairment", None),
        ("Elderly", None),
        ("Quality of Life", None),
    ],
)
def test_a_condition_gets_its_disease(text, expected):
    assert studied(text) == ({expected} if expected else set())


def test_look_alike_conditions_get_their_own_disease(tmp_path):
    extract, _ = import_files(tmp_path, [CASES / "wrong_disease"])
    assert extract.trial_pairs.sort_values("trial_id")["indication_id"].tolist() == [
        *("Wolff-Parkinson-White Syndrome", "Heat Stroke", "Portal Hypertension", "Kaposi Sarcoma"),
        *("Severe Congenital Neutropenia", "Cyclic Vomiting Syndrome", "Head/Neck"),
    ]


def test_a_trial_against_a_side_effect_is_no_treatment_of_the_cancer(tmp_path):
    assert set(labels(import_files(tmp_path, [CASES / "side_effect_trials"])[0])) == {
        ("olanzapine", CINV),
        ("lidocaine", "Pain (nociceptive)"),
        ("calmangafodipir", "Peripheral Neuropathy"),
    }


@pytest.mark.parametrize(
    ("conditions", "title", "expected"),
    [
        (["Lung Cancer"], "Zorbatinib in EGFR-mutant NSCLC", "Lung, Non-Small Cell"),
        (["Diabetes"], "Zorbatinib in subjects with type 2 diabetes", "Type 2 Diabetes"),
        (["Prostate Cancer"], "Zorbatinib in prostate cancer with bone pain", "Prostate"),
        (["Breast Cancer"], "Zorbatinib for hot flashes in women with breast cancer", "Menopausal Symptoms"),
        (["Head and Neck Cancer"], "Zorbatinib to prevent oral mucositis", "Mucositis"),
        (["Lung Cancer"], "Zorbatinib for erlotinib-induced rash", "Supportive Care"),
        (["Chronic Kidney Disease"], "Zorbatinib for anemia in chronic kidney disease", "Anemia"),
        (["Hyperphosphatemia", "Kidney Failure"], "Zorbatinib in end-stage renal disease", "Hyperphosphatemia"),
        (["Pain", "Diabetic Neuropathy"], "", "Pain (neuropathic)"),
    ],
)
def test_the_title_settles_what_is_treated(conditions, title, expected):
    assert studied(*conditions, brief_title=title) == {expected}


def test_the_registrys_mesh_terms_stand_in_for_a_condition_that_is_not_understood():
    assert studied("Wheezy chest", mesh_terms=("Asthma",)) == {"Asthma"}


def test_two_spellings_make_one_disease_with_an_area_a_group_and_synonyms(tmp_path):
    spellings = ["Muscular Dystrophy, Duchenne", "DMD", "Zorbic Kidney Injury", "kidney injuries, zorbic", "NSCLC"]
    extract, _ = imported(tmp_path, [trial(number, condition=text) for number, text in enumerate(spellings)])
    found = extract.indications.set_index("name")
    assert found["therapeutic_area"].to_dict() == {
        "Duchenne Muscular Dystrophy": "CNS",
        "Lung, Non-Small Cell": "Oncology",
        "Zorbic Kidney Injury": "Metabolic/Endocrinology",
    }
    assert found["disease_group"].notna().all()
    assert "NSCLC" in found.loc["Lung, Non-Small Cell", "synonyms"].split("|")


def test_every_curated_disease_has_one_of_trialtroves_groups_and_areas():
    groups = {row["disease_group"] for row in disease_types()}
    curated = [group_and_area(name) for name, disease in vocabulary().diseases.items() if disease.is_curated]
    assert all(group in groups and area in THERAPEUTIC_AREAS for group, area in curated)
    assert diseases_in("Rett syndrome") == {"Rett Syndrome"} and group_and_area("Rett Syndrome")[1] == "CNS"


def test_a_disease_that_only_comes_beside_others_is_incidental():
    studies = [Study("", conditions=["Asthma"])] * 1000 + [Study("", conditions=["Asthma", "Gout"])] * 20
    reader = StudyDiseases(studies, NO_CORRECTIONS)
    assert incidental_diseases({"Asthma", "Hyperuricemia/Gout"}, studies, reader) == {"Hyperuricemia/Gout"}


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("Treatment of asthma. Limitations of Use: not for COPD.", ["Asthma"]),
        (
            "For:  wet macular degeneration, visual loss due to retinal vein occlusion.",
            ["Age-Related Macular Degeneration", "Retinal Vein Occlusion"],
        ),
        (
            "For aspergillosis in the following patients:  those with leukaemia; graft versus host disease.",
            ["Aspergillosis"],
        ),
        ("For stroke, after exclusion of intracranial haemorrhage.", ["Stroke (neuroprotection)"]),
        ("For pain associated with fibromyalgia.", ["Fibromyalgia"]),
        ("For itching associated with chronic kidney disease.", ["Pruritus"]),
        ("For nausea resulting from antineoplastic agents.", ["Chemotherapy-Induced Nausea and Vomiting"]),
        ("For bleeding in previously treated patients with haemophilia A.", ["Hemorrhage", "Hemostasis/Hemophilia"]),
        ("For psoriasis in adults without psoriatic arthritis.", ["Psoriasis"]),
        ("For obesity with a weight-related comorbidity, such as hypertension or type 2 diabetes.", ["Obesity"]),
        ("For weight management in the presence of other risk factors (e.g. diabetes, dyslipidaemia).", ["Obesity"]),
        ("Treatment of anaemia in adults receiving chemotherapy for lymphoma or multiple myeloma.", ["Anemia"]),
        ("Reduction of neutropenia in patients with breast cancer.", ["Neutropenia"]),
        ("Indicated in adults with hepatitis C for the treatment of thrombocytopenia.", ["Thrombocytopenia"]),
        ("Treatment of diarrhoea in patients with HIV infection.", ["Diarrhea"]),
        ("Prevention of CMV disease in recipients of a kidney transplant.", ["Cytomegalovirus Infection (CMV)"]),
        ("For schizophrenia. Zorba is contraindicated in patients with epilepsy.", ["Schizophrenia"]),
        ("For schizophrenia. Caution is needed in patients with epilepsy.", ["Schizophrenia"]),
        ("For gout in patients who have had a stroke or have a history of heart failure.", ["Hyperuricemia/Gout"]),
        ("To reduce the renal toxicity of platinum in patients with ovarian cancer.", ["Supportive Care"]),
        ("For migraine, other than cluster headache.", ["Migraine"]),
        ("For hepatitis B in HIV-uninfected adults.", ["HBV"]),
        ("For melanoma in patients for whom surgery is not indicated.", ["Melanoma"]),
        ("A diagnostic agent for PET imaging of prostate cancer.", []),
        ("For chorea associated with Huntington's disease.", ["Movement Disorders", "Huntington's Disease"]),
        ("Breast cancerZorba is indicated for carcinoma of the colon or rectum.", ["Breast", "Colorectal"]),
        ("For multiple sclerosis with active disease defined by imaging features.", ["Multiple Sclerosis"]),
    ],
)
def test_a_label_approves_only_what_is_treated_or_prevented(label, expected):
    assert list(approved_in(label)) == expected


def test_a_growth_factor_for_white_cells_is_tested_against_neutropenia_whatever_the_cancer(tmp_path):
    extract, _ = imported(tmp_path, [trial(drug="Zorbagrastim", condition="Breast Cancer")])
    assert list(labels(extract)) == [("zorbagrastim", "Neutropenia")]
