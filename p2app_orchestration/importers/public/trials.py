"""The extract's trials, with only what the registry showed at the time."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import date
from functools import lru_cache
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from p2app_orchestration.importers.public.drug_words import is_placebo
from p2app_orchestration.importers.public.intent import attributes_of
from p2app_orchestration.importers.public.registry import Registry
from p2app_orchestration.importers.public.results import posted_result
from p2app_orchestration.importers.public.stop_reasons import stop_reason
from p2app_orchestration.importers.public.study import PHASES, Result, Study
from p2app_orchestration.schema.columns import LIST_SEPARATOR

_PLANNED = ("anticipated", "estimated")
_NOT_A_PERSON = re.compile(
    r"director|clinical|trial|study|medical|call |monitor|pharma|\binc\b|contact|squibb|roche|pfizer|novartis|\d", re.I
)
_AGE = re.compile(r"(\d{1,3}) (year|month|week|day)", re.IGNORECASE)
_DESIGN_WORDS = {
    "randomized": "randomized",
    "crossover": "cross over",
    "single": "single blind",
    "double": "double blind/blinded",
    "triple": "double blind/blinded",
    "quadruple": "double blind/blinded",
    "none": "open label",
}
_GENDERS = {"all": "Both", "both": "Both", "female": "Female", "male": "Male"}
_HEADING, _SPACE = pa.scalar("exclusion criteria", pa.large_string()), pa.scalar(" ", pa.large_string())
_EXCLUSION = "(?i)exclusion criteria:?"
_LONGEST_TEXT = 20_000
_TRIALS_PER_BATCH = 5_000
# They are tidy, so the extract need not copy them.
LONG_TEXTS = ("patient_population", "exclusion_criteria")


def start_of(study: Study, snapshot: date) -> date | None:
    is_doubtful = study.start_date_type in _PLANNED and study.overall_status.startswith("unknown")
    has_begun = study.overall_status != "notyetrecruiting" and not is_doubtful
    return study.start_date if has_begun and study.start_date and study.start_date <= snapshot else None


def status_and_end(study: Study, snapshot: date) -> tuple[str, date | None]:
    """A trial has ended once its primary endpoint is read, though follow-up goes on; a stopped one, when it stopped."""
    status = study.overall_status
    has_stopped = status in ("completed", "terminated")
    ends = [
        day
        for day, kind in (
            (study.primary_completion_date, study.primary_completion_date_type),
            (study.completion_date, study.completion_date_type),
        )
        if day and (kind == "actual" or (has_stopped and not kind)) and day >= (start_of(study, snapshot) or day)
    ]
    own = study.corrected_result
    if own and not ends and own.day:
        # The user knows of a read-out that the registry does not show yet.
        ends, has_stopped = [max(own.day, start_of(study, snapshot) or own.day)], True
    if status == "terminated" or (own and ends):
        outcome = own.outcome if own else stop_reason(study.why_stopped)
        status, has_stopped = "terminated" if outcome.startswith("Terminated") else "completed", True
    if status == "terminated":
        end = max(ends, default=None)
    elif has_stopped or (ends and (status == "activenotrecruiting" or status.startswith("unknown"))):
        status, end = "completed", min(ends, default=None)
    else:
        return ("unknown" if status.startswith("unknown") else "ongoing"), None
    if end and end > snapshot:
        # A month stands for its last day, which may lie just after the snapshot.
        is_this_month = (end.year, end.month) == (snapshot.year, snapshot.month)
        return (
            (status, snapshot)
            if is_this_month and (study.last_update_posted_date or end) <= snapshot
            else ("ongoing", None)
        )
    return status, end


def result_of(study: Study, snapshot: date) -> Result | None:
    """What was public by the snapshot. Why a trial stopped is known from its end, and results from their posting."""
    status, end = status_and_end(study, snapshot)
    if status not in ("completed", "terminated"):
        return None
    if own := study.corrected_result:
        return own if (own.day or snapshot) <= snapshot else None
    if study.overall_status == "terminated":
        return Result(stop_reason(study.why_stopped))
    posted = study.results_first_posted_date or study.results_first_submitted_date
    if end and posted and posted <= snapshot and (outcome := posted_result(study)):
        return Result(outcome, max(posted, end))
    return None


def _design_keywords(study: Study) -> list[str]:
    coded = (
        study.allocation,
        study.intervention_model.removesuffix("assignment"),
        study.masking.removesuffix("openlabel"),
    )
    keywords = [_DESIGN_WORDS[value] for value in coded if value in _DESIGN_WORDS]
    if len(study.arms) > 1:
        keywords.append("multiple arm")
    elif study.arms or study.intervention_model.startswith("singlegroup"):
        keywords.append("single arm")
    if any(is_placebo(intervention.name) for intervention in study.interventions):
        keywords.append("placebo control")
    if any(arm.kind == "activecomparator" for arm in study.arms):
        keywords.append("active comparator")
    title = study.title.casefold()
    return keywords + [word for word in ("efficacy", "safety", "pharmacokinetics") if word.removesuffix("s") in title]


def joined(values: Iterable[str]) -> str | None:
    members = {value.replace(LIST_SEPARATOR, "/"): None for value in values if value}
    return LIST_SEPARATOR.join(members) or None


def trials_table(
    registry: Registry,
    diseases: Mapping[str, Collection[str]],
    area_of: Callable[[str], str],
    unpaired_drugs: Mapping[str, Collection[str]],
) -> pd.DataFrame:
    """`diseases` are given by trial, and so are the tested drugs of the trials that have no pair."""
    parts = []
    for at in range(0, len(registry.studies), _TRIALS_PER_BATCH):
        studies = registry.studies[at : at + _TRIALS_PER_BATCH]
        rows = [
            _trial_row(study, registry.snapshot)
            | {
                "disease_types": joined(sorted(diseases[study.nct_id])),
                "therapeutic_areas": joined(sorted(map(area_of, diseases[study.nct_id]))),
                "drug_ids": joined(sorted(unpaired_drugs.get(study.nct_id, ()))),
                "attributes": joined(attributes),
            }
            for study, attributes in zip(studies, attributes_of(studies), strict=True)
        ]
        parts.append(pa.table({column: [row[column] for row in rows] for column in rows[0]} | _eligibility(studies)))
    return pa.concat_tables(parts, promote_options="permissive").to_pandas(date_as_object=False)


def _eligibility(studies: Sequence[Study]) -> dict[str, pa.Array]:
    """The criteria are half of the registry's memory, so they move to the table rather than being copied."""
    texts = pc.replace_substring(pa.array([study.criteria for study in studies], pa.large_string()), "~", " ")
    for study in studies:
        study.criteria = ""
    texts = pc.binary_join(pc.utf8_split_whitespace(texts), _SPACE)
    # The heading is added at the end, so that every text has two parts.
    parts = pc.split_pattern_regex(pc.binary_join_element_wise(texts, _HEADING, _SPACE), _EXCLUSION, max_splits=1)
    exclusion = pc.utf8_slice_codeunits(pc.list_element(parts, 1), 0, -len(_HEADING.as_py()))
    columns = {}
    for column, text in zip(LONG_TEXTS, (pc.list_element(parts, 0), exclusion), strict=True):
        tidy = pc.utf8_trim_whitespace(pc.utf8_slice_codeunits(text, 0, _LONGEST_TEXT))
        columns[column] = pc.if_else(pc.equal(tidy, ""), None, tidy)
    return columns


