"""What is known of a disease, and the few diseases that rules name."""

from dataclasses import dataclass, field
from enum import Enum

SUPPORTIVE_CARE = "Supportive Care"
UNSPECIFIED_CANCER = "Unspecified Cancer"
PAIN, NEUROPATHIC_PAIN = "Pain (nociceptive)", "Pain (neuropathic)"
KIDNEY_DISEASE = "Renal Disease"
CHEMOTHERAPY_NAUSEA = "Chemotherapy-Induced Nausea and Vomiting"
# What a side effect is called in patients with cancer.
IN_CANCER = {"Nausea and Vomiting": CHEMOTHERAPY_NAUSEA}
# The group and area of a disease that cannot be placed.
UNCLASSIFIED = ("Other", "Unassigned")


class Role(Enum):
    DISEASE = ""
    # To relieve it is to treat the disease behind it, unless that is a cancer.
    SYMPTOM = "symptom"
    # It is treated in its own right, and the disease behind it is only the setting.
    COMPLICATION = "complication"
    # Whatever is treated in its patients comes from it, so that is a treatment of it.
    HEREDITARY = "hereditary"
    # Too broad for an approval.
    VAGUE = "vague"
    # Another sense of a disease's word, as in "respiratory depression".
    NO_DISEASE = "no disease"


@dataclass(slots=True)
class Disease:
    name: str
    group: str
    area: str
    role: Role = Role.DISEASE
    # Whether it is a row of diseases.csv.
    is_curated: bool = False
    synonyms: list[str] = field(default_factory=list)
    # The diseases of which it is a subtype, each with its number of steps away.
    parents: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Sense:
    """What a phrase stands for."""

    disease: str
    role: Role
    is_organ: bool = False
