"""How diseases' names and events' texts are read."""

import pytest

from p2app_orchestration.importers.citeline.diseases import Crosswalk, Mentions
from p2app_orchestration.importers.citeline.events import event_kind
from tests.importers.citeline.small_exports import LUNG

DISEASES = [
    *(
        LUNG,
        "Cancer, lung, small cell",
        "Cancer, head and neck",
        "Cancer, leukaemia, acute myelogenous",
        "Renal disease",
    ),
    *("Diabetes, Type 1", "Diabetes, Type 2", "Infection, hepatitis-C virus", "Cancer, breast, triple-negative"),
]


@pytest.mark.parametrize(
    ("disease", "same"),
    [
        ("Oncology: Lung, Non-Small Cell", [LUNG]),
        ("Oncology: Lung, Small Cell", ["Cancer, lung, small cell"]),
        ("Oncology: Head/Neck", ["Cancer, head and neck"]),
        ("Oncology: Leukemia, Acute Myelogenous", ["Cancer, leukaemia, acute myelogenous"]),
        ("Metabolic/Endocrinology: Type 2 Diabetes", ["Diabetes, Type 2"]),
        ("Infectious Disease: HCV", ["Infection, hepatitis-C virus"]),
        ("Oncology: Renal", []),
        ("Oncology: Breast", []),
    ],
)
def test_diseases_match_by_their_words_and_never_by_likeness(disease, same):
    assert Crosswalk(DISEASES, {}).same(disease) == same


def test_a_subtype_is_narrower_than_its_disease_but_no_tumour_is_a_subtype_of_cancer():
    assert Crosswalk(DISEASES, {}).narrower("Oncology: Breast") == ["Cancer, breast, triple-negative"]
    assert Crosswalk(DISEASES, {}).narrower("Oncology: Unspecified Cancer") == []


def test_non_small_cell_lung_cancer_is_no_mention_of_small_cell():
    mentions = Mentions((name, name) for name in DISEASES)
    assert mentions.found_in("For non-small-cell lung cancer and type 2 diabetes") == {LUNG, "Diabetes, Type 2"}


@pytest.mark.parametrize(
    ("event_type", "details", "kind"),
    [
        ("First Registrations", "", "approval"),
        ("Approval", "after a phase III trial", "approval"),
        ("Disease Phase Change", "Launched; Asthma", "approval"),
        ("Disease Phase Change", "Pre-registration; Asthma", "filing"),
        ("Registration Submissions", "", "filing"),
        ("IND Filing", "", "other"),
        ("Filing Withdrawn", "", "other"),
        ("Approval Recommendation", "", "other"),
        ("IND Approval", "", "other"),
        ("Non-approval", "", "other"),
        ("First Filing", "for approval", "filing"),
        ("No Development Reported", "", "failure"),
        ("Orphan Drug Status Granted", "", "orphan"),
    ],
)
def test_only_a_marketing_approval_is_an_approval(event_type, details, kind):
    assert event_kind(event_type, details) == kind
