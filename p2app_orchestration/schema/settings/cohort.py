"""Settings of the cohort rules."""

from typing import Literal

from pydantic import Field

from p2app_orchestration.schema.settings.section import Section


class CohortSettings(Section):
    phase2_phases: list[Literal["1/2", "2", "2/3"]] = Field(default=["1/2", "2", "2/3"], min_length=1)
    """The phases that count as phase 2."""
    failure_lag_years: float = Field(default=1.0, ge=0, le=20)
    """A failure without a date is dated this long after the pair's last phase 2 or 3 trial."""
