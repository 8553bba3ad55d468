"""A pair's outcome, with its evidence and how exact its date is."""

from dataclasses import dataclass
from datetime import date

Pair = tuple[str, str]

ESTIMATED, EARLIEST_POSSIBLE, INFERRED = "estimated", "earliest possible", "inferred"


@dataclass(frozen=True)
class Outcome:
    status: str
    day: date | None = None
    # day, month, year, or one of the three above; empty without a day.
    precision: str = ""
    evidence: str = ""

    def came_by(self, day: date) -> bool:
        return (self.day or day) <= day

    @property
    def basis(self) -> str | None:
        """The extract's outcome_basis. A pair is recorded as active only if the user says that it is."""
        if self.precision in (ESTIMATED, EARLIEST_POSSIBLE):
            return "estimated"
        return INFERRED if self.precision == INFERRED else "recorded" if self.evidence else None
