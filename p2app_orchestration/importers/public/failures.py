"""The registry never says that a programme was abandoned, so failure is inferred from silence."""

from datetime import date, timedelta

from p2app_orchestration.importers.public.outcomes import Outcome
from p2app_orchestration.importers.public.regulators import Listing
from p2app_orchestration.importers.public.study import Study
from p2app_orchestration.importers.public.trials import status_and_end
from p2app_orchestration.schema.cutoff import DAYS_PER_YEAR


def last_sign_of_life(study: Study, snapshot: date) -> date:
    status, end = status_and_end(study, snapshot)
    if end or status == "ongoing":
        return end or snapshot
    # Nobody recorded its end: it may have run until its planned end, or its record's last update.
    planned = study.primary_completion_date or study.completion_date
    if status == "unknown":
        planned = max(filter(None, (planned, study.last_update_posted_date)), default=None)
    return min(planned or study.last_update_posted_date or snapshot, snapshot)


def unapproved_outcome(studies: list[Study], refusals: list[Listing], snapshot: date, quiet_years: float) -> Outcome:
    """Failed on the day when the silence became long enough to tell, or when a regulator refused; else active."""
    last_day, last_id = max((last_sign_of_life(study, snapshot), study.nct_id) for study in studies)
    registered = max(study.study_first_posted_date or date.min for study in studies)
    noticed = max(last_day + timedelta(days=round(quiet_years * DAYS_PER_YEAR)), registered)
    for refusal in refusals:
        if refusal.day and max(last_day, registered) < refusal.day <= min(noticed, snapshot):
            return Outcome("failed", refusal.day, "day", f"{refusal.source}: {refusal.name}")
    if noticed > snapshot:
        return Outcome("active")
    evidence = f"no trial under way for {quiet_years:g} years after {last_id} ({last_day})"
    return Outcome("failed", noticed, "inferred", evidence)
