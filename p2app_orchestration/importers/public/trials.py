"""A study as a row of the extract's trials, with only what the registry showed at the time."""

import re
from datetime import date, timedelta
from functools import lru_cache
from typing import Any

from p2app_orchestration.importers.public.diseases import group_and_area
from p2app_orchestration.importers.public.drug_names import is_placebo
from p2app_orchestration.importers.public.study import PHASES, Sponsor, Study
from p2app_orchestration.schema.columns import LIST_SEPARATOR

POSITIVE = "Completed, Positive outcome/primary endpoint(s) met"
NEGATIVE = "Completed, Negative outcome/primary endpoint(s) not met"
EARLY_POSITIVE = "Completed, Early positive outcome"
LACK_OF_EFFICACY = "Terminated, Lack of efficacy"
UNSAFE = "Terminated, Safety/adverse effects"
REPRIORITIZED = "Terminated, Business decision - Pipeline reprioritization"

# Results are due a year after a trial ends, but the law lets sponsors wait for the drug's approval.
# That late results exist thus tells the future.
RESULTS_DUE = timedelta(days=396)
SIGNIFICANCE = 0.05

_PLANNED = ("anticipated", "estimated")
_DENIAL = re.compile(r"\b(?:no|not|nor|unrelated|without|never)\b[^.;]{0,60}?(?:safety|efficacy|toxicit)[^.;,]*")
_STOP_REASONS = {
    EARLY_POSITIVE: r"(?<!not )(?:met|achieved|reached) (?:its |the )?primary|overwhelming (?:efficacy|benefit)",
    "Terminated, Poor enrollment": r"accru|enrol|recruit|(?:few|no|lack of) (?:eligible )?(?:patients|subjects)",
    LACK_OF_EFFICACY: r"futil|efficac|ineffect|lack of (?:\w+ )?(?:activity|response|benefit|effect)"
    r"|not (?:meet|met|improve)|negative|unlikely to|no (?:\w+ )?(?:benefit|response|difference)",
    UNSAFE: r"safety|toxic|adverse|side effect|tolera|death",
    "Terminated, Lack of funding": r"fund|financ|budget|bankrupt",
    REPRIORITIZED: r"priorit|portfolio|pipeline"
    r"|(?:development|program)\w* (?:\w+ ){0,4}(?:discontinu|terminat|stop|halt)"
    r"|(?:discontinu|terminat|stop|halt)\w* (?:\w+ ){0,3}(?:development|program)",
    "Terminated, Business decision - Drug strategy shift": r"strateg",
    "Terminated, Business decision - Other": r"business|commercial|(?:sponsor|company|corporate)\S* decision",
}
_TOP_PHARMA = re.compile(
    r"\b(?:abbvie|abbott|amgen|astellas|astrazeneca|bayer|biogen|boehringer|bristol.myers|celgene|daiichi|eli lilly|"
    r"genentech|gilead|glaxosmithkline|janssen|johnson & johnson|merck|novartis|novo nordisk|pfizer|roche|"
    r"sanofi|takeda)\b",
    re.IGNORECASE,
)
_GENERIC_MAKERS = re.compile(r"\b(?:teva|sandoz|mylan|viatris|apotex|cipla|lupin|actavis|dr\.? reddy)", re.IGNORECASE)
_RESEARCH_CONTRACTORS = re.compile(r"\b(?:parexel|iqvia|quintiles|covance|syneos|medpace|ppd|icon)\b", re.IGNORECASE)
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
_LONGEST_TEXT = 20_000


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
    if status == "terminated" and stop_reason(study.why_stopped) != EARLY_POSITIVE:
        status, end = "terminated", max(ends, default=None)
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


@lru_cache(maxsize=1 << 12)
def stop_reason(why_stopped: str) -> str:
    """
    >>> stop_reason("Business decision, not due to any safety concerns")
    'Terminated, Business decision - Other'
    """
    if not why_stopped:
        return "Terminated, Unknown"
    text = re.sub(r"safety (?:and |\w+ )?(?:monitoring|committee|board)", "", why_stopped.casefold())
    text = _DENIAL.sub(lambda match: match[0] if re.match(r"\w+ (?:show|demonstr|evidence)", match[0]) else "", text)
    return next((reason for reason, pattern in _STOP_REASONS.items() if re.search(pattern, text)), "Terminated, Other")


