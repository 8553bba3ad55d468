"""The drug trials of all registry files, as they stood on one day."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from p2app_orchestration.importers.public.aact import read_aact
from p2app_orchestration.importers.public.ctgov_json import read_json
from p2app_orchestration.importers.public.inputs import Inputs
from p2app_orchestration.importers.public.study import PHASES, Study
from p2app_orchestration.schema.errors import InputError

DRUG_KINDS = frozenset({"drug", "biological", "genetic", "combinationproduct"})
_JSON_FILES_PER_REPORT = 20_000


@dataclass
class Registry:
    snapshot: date
    studies: list[Study]
    # Why each other study was left out, by its id.
    dropped: dict[str, str]


def read_registry(inputs: Inputs, snapshot: date | None, report: Callable[[str], None]) -> Registry:
    from_aact = read_aact(inputs.aact, inputs.date_order) if inputs.aact else []
    from_json: list[Study] = []
    served: Counter[date] = Counter()
    for number, file in enumerate(inputs.json, 1):
        studies, day = read_json(file)
        if not studies:
            if file.is_named:
                raise InputError(f"{file.path}: holds no study. Expected JSON from ClinicalTrials.gov or its API, v2.")
            inputs.unused.append(file)
        from_json += studies
        if day:
            served[day] += len(studies)
        if number % _JSON_FILES_PER_REPORT == 0:
            report(f"  {number:,} of {len(inputs.json):,} JSON files")
    if not from_aact and not from_json:
        raise InputError("No trials were found. Give AACT's zip or tables, or JSON from ClinicalTrials.gov.")
    # A few newer records must not move the snapshot: the bulk would seem to have fallen silent, and so failed.
    bulk, days = (from_aact, []) if len(from_aact) >= len(from_json) else (from_json, served.most_common(1))
    updates = filter(None, (study.last_update_posted_date for study in bulk))
    snapshot = snapshot or (days[0][0] if days else max(updates, default=None))
    if snapshot is None:
        raise InputError("The trials do not say when they were last updated. Give the day of download as --snapshot.")

    by_age = sorted([*from_aact, *from_json], key=lambda study: study.last_update_posted_date or date.min)
    newest = {study.nct_id: study for study in by_age}
    dropped = {nct_id: reason for nct_id, study in newest.items() if (reason := _why_left_out(study, snapshot))}
    return Registry(snapshot, [newest[nct_id] for nct_id in sorted(newest.keys() - dropped.keys())], dropped)


def _why_left_out(study: Study, snapshot: date) -> str | None:
    if study.study_type not in ("interventional", ""):
        return "not interventional"
    if study.phase not in PHASES:
        return "no phase"
    if not any(intervention.kind in DRUG_KINDS for intervention in study.interventions):
        return "no drug or biological"
    if study.overall_status == "withdrawn":
        return "withdrawn before it began"
    if study.primary_purpose in ("diagnostic", "screening", "devicefeasibility"):
        return "diagnostic"
    if (study.study_first_posted_date or date.min) > snapshot:
        return "registered after the snapshot"
    return None