@lru_cache(maxsize=1 << 16)
def _person(official: str) -> str:
    name = official.split(",")[0]
    return "" if _NOT_A_PERSON.search(name) else name


@lru_cache(maxsize=1 << 10)
def _age(text: str) -> tuple[float | None, str | None]:
    age = _AGE.match(text)
    return (float(age[1]), f"{age[2].lower()}s") if age else (None, None)


def _trial_row(study: Study, snapshot: date) -> dict[str, Any]:
    """Planned enrolment is left out: the registry keeps it only for trials that never finished.

    So is the title, which sponsors rewrite when a drug gets its non-proprietary name.
    """
    status, end = status_and_end(study, snapshot)
    result, keywords = result_of(study, snapshot), _design_keywords(study)
    lead = study.sponsors[0] if study.sponsors else None
    (min_age, min_age_unit), (max_age, max_age_unit) = _age(study.minimum_age), _age(study.maximum_age)
    return {
        "trial_id": study.nct_id,
        "registry_id": study.nct_id,
        "phase": PHASES[study.phase],
        "status": status,
        "start_date": start_of(study, snapshot),
        "end_date": end,
        "registered_date": study.study_first_posted_date,
        "results_date": max(result.day, end or result.day) if result and result.day else None,
        "outcomes": result and result.outcome,
        "actual_accrual": study.enrollment if end and study.enrollment_type == "actual" else None,
        "sites": study.site_count or None,
        "gender": _GENDERS.get(study.gender),
        "min_age": min_age,
        "min_age_unit": min_age_unit,
        "max_age": max_age,
        "max_age_unit": max_age_unit,
        "sponsors": joined(sponsor.name for sponsor in study.sponsors),
        "sponsor_types": joined(sponsor.type for sponsor in study.sponsors),
        "lead_sponsor": lead and joined([lead.name]),
        "lead_sponsor_type": lead and lead.type,
        "investigators": joined(sorted(map(_person, study.investigators))),
        "locations": joined(sorted(study.countries)),
        "design_keywords": joined(keywords),
        "design": ", ".join(keywords) or None,
        "primary_endpoint": "; ".join(sorted(study.primary_endpoints))[:_LONGEST_TEXT] or None,
    }
