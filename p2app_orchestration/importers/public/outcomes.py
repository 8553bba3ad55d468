"""Each pair's approval or failure, with its evidence and how exact its date is."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta

from p2app_orchestration.importers.public.diseases import is_listed
from p2app_orchestration.importers.public.regulators import EMA_AUTHORISATION, FDA_APPROVAL, Listing
from p2app_orchestration.importers.public.results import NEGATIVE, posted_result
from p2app_orchestration.importers.public.study import PHASES, Study
from p2app_orchestration.importers.public.trials import status_and_end

Pair = tuple[str, str]

YEAR = timedelta(days=365)
# From a pivotal trial's end to the approval; and from its start, since many read out at an interim analysis.
REVIEW_TIME = 0.75 * YEAR
START_TO_APPROVAL = 3.5 * YEAR
# Smaller trials seldom carry an approval, even an accelerated one.
PIVOTAL_PATIENTS = 100
# Journals have required registration since 2005; the pivotal trials of older drugs are mostly missing.
REGISTRY_COMPLETE_FROM = date(2005, 1, 1)
# A drug's owner seeks new indications while its patent lasts. Later trials are of copies and formulations.
PATENT_LIFE = 12 * YEAR


@dataclass(frozen=True)
class Outcome:
    status: str
    day: date | None = None
    # day, month or year; else estimated, inferred, or "earliest possible"
    precision: str = ""
    evidence: str = ""


def first_approvals(listings: Iterable[Listing], years: Mapping[str, int]) -> dict[str, Outcome]:
    """When each drug was first approved, for any disease."""
    firsts: dict[str, Outcome] = {}
    dated = [(listing.day, listing) for listing in listings if listing.day and not listing.is_refusal]
    for day, listing in sorted(dated, key=lambda item: (item[0], item[1].source, item[1].name)):
        for drug in listing.drugs:
            firsts.setdefault(drug, Outcome("approved", day, "day", f"{listing.source} of {listing.name}"))
    for drug, year in years.items():
        if drug not in firsts or date(year, 12, 31) < (firsts[drug].day or date.max):
            firsts[drug] = Outcome("approved", date(year, 12, 31), "year", "the dictionary's year of first approval")
    return firsts


def approvals(
    listings: Iterable[Listing], firsts: Mapping[str, Outcome], trials: Mapping[Pair, list[Study]], snapshot: date
) -> dict[Pair, Outcome]:
    """The approvals, by the snapshot, of the pairs that have trials."""
    by_drug: dict[str, dict[str, list[Listing]]] = defaultdict(lambda: defaultdict(list))
    for listing in sorted(listings, key=lambda listing: (listing.day or date.max, listing.source, listing.name)):
        for drug in () if listing.is_refusal else listing.drugs:
            for disease in listing.diseases:
                by_drug[drug][disease].append(listing)
    found = {}
    for drug, by_disease in by_drug.items():
        studies = {disease: trials.get((drug, disease), []) for disease in by_disease}
        for disease, outcome in _approvals_of_drug(by_disease, firsts.get(drug), studies, snapshot).items():
            if studies[disease] and (outcome.day or snapshot) <= snapshot:
                found[drug, disease] = outcome
    return found


def _approvals_of_drug(
    listings: Mapping[str, list[Listing]], first: Outcome | None, studies: Mapping[str, list[Study]], snapshot: date
) -> dict[str, Outcome]:
    launch = first.day if first else None
    outcomes = {disease: _approval(listings[disease], launch, studies[disease], snapshot) for disease in listings}
    if first and launch and (disease := _first_indication(listings, outcomes, launch)):
        own = outcomes[disease]
        if own.precision != "day" or (own.day and launch < own.day <= launch + PATENT_LIFE):
            evidence = f"{_named(listings[disease][0])}; taken as the first indication, dated by {first.evidence}"
            outcomes[disease] = Outcome("approved", launch, first.precision, evidence)
    return outcomes


def _first_indication(
    listings: Mapping[str, list[Listing]], outcomes: Mapping[str, Outcome], launch: date
) -> str | None:
    """The indication of the drug's first approval, if the evidence points to one."""
    candidates = list(filter(is_listed, outcomes)) or list(outcomes)
    if len(candidates) == 1:
        return candidates[0]
    dated = sorted((day, disease) for disease, outcome in outcomes.items() if (day := outcome.day))
    for day, disease in dated:
        if outcomes[disease].precision == "day" and day <= launch:
            return disease
    # A label names its oldest indication first, as a rule; a trial that read out in time is better evidence.
    labels = [
        item for items in listings.values() for item in items if item.source == EMA_AUTHORISATION and not item.is_copy
    ]
    label = min(labels, key=lambda item: (item.day, item.name), default=None)
    leading = next((disease for disease in label.diseases if disease in candidates), None) if label else None
    in_time = [disease for day, disease in dated if outcomes[disease].precision == "estimated" and day <= launch + YEAR]
    if leading and launch < REGISTRY_COMPLETE_FROM:
        return leading
    if in_time:
        return leading if leading in in_time else in_time[0]
    # A newer drug's pivotal trial is registered: if it read out much later, the label has been reordered.
    estimate = outcomes[leading].day if leading and outcomes[leading].precision == "estimated" else None
    return None if estimate and estimate > launch + 2 * YEAR else leading


