"""Settings that decide which cutoffs may be run."""

from pydantic import Field

from p2app_orchestration.schema.settings.section import Section


class DataSettings(Section):
    allow_incomplete: bool = False
    """Run cutoffs for which the extract is plainly incomplete. The results still say what it lacks."""
    tuned_cutoff: int = Field(default=0, ge=0)
    """The latest cutoff at which any of these settings was fitted; no earlier one can be run. 0 for none."""
