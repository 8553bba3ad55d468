"""Why a cutoff cannot be run: the extract is incomplete, the settings have seen its future, or it is too early."""

from p2app_orchestration.cohort.workable import require_workable
from p2app_orchestration.project import Project
from p2app_orchestration.schema.errors import TooLittleDataError
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.tables.doubts import refusal

_ADVICE = " For its forecast alone, use --only forecast, or the job run_forecast."


def why_refused(project: Project, year: int, filtered: Tables, *, only_forecast: bool) -> str | None:
    """None if it can be run. `filtered` has the tables of the stage `filtered_pairs`."""
    latest, first_year = project.latest, filtered["first_trial"].year.item()
    if year <= latest.year and (cause := refusal(project.cutoff(year), filtered["doubts"], project.settings.data)):
        return cause
    # The forecast needs no resolved pairs.
    has_forecast = not latest.is_presplit and first_year <= year <= latest.year
    if only_forecast and has_forecast:
        return None
    if only_forecast and year < first_year:
        return f"Cutoff {year} cannot be run: the extract's first trial is from {first_year}."
    try:
        require_workable(year, filtered["training_counts"], latest)
    except TooLittleDataError as error:
        return f"{error}{_ADVICE if has_forecast else ''}"
    return None
