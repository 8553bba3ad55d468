"""One registry record, the same from whichever kind of file it came."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from p2app_orchestration.tables.reader.spelling import spelling_key

PHASES = {
    "earlyphase1": "1",
    "phase0": "1",
    "phase1": "1",
    "phase1phase2": "1/2",
    "phase2": "2",
    "phase2phase3": "2/3",
    "phase3": "3",
    "phase4": "4",
}
DRUG_KINDS = frozenset({"drug", "biological", "genetic", "combinationproduct"})
EXPANDED_ACCESS = "expandedaccess"

_NUMBER = re.compile(r"([<>≤≥= ]*)([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")


class Intervention(NamedTuple):
    kind: str
    name: str
    other_names: tuple[str, ...] = ()


class Arm(NamedTuple):
    kind: str
    title: str
    interventions: Sequence[Intervention] = ()


class Sponsor(NamedTuple):
    # The registry's class, such as "industry".
    kind: str
    name: str
    # One of SPONSOR_TYPES, once the registry is read.
    type: str = ""


class Analysis(NamedTuple):
    """A posted statistical test of a primary endpoint."""

    endpoint: str = ""
    # Superiority, non-inferiority or other.
    kind: str = ""
    p_value: float | None = None
    p_value_modifier: str = ""
    # What was estimated, such as "Hazard Ratio (HR)", with its confidence interval.
    measure: str = ""
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    ci_percent: float | None = None
    # What the sponsor says of the comparison and its margin.
    remarks: str = ""


class Result(NamedTuple):
    # In Trialtrove's words.
    outcome: str
    # When it became public, if not at the trial's end.
    day: date | None = None


@dataclass(slots=True)
class Study:
    """Coded values are held as `code` spells them. Field names are AACT's, but for the lists."""

    nct_id: str
    study_type: str = ""
    phase: str = ""
    overall_status: str = ""
    brief_title: str = ""
    official_title: str = ""
    acronym: str = ""
    why_stopped: str = ""
    has_dmc: bool = False
    start_date: date | None = None
    start_date_type: str = ""
    primary_completion_date: date | None = None
    primary_completion_date_type: str = ""
    completion_date: date | None = None
    completion_date_type: str = ""
    study_first_posted_date: date | None = None
    results_first_submitted_date: date | None = None
    results_first_posted_date: date | None = None
    last_update_posted_date: date | None = None
    enrollment: float | None = None
    enrollment_type: str = ""
    allocation: str = ""
    intervention_model: str = ""
    primary_purpose: str = ""
    masking: str = ""
    gender: str = ""
    minimum_age: str = ""
    maximum_age: str = ""
    criteria: str = ""
    site_count: int = 0
    conditions: Sequence[str] = ()
    # The registry's own MeSH terms for the conditions, without their ancestors.
    mesh_terms: Sequence[str] = ()
    interventions: Sequence[Intervention] = ()
    arms: Sequence[Arm] = ()
    # The lead sponsor comes first.
    sponsors: Sequence[Sponsor] = ()
    investigators: Sequence[str] = ()
    countries: Sequence[str] = ()
    primary_endpoints: Sequence[str] = ()
    analyses: Sequence[Analysis] = ()
    corrected_result: Result | None = None

    @property
    def title(self) -> str:
        return f"{self.brief_title}. {self.official_title}"


@lru_cache(maxsize=1 << 10)
def code(value: str | None) -> str:
    """One spelling for the registry's old and new coded values.

    >>> code("Phase 1/Phase 2") == code("PHASE1/PHASE2") == "phase1phase2"
    True
    """
    return spelling_key(value or "")


def needs_details(study_type: str, phase: str) -> bool:
    """Over half of the registry has no phase. Of such a record only the id and the last update are held."""
    return phase in PHASES or study_type == EXPANDED_ACCESS


def posted_number(text: str | None) -> tuple[str, float | None]:
    """A number of a results table, and the sign that comes before it.

    >>> posted_number("<1.2E-05"), posted_number("NA")
    (('<', 1.2e-05), ('', None))
    """
    match = _NUMBER.fullmatch((text or "").strip())
    return (match[1].strip(), float(match[2])) if match else ("", None)
