"""Studies from ClinicalTrials.gov's JSON: one study, a page of its API, or the site's download."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from pathlib import Path
from sys import intern

import msgspec

from p2app_orchestration.importers.input_files import InputFile
from p2app_orchestration.importers.public.ctgov_records import Arms, Protocol, Record
from p2app_orchestration.importers.public.study import (
    Analysis,
    Arm,
    Intervention,
    Sponsor,
    Study,
    code,
    needs_details,
    posted_number,
)
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.reader.dates import parse_date


class _Reply(msgspec.Struct, rename="camel"):
    studies: list[msgspec.Raw] | None = None
    total_count: int | None = None
    next_page_token: str | None = None


# Records stay unparsed until their turn, so that a large download is never held whole.
_FILE = msgspec.json.Decoder(_Reply | list[msgspec.Raw])
_RECORD = msgspec.json.Decoder(Record, strict=False)


@dataclass(frozen=True)
class JsonFile:
    path: Path
    studies: list[Study]
    # The day on which the registry served it.
    served: date | None = None
    # For a page of the API: the size of its query, if that was asked for, and whether more pages follow.
    page: tuple[int | None, bool] | None = None


def is_json(file: InputFile) -> bool:
    return file.path.suffix.lower() == ".json" or b'"protocolSection"' in file.start()


def read_json(file: InputFile) -> JsonFile:
    data = file.read()
    try:
        if (encoding := json.detect_encoding(data)) != "utf-8":
            data = data.decode(encoding).encode()
        content = _FILE.decode(data)
    except msgspec.ValidationError:
        return JsonFile(file.path, [])
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise InputError(f"{file.path}: the JSON is cut off or damaged ({error}).") from error
    page = None
    if isinstance(content, _Reply):
        page = None if content.studies is None else (content.total_count, bool(content.next_page_token))
        content = [msgspec.Raw(data)] if content.studies is None else content.studies
    studies, served = [], set()
    for number, text in enumerate(content, 1):
        try:
            record = _RECORD.decode(text)
            if record.protocol_section:
                studies.append(_study(record, record.protocol_section))
                served.add(_day(record.derived_section.misc_info_module.version_holder))
        except (msgspec.DecodeError, ValueError) as error:
            if b'"protocolSection"' in bytes(text):
                raise InputError(f"{file.path}, study {number}: not a record of the API, v2: {error}.") from error
    return JsonFile(file.path, studies, max(filter(None, served), default=None), page)


def check_pages_are_complete(files: list[JsonFile], has_other_trials: bool) -> None:
    """A pair whose later trials are on a missing page would be called failed. Each folder is checked on its own."""
    folders = defaultdict(list)
    for file in files:
        if file.page:
            folders[file.path.parent].append((file, *file.page))
    # Beside other files of trials, a page that does not give its query's size only adds to them.
    is_whole_download = not has_other_trials and all(file.page for file in files if file.studies)
    for folder, pages in folders.items():
        count = len({study.nct_id for file, _, _ in pages for study in file.studies})
        total = max(total or 0 for _, total, _ in pages)
        if count < total:
            cause = f"hold {count:,} of the {total:,} studies of their totalCount"
        elif is_whole_download and not total and all(has_more for _, _, has_more in pages):
            cause = "all have a nextPageToken, so the last is missing"
        else:
            continue
        raise InputError(
            f"{pages[0][0].path if len(pages) == 1 else folder}: the download is incomplete: the API's pages {cause}. "
            "Pairs would be called failed for want of their trials. Fetch every page, as `p2app download` does."
        )


def _name(text: str | None) -> str:
    """Names recur in many studies, and so share their memory."""
    return intern(_text(text))


def _text(text: str | None) -> str:
    return text.strip() if text else ""


@lru_cache(maxsize=1 << 15)
def _day(text: str | None) -> date | None:
    try:
        return parse_date(_text(text))
    except ValueError as error:
        raise ValueError(f"the date {text!r} {error}") from None


def _study(record: Record, protocol: Protocol) -> Study:
    names, status, design = protocol.identification_module, protocol.status_module, protocol.design_module
    if not (nct_id := _text(names.nct_id)):
        raise ValueError("it has no nctId")
    study_type, phase = code(design.study_type), code("".join(sorted(design.phases)))
    updated = _day(status.last_update_post_date_struct.date)
    if not needs_details(study_type, phase):
        return Study(nct_id, study_type, last_update_posted_date=updated)
    eligibility, places = protocol.eligibility_module, protocol.contacts_locations_module
    sponsors, derived = protocol.sponsor_collaborators_module, record.derived_section
    interventions, arms = _interventions_and_arms(protocol.arms_interventions_module)
    countries = {site.country for site in places.locations}.union(derived.misc_info_module.removed_countries)
    return Study(
        nct_id,
        study_type,
        phase,
        overall_status=code(status.overall_status),
        brief_title=_text(names.brief_title),
        official_title=_text(names.official_title),
        acronym=_text(names.acronym),
        why_stopped=_text(status.why_stopped),
        has_dmc=bool(protocol.oversight_module.oversight_has_dmc),
        start_date=_day(status.start_date_struct.date),
        start_date_type=code(status.start_date_struct.type),
        primary_completion_date=_day(status.primary_completion_date_struct.date),
        primary_completion_date_type=code(status.primary_completion_date_struct.type),
        completion_date=_day(status.completion_date_struct.date),
        completion_date_type=code(status.completion_date_struct.type),
        study_first_posted_date=_day(status.study_first_post_date_struct.date),
        results_first_submitted_date=_day(status.results_first_submit_date),
        results_first_posted_date=_day(status.results_first_post_date_struct.date),
        last_update_posted_date=updated,
        enrollment=design.enrollment_info.count,
        enrollment_type=code(design.enrollment_info.type),
        allocation=code(design.design_info.allocation),
        intervention_model=code(design.design_info.intervention_model),
        primary_purpose=code(design.design_info.primary_purpose),
        masking=code(design.design_info.masking_info.masking),
        gender=code(eligibility.sex),
        minimum_age=_name(eligibility.minimum_age),
        maximum_age=_name(eligibility.maximum_age),
        criteria=_text(eligibility.eligibility_criteria),
        site_count=len(places.locations),
        conditions=tuple(map(_name, protocol.conditions_module.conditions)),
        mesh_terms=tuple(_name(item.term) for item in derived.condition_browse_module.meshes),
        interventions=interventions,
        arms=arms,
        sponsors=tuple(
            Sponsor(code(item.kind), _name(item.name))
            for item in (sponsors.lead_sponsor, *sponsors.collaborators)
            if item
        ),
        investigators=tuple(_name(item.name) for item in places.overall_officials),
        countries=tuple(map(_name, countries)),
        primary_endpoints=tuple(_text(item.measure) for item in protocol.outcomes_module.primary_outcomes),
        analyses=tuple(_primary_analyses(record)),
    )


def _interventions_and_arms(module: Arms) -> tuple[tuple[Intervention, ...], tuple[Arm, ...]]:
    interventions, given = [], defaultdict(list)
    for item in module.interventions:
        interventions.append(Intervention(code(item.type), _name(item.name), tuple(map(_name, item.other_names))))
        for label in item.arm_group_labels:
            given[label.strip()].append(interventions[-1])
    arms = (Arm(code(arm.type), _name(arm.label), tuple(given[_text(arm.label)])) for arm in module.arm_groups)
    return tuple(interventions), tuple(arms)


def _primary_analyses(record: Record) -> Iterator[Analysis]:
    for measure in record.results_section.outcome_measures_module.outcome_measures:
        for item in measure.analyses if code(measure.type) == "primary" else ():
            modifier, p_value = posted_number(item.p_value)
            remarks = (item.non_inferiority_comment, item.group_description, item.estimate_comment)
            yield Analysis(
                _text(measure.title),
                code(item.non_inferiority_type),
                p_value,
                modifier,
                _text(item.param_type),
                estimate=posted_number(item.param_value)[1],
                low=posted_number(item.ci_lower_limit)[1],
                high=posted_number(item.ci_upper_limit)[1],
                ci_percent=posted_number(item.ci_pct_value)[1],
                remarks=" ".join(filter(None, remarks)),
            )
