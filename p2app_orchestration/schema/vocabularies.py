"""The values that the extract's coded columns take, in Trialtrove's spelling."""

import csv
from importlib.resources import files

PHASES = ("1", "1/2", "2", "2/3", "3", "4")
TRIAL_STATUSES = ("completed", "terminated", "ongoing", "unknown")
PAIR_STATUSES = ("approved", "failed", "active")
# The status of a pre-split extract's test pairs: resolved, but not which way.
WITHHELD = "withheld"

# An approval's date may be estimated from its trials, and a failure inferred from their silence.
OUTCOME_BASES = ("recorded", "estimated", "inferred")

# The trial attributes that the forecast reads as signs of a sponsor's intent.
EXTENSION, PHARMACOLOGY, BIOMARKER_SELECTION = "Extension", "Pharmacology", "Biomarker/Selection"

YEARS_PER_AGE_UNIT = {"years": 1.0, "months": 1 / 12, "weeks": 7 / 365.25, "days": 1 / 365.25}

ONCOLOGY = "Oncology"
THERAPEUTIC_AREAS = (
    "Autoimmune/Inflammation",
    "Cardiovascular",
    "CNS",
    "Genitourinary",
    "Infectious Disease",
    "Metabolic/Endocrinology",
    ONCOLOGY,
    "Ophthalmology",
    "Vaccines (Infectious Disease)",
)

SPONSOR_TYPES = (
    "Academic",
    "Government",
    "Cooperative Group",
    "Industry, Top 20 Pharma",
    "Industry, all other pharma",
    "Industry, generic",
    "Contract research organization",
    "Not for profit funding entity",
)

# The top team's trial outcome score: 0 positive, 1 not recorded, 2 inconclusive, 3 business, 4 negative.
OUTCOME_SCORES = {
    "Completed, Early positive outcome": 0,
    "Completed, Positive outcome/primary endpoint(s) met": 0,
    "Completed, Outcome unknown": 1,
    "Completed, Outcome indeterminate": 2,
    "Terminated, Poor enrollment": 2,
    "Terminated, Planned but never initiated": 2,
    "Terminated, Other": 2,
    "Terminated, Unknown": 2,
    "Terminated, Business decision - Drug strategy shift": 3,
    "Terminated, Business decision - Other": 3,
    "Terminated, Lack of funding": 3,
    "Completed, Negative outcome/primary endpoint(s) not met": 4,
    "Terminated, Lack of efficacy": 4,
    "Terminated, Safety/adverse effects": 4,
    "Terminated, Business decision - Pipeline reprioritization": 4,
}


def disease_types() -> list[dict[str, str]]:
    """Trialtrove's disease types, each with the top team's `disease_group` and its `usual_therapeutic_area`."""
    text = files(__package__).joinpath("disease_groups.csv").read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines()))
