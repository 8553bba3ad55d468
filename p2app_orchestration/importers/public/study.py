"""One registry record, the same whether it came from AACT or from JSON."""

from dataclasses import dataclass, field
from datetime import date

from p2app_orchestration.tables.reader.spelling import spelling_key


@dataclass(slots=True)
class Intervention:
    kind: str
    name: str
    other_names: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Arm:
    kind: str
    title: str
    interventions: list[Intervention] = field(default_factory=list)


@dataclass(slots=True)
class Sponsor:
    kind: str
    name: str


@dataclass(slots=True)
class Analysis:
    """A posted statistical test of a primary endpoint."""

    kind: str
    p_value: float
    p_value_modifier: str = ""


@dataclass(slots=True)
class Study:
    """Coded values are held as `code` spells them. Field names are AACT's, but for the lists."""

    nct_id: str
    study_type: str = ""
    phase: str = ""
    overall_status: str = ""
    brief_title: str = ""
    official_title: str = ""
    why_stopped: str = ""
    start_date: date | None = None
    start_date_type: str = ""
    primary_completion_date: date | None = None
    primary_completion_date_type: str = ""
    completion_date: date | None = None
    completion_date_type: str = ""
    study_first_posted_date: date | None = None
    results_first_submitted_date: date | None = None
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
    conditions: list[str] = field(default_factory=list)
    interventions: list[Intervention] = field(default_factory=list)
    arms: list[Arm] = field(default_factory=list)
    # The lead sponsor comes first.
    sponsors: list[Sponsor] = field(default_factory=list)
    investigators: list[str] = field(default_factory=list)
    countries: list[str] = field(default_factory=list)
    primary_endpoints: list[str] = field(default_factory=list)
    analyses: list[Analysis] = field(default_factory=list)

    @property
    def title(self) -> str:
        return f"{self.brief_title}. {self.official_title}"


def code(value: str) -> str:
    """One spelling for the registry's old and new coded values.

    >>> code("Phase 1/Phase 2") == code("PHASE1/PHASE2") == "phase1phase2"
    True
    """
    return spelling_key(value)


PHASES = {
    "earlyphase1": "1",
    "phase1": "1",
    "phase1phase2": "1/2",
    "phase2": "2",
    "phase2phase3": "2/3",
    "phase3": "3",
    "phase4": "4",
}
