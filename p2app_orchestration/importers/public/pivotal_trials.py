"""When a trial would have led to an approval: the estimate for an indication that no list dates."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from enum import IntEnum
from typing import NamedTuple

import pandas as pd

from p2app_orchestration.importers.public.results import NEGATIVE, posted_result
from p2app_orchestration.importers.public.study import PHASES, Study
from p2app_orchestration.importers.public.trials import start_of, status_and_end
from p2app_orchestration.tables.last_day import last_credible_day

# From a pivotal trial's end to the approval. Cancer drugs are filed and reviewed faster.
END_TO_APPROVAL = timedelta(days=480)
END_TO_APPROVAL_IN_CANCER = timedelta(days=274)
# From its start: many cancer trials read out at an interim analysis, years before they end.
START_TO_APPROVAL = timedelta(days=1278)
# A short trial is filed together with longer ones.
_LEAST_START_TO_APPROVAL = timedelta(days=1000)
_YEAR = timedelta(days=365)
_RESULTS_REQUIRED_FROM = date(2008, 1, 1)
_LEAST_DELAY, _LONGEST_DELAY = timedelta(days=420), timedelta(days=1200)
_FOLLOW_UP = re.compile(r"\b(?:japan|china|chinese|korea)", re.IGNORECASE)
_LATER_MARKETS = frozenset({"Japan", "China", "Korea, Republic of", "South Korea", "Taiwan"})
# Smaller trials seldom carry an approval, even an accelerated one.
PIVOTAL_PATIENTS = 100


class Strength(IntEnum):
    """How likely a trial is to have been the pivotal one."""

    # A company's phase 3 trial that has read out, and not badly.
    FIRM = 0
    # A company's trial that is of phase 2, or still running.
    LIKELY = 1
    # Any other phase 3 trial that was completed.
    POSSIBLE = 2


class Estimate(NamedTuple):
    strength: Strength
    day: date
    trial_id: str


def estimates_of(studies: Sequence[Study], trials_until: date, is_cancer: bool) -> list[Estimate]:
    """One for each study that could be pivotal: the strongest first, and of those the earliest."""
    candidates = (study for study in studies if not (_is_follow_up(study) or _only_chose_the_dose(study, studies)))
    return sorted(filter(None, (_estimate(study, trials_until, is_cancer) for study in candidates)))


def _is_follow_up(study: Study) -> bool:
    """A trial that brings a use to an Asian market comes after the pivotal ones."""
    return bool(
        _FOLLOW_UP.search(study.brief_title) or (study.countries and _LATER_MARKETS.issuperset(study.countries))
    )


def _only_chose_the_dose(study: Study, studies: Sequence[Study]) -> bool:
    """A phase 2/3 trial, if its sponsor went on to a phase 3 trial before it could have led to an approval."""
    end = study.primary_completion_date or study.completion_date
    return PHASES[study.phase] == "2/3" and any(
        PHASES[other.phase] == "3"
        and other.sponsors[:1] == study.sponsors[:1]
        and end
        and other.start_date
        and end < other.start_date < end + END_TO_APPROVAL
        for other in studies
    )


def _estimate(study: Study, trials_until: date, is_cancer: bool) -> Estimate | None:
    status, end = status_and_end(study, trials_until)
    phase = PHASES[study.phase]
    if status not in ("completed", "ongoing") or phase in ("1", "4") or (study.enrollment or 0) < PIVOTAL_PATIENTS:
        return None
    has_read_out = phase in ("2/3", "3") and end is not None
    if is_company_led(study) and posted_result(study) != NEGATIVE:
        strength = Strength.FIRM if has_read_out else Strength.LIKELY
    elif has_read_out:
        strength = Strength.POSSIBLE
    else:
        return None
    by_end = end and end + (END_TO_APPROVAL_IN_CANCER if is_cancer else END_TO_APPROVAL)
    by_start = study.start_date and study.start_date + START_TO_APPROVAL
    if by_end and study.start_date and not is_cancer:
        by_end = max(by_end, study.start_date + _LEAST_START_TO_APPROVAL)
    days = (
        [by_end, by_start, study.results_first_submitted_date]
        if is_cancer
        else [_held_back_until(study, end) or by_end or by_start]
    )
    day = min(filter(None, days), default=None)
    return Estimate(strength, day, study.nct_id) if day else None


def _held_back_until(study: Study, end: date | None) -> date | None:
    """US law wants results within a year of a trial's end, or else within a month of the use's approval."""
    submitted = study.results_first_submitted_date
    if end and submitted and end >= _RESULTS_REQUIRED_FROM and _LEAST_DELAY < submitted - end < _LONGEST_DELAY:
        return submitted - timedelta(days=30)
    return None


def first_phase_4(studies: Iterable[Study], launch: date = date.min) -> date:
    """When the first began, if ever. One from before the launch has the wrong phase."""
    starts = (study.start_date for study in studies if PHASES[study.phase] == "4")
    return min((start for start in starts if start and start >= launch), default=date.max)


def is_first_to_try(estimate: Estimate, studies: Sequence[Study]) -> bool:
    """Unless another sponsor's late trial came before the pivotal one, or a phase 4 trial well before the approval."""
    pivotal = next(study for study in studies if study.nct_id == estimate.trial_id)
    for study in studies:
        start = study.start_date or date.max
        if PHASES[study.phase] == "4" and start < estimate.day - _YEAR:
            return False
        is_pilot = PHASES[study.phase] in ("1", "1/2", "2")
        if study.sponsors[:1] != pivotal.sponsors[:1] and not is_pilot and start < (pivotal.start_date or estimate.day):
            return False
    return True


def may_yet_be_pivotal(study: Study, day: date) -> bool:
    """Whether a company's trial is under way, or so lately ended that no regulator has decided on it."""
    status, end = status_and_end(study, day)
    is_pending = end + END_TO_APPROVAL + _YEAR > day if end else status == "ongoing"
    return is_pending and PHASES[study.phase] != "4" and is_company_led(study)


def is_company_led(study: Study) -> bool:
    return any(sponsor.kind == "industry" for sponsor in study.sponsors[:1])


def last_day_of_records(studies: Iterable[Study], snapshot: date) -> date:
    """When the trials were downloaded, which is later than a snapshot that looks back."""
    days = [study.last_update_posted_date or start_of(study, date.today()) for study in studies]
    return max(snapshot, last_credible_day(pd.Series(days, dtype=object)) or snapshot)