def posted_result(study: Study) -> str | None:
    """Whether a test of superiority on a primary endpoint was significant, whenever that was posted."""
    tests = [test for test in study.analyses if not test.kind or test.kind.startswith("superiority")]
    if not tests:
        return None
    is_met = any(
        ">" not in test.p_value_modifier
        and (test.p_value < SIGNIFICANCE or (test.p_value == SIGNIFICANCE and "<" in test.p_value_modifier))
        for test in tests
    )
    return POSITIVE if is_met else NEGATIVE


def _results(study: Study, status: str, end: date | None, snapshot: date) -> str | None:
    if status in ("completed", "terminated") and study.overall_status == "terminated":
        return stop_reason(study.why_stopped)
    posted = study.results_first_submitted_date
    return posted_result(study) if end and posted and posted <= min(end + RESULTS_DUE, snapshot) else None


def sponsor_type(sponsor: Sponsor) -> str:
    if sponsor.kind == "industry":
        if _RESEARCH_CONTRACTORS.search(sponsor.name):
            return "Contract research organization"
        if _GENERIC_MAKERS.search(sponsor.name):
            return "Industry, generic"
        return "Industry, Top 20 Pharma" if _TOP_PHARMA.search(sponsor.name) else "Industry, all other pharma"
    if sponsor.kind in ("nih", "fed", "usfed", "othergov"):
        return "Government"
    name = sponsor.name.casefold()
    if "universit" in name or "hospital" in name or "nhs" in name:
        return "Academic"
    if sponsor.kind == "network" or re.search(r"\b(?:group[eo]?|gruppo|grupo|network|alliance|consortium)\b", name):
        return "Cooperative Group"
    return "Not for profit funding entity" if re.search(r"foundation|society|charit|\bfund\b", name) else "Academic"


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


def joined(values: Any) -> str | None:
    return LIST_SEPARATOR.join(dict.fromkeys(value.replace(LIST_SEPARATOR, "/") for value in values if value)) or None


def trial_row(study: Study, diseases: set[str], snapshot: date) -> dict[str, Any]:
    """Planned enrolment is left out: the registry keeps it only for trials that never finished.

    So is the title, which sponsors rewrite when a drug gets its non-proprietary name.
    """
    status, end = status_and_end(study, snapshot)
    keywords = _design_keywords(study)
    inclusion, *exclusion = re.split(r"exclusion criteria:?", study.criteria.replace("~", "\n"), maxsplit=1, flags=re.I)
    sponsors = [*study.sponsors[:1], *sorted(study.sponsors[1:], key=lambda sponsor: sponsor.name)]
    row = {
        "trial_id": study.nct_id,
        "phase": PHASES[study.phase],
        "status": status,
        "start_date": start_of(study, snapshot),
        "end_date": end,
        "actual_accrual": study.enrollment if end and study.enrollment_type == "actual" else None,
        "sites": study.site_count or None,
        "gender": {"all": "Both", "both": "Both", "female": "Female", "male": "Male"}.get(study.gender),
        "sponsors": joined(sponsor.name for sponsor in sponsors),
        "sponsor_types": joined(map(sponsor_type, sponsors)),
        "disease_types": joined(sorted(diseases)),
        "therapeutic_areas": joined(sorted(group_and_area(disease)[1] for disease in diseases)),
        "outcomes": _results(study, status, end, snapshot),
        "investigators": joined(
            sorted(name.split(",")[0] for name in study.investigators if not _NOT_A_PERSON.search(name.split(",")[0]))
        ),
        "locations": joined(sorted(study.countries)),
        "design_keywords": joined(keywords),
        "design": ", ".join(keywords) or None,
        "patient_population": " ".join(inclusion[:_LONGEST_TEXT].split()) or None,
        "exclusion_criteria": " ".join("".join(exclusion)[:_LONGEST_TEXT].split()) or None,
        "primary_endpoint": "; ".join(sorted(study.primary_endpoints))[:_LONGEST_TEXT] or None,
    }
    for column, text in (("min_age", study.minimum_age), ("max_age", study.maximum_age)):
        if age := _AGE.match(text):
            row |= {column: float(age[1]), f"{column}_unit": f"{age[2].lower()}s"}
    return row
