"""What users know better than the registry about one trial: its result, or who runs it."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from p2app_orchestration.importers.public.results import INDETERMINATE, NEGATIVE, POSITIVE
from p2app_orchestration.importers.public.stop_reasons import LACK_OF_EFFICACY, POOR_ENROLMENT, UNSAFE
from p2app_orchestration.importers.public.study import Result, Sponsor, Study
from p2app_orchestration.schema.columns import Column, Table
from p2app_orchestration.schema.vocabularies import OUTCOME_SCORES
from p2app_orchestration.tables.corrections import read_corrections

_SHORT_RESULTS = {
    "positive": POSITIVE,
    "negative": NEGATIVE,
    "inconclusive": INDETERMINATE,
    "lack of efficacy": LACK_OF_EFFICACY,
    "safety": UNSAFE,
    "poor enrollment": POOR_ENROLMENT,
    "business": "Terminated, Business decision - Other",
}

TRIAL_CORRECTIONS = Table(
    "trials",
    key=("trial_id",),
    columns=(
        Column("trial_id", "id", "The trial's NCT number", required=True),
        Column("result", "choice", "Its result, or why it stopped", choices=(*_SHORT_RESULTS, *OUTCOME_SCORES)),
        Column("results_date", "date", "When that became public; else the trial's end"),
        Column("lead_sponsor", "text", "Who runs it"),
    ),
)


def correct_trials(studies: Mapping[str, Study], extract_folder: Path, date_order: str | None) -> list[str]:
    """Change the studies, which are given by id, and return the ids that none of them has."""
    rows = read_corrections(extract_folder, TRIAL_CORRECTIONS, date_order).fillna({"result": "", "lead_sponsor": ""})
    unmatched = []
    for row in rows.itertuples():
        study = studies.get(row.trial_id.upper().replace(" ", ""))
        if study is None:
            unmatched.append(row.trial_id)
            continue
        if row.result:
            day = None if pd.isna(row.results_date) else row.results_date.date()
            study.corrected_result = Result(_SHORT_RESULTS.get(row.result, row.result), day)
        if row.lead_sponsor:
            known = (s for other in studies.values() for s in other.sponsors if s.name == row.lead_sponsor)
            study.sponsors = (next(known, Sponsor("", row.lead_sponsor)), *study.sponsors[1:])
    return unmatched
