"""Studies from ClinicalTrials.gov's JSON: one study, a page of its API, or the site's download."""

import json
from datetime import date
from typing import Any

from p2app_orchestration.importers.input_files import InputFile
from p2app_orchestration.importers.public.study import Analysis, Arm, Intervention, Sponsor, Study, code
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.reader.dates import parse_date


def is_json(file: InputFile) -> bool:
    return file.path.suffix.lower() == ".json" or b'"protocolSection"' in file.start()


def read_json(file: InputFile) -> tuple[list[Study], date | None]:
    """The file's studies, and the day on which the registry served them."""
    studies, served = [], []

    # Each study is reduced as soon as it is parsed, so that a large download is never held whole.
    def take_study(record: dict[str, Any]) -> dict[str, Any] | None:
        if "protocolSection" not in record:
            return record
        try:
            studies.append(_study(record))
            served.append(_day(record, "derivedSection.miscInfoModule.versionHolder"))
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(f"{file.path}, study {len(served) + 1}: not a record of the API, v2: {error}.") from error
        return None

    try:
        json.loads(file.read(), object_hook=take_study)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.path}: the JSON is cut off or damaged ({error}).") from error
    return studies, max(filter(None, served), default=None)


def _at(record: Any, path: str) -> Any:
    for key in path.split("."):
        record = (record or {}).get(key)
    return record


def _text(record: Any, path: str) -> str:
    return (_at(record, path) or "").strip()


def _items(record: Any, path: str) -> list[Any]:
    items = _at(record, path) or []
    if not isinstance(items, list):
        raise TypeError(f"{path} is not a list")
    return items


def _day(record: Any, path: str) -> date | None:
    try:
        return parse_date(_text(record, path))
    except ValueError as error:
        raise ValueError(f"{path} {error}") from None


def _study(record: dict[str, Any]) -> Study:
    protocol = record["protocolSection"]
    status, design = protocol.get("statusModule"), protocol.get("designModule")
    eligibility, places = protocol.get("eligibilityModule"), protocol.get("contactsLocationsModule")
    nct_id = _text(protocol, "identificationModule.nctId")
    if not nct_id:
        raise ValueError("it has no nctId")
    enrollment = _at(design, "enrollmentInfo.count")
    lead = _at(protocol, "sponsorCollaboratorsModule.leadSponsor")
    sponsors = [lead, *_items(protocol, "sponsorCollaboratorsModule.collaborators")]
    study = Study(
        nct_id,
        study_type=code(_text(design, "studyType")),
        phase=code("".join(sorted(_items(design, "phases")))),
        overall_status=code(_text(status, "overallStatus")),
        brief_title=_text(protocol, "identificationModule.briefTitle"),
        official_title=_text(protocol, "identificationModule.officialTitle"),
        why_stopped=_text(status, "whyStopped"),
        start_date=_day(status, "startDateStruct.date"),
        start_date_type=code(_text(status, "startDateStruct.type")),
        primary_completion_date=_day(status, "primaryCompletionDateStruct.date"),
        primary_completion_date_type=code(_text(status, "primaryCompletionDateStruct.type")),
        completion_date=_day(status, "completionDateStruct.date"),
        completion_date_type=code(_text(status, "completionDateStruct.type")),
        study_first_posted_date=_day(status, "studyFirstPostDateStruct.date"),
        results_first_submitted_date=_day(status, "resultsFirstSubmitDate"),
        last_update_posted_date=_day(status, "lastUpdatePostDateStruct.date"),
        enrollment=None if enrollment is None else float(enrollment),
        enrollment_type=code(_text(design, "enrollmentInfo.type")),
        allocation=code(_text(design, "designInfo.allocation")),
        intervention_model=code(_text(design, "designInfo.interventionModel")),
        primary_purpose=code(_text(design, "designInfo.primaryPurpose")),
        masking=code(_text(design, "designInfo.maskingInfo.masking")),
        gender=code(_text(eligibility, "sex")),
        minimum_age=_text(eligibility, "minimumAge"),
        maximum_age=_text(eligibility, "maximumAge"),
        criteria=_text(eligibility, "eligibilityCriteria"),
        site_count=len(_items(places, "locations")),
        conditions=[name.strip() for name in _items(protocol, "conditionsModule.conditions")],
        sponsors=[Sponsor(code(_text(item, "class")), _text(item, "name")) for item in sponsors if item],
        investigators=[_text(item, "name") for item in _items(places, "overallOfficials")],
        countries=sorted({_text(item, "country") for item in _items(places, "locations")}),
        primary_endpoints=[_text(item, "measure") for item in _items(protocol, "outcomesModule.primaryOutcomes")],
        analyses=_primary_analyses(record),
    )
    _add_arms(study, protocol.get("armsInterventionsModule"))
    return study


def _add_arms(study: Study, module: Any) -> None:
    study.arms = [Arm(code(_text(item, "type")), _text(item, "label")) for item in _items(module, "armGroups")]
    for item in _items(module, "interventions"):
        other_names = [name.strip() for name in _items(item, "otherNames")]
        intervention = Intervention(code(_text(item, "type")), _text(item, "name"), other_names)
        study.interventions.append(intervention)
        labels = {label.strip() for label in _items(item, "armGroupLabels")}
        for arm in study.arms:
            if arm.title in labels:
                arm.interventions.append(intervention)


def _primary_analyses(record: dict[str, Any]) -> list[Analysis]:
    analyses = []
    for outcome in _items(record, "resultsSection.outcomeMeasuresModule.outcomeMeasures"):
        for item in _items(outcome, "analyses") if code(_text(outcome, "type")) == "primary" else ():
            text = _text(item, "pValue")
            number = text.lstrip("<>=≤ ")
            if number.replace(".", "", 1).isdecimal():
                modifier = text.removesuffix(number).strip()
                analyses.append(Analysis(code(_text(item, "nonInferiorityType")), float(number), modifier))
    return analyses