def _named(listing: Listing) -> str:
    return f"{listing.source}: {listing.name}"


def _approval(listings: list[Listing], launch: date | None, studies: list[Study], snapshot: date) -> Outcome:
    for listing in listings:
        # The EMA also authorises new formulations of old drugs, for indications that are as old.
        is_reissue = listing.source != FDA_APPROVAL and launch and listing.day and listing.day > launch + PATENT_LIFE
        if listing.dates_indication and not is_reissue:
            return Outcome("approved", listing.day, "day", _named(listing))
    listed = _named(listings[0])
    estimates = [(day, study.nct_id) for study in studies if (day := _approval_after(study, launch, snapshot))]
    if estimates:
        day, nct_id = min(estimates)
        listed_by = [item.day if item.source == FDA_APPROVAL else item.as_of for item in listings]
        day = max(min([day, *filter(None, listed_by)]), launch or date.min)
        # A dictionary is taken to be no newer than the trials, if it can be: then this trial was not the pivotal one.
        is_listed_by_snapshot = launch and launch <= snapshot and any(item.day is None for item in listings)
        if day <= snapshot or not is_listed_by_snapshot:
            return Outcome("approved", day, "estimated", f"{listed}; dated by the pivotal trial {nct_id}")
    if launch and not REGISTRY_COMPLETE_FROM <= launch <= snapshot:
        return Outcome("approved", launch, "earliest possible", f"{listed}; dated by the drug's first approval")
    return Outcome("approved", None, "", f"{listed}; no pivotal trial is registered")


def _approval_after(study: Study, launch: date | None, snapshot: date) -> date | None:
    """When a study would have led to an approval, if it could be pivotal."""
    status, end = status_and_end(study, snapshot)
    if not (
        status in ("completed", "ongoing")
        # Without the drug's first approval as a floor, a phase 2 trial would often give too early a date.
        and PHASES[study.phase] in (("1/2", "2", "2/3", "3") if launch else ("2/3", "3"))
        and any(sponsor.kind == "industry" for sponsor in study.sponsors[:1])
        and (study.enrollment or 0) >= PIVOTAL_PATIENTS
        and posted_result(study) != NEGATIVE
    ):
        return None
    days = [end and end + REVIEW_TIME, study.start_date and study.start_date + START_TO_APPROVAL]
    day = min(filter(None, [*days, study.results_first_submitted_date]), default=None)
    # A trial that read out long before the drug was on the market did not lead to an approval.
    return None if day and launch and not launch - YEAR <= day <= launch + PATENT_LIFE else day
