"""Approvals of products that their makers' trials know only by a code.

The code stays a drug of its own, so nothing changes that was known of it before the approval.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta

from p2app_orchestration.importers.public.drug_search import Drugs
from p2app_orchestration.importers.public.drug_words import is_code, is_reused_code, name_key
from p2app_orchestration.importers.public.pivotal_trials import PIVOTAL_PATIENTS
from p2app_orchestration.importers.public.programmes import Programmes
from p2app_orchestration.importers.public.regulators.decisions import Decision
from p2app_orchestration.importers.public.regulators.fda_orphan import FDA_ORPHAN
from p2app_orchestration.importers.public.regulators.listing import Says
from p2app_orchestration.importers.public.study import PHASES, Study
from p2app_orchestration.importers.public.substances import Register
from p2app_orchestration.importers.public.trials import status_and_end

# From a pivotal trial's start to the approval, and from its end.
_SHORTEST_TRIAL_AND_REVIEW, _LONGEST_WAIT = timedelta(days=2 * 365), timedelta(days=4 * 365)


def approvals_of_codes(
    decisions: Iterable[Decision], programmes: Programmes, register: Register, launches: Mapping[str, date]
) -> list[Decision]:
    """A product's approval goes to the one unexplained code that its holder was developing in that disease: if the
    holder had run no trial of the product under its name, or began phase 4 trials of the code soon afterwards."""
    developed: list[tuple[Decision, list[str]]] = []
    marketed: list[tuple[Decision, list[str]]] = []
    # Of the approvals before a code's first phase 4 trial, it is the last.
    marketed_as: dict[str, Drugs] = {}
    for day, item in sorted(((item.day, item) for item in decisions if item.day), key=lambda dated: dated[0]):
        if not _is_new_product(item, day, launches):
            continue
        led: dict[str, list[Study]] = defaultdict(list)
        tried_by_name = set()
        for (drug, _), studies in programmes.of(item.sponsor, item.diseases).items():
            tried_by_name |= {drug} if _began_before(studies, day) else set()
            led[drug] += [study for study in studies if programmes.leads(item.sponsor, study)]
        codes = [drug for drug in led if is_code(drug) and drug not in item.drugs and _is_unexplained(drug, register)]
        if not tried_by_name.issuperset(item.drugs):
            pivotal = {
                code: ids
                for code in codes
                if (ids := _could_be_pivotal(led[code], day, item.source == FDA_ORPHAN.title))
            }
            # Codes that share all their trials are given together.
            developed.append((item, list(pivotal) if len(set(pivotal.values())) == 1 else []))
        sold = [code for code in codes if _is_marketed(led[code], day)]
        marketed.append((item, sold if len(sold) == 1 else []))
        marketed_as |= dict.fromkeys(sold, item.drugs)
    marketed = [(item, [code for code in sold if marketed_as[code] == item.drugs]) for item, sold in marketed]
    return [
        replace(item, drugs=(code,), medicine=f"{item.medicine}, taken for its holder's code")
        for item, codes in developed + marketed
        for code in codes
    ]


def _is_new_product(item: Decision, day: date, launches: Mapping[str, date]) -> bool:
    """Not a copy, nor a later indication: the trials for that would use the drug's name."""
    if item.says == Says.APPROVED_ON and len(item.drugs) == 1:
        return day < launches[item.drugs[0]] + _LONGEST_WAIT
    return bool(item.drugs) and item.says in (Says.APPROVED_ON, Says.FIRST_APPROVED_ON)


def _is_unexplained(code: str, register: Register) -> bool:
    """A code that the register has as a substance of its own would have been joined if it had a name."""
    return is_reused_code(name_key(code)) or not register.substances_named([name_key(code)])


def _began_before(studies: Iterable[Study], day: date) -> bool:
    return any(study.start_date and study.start_date < day for study in studies)


def _could_be_pivotal(studies: Sequence[Study], day: date, is_orphan: bool) -> frozenset[str]:
    """The trials that could have led to an approval on that day. One that goes on is in its extension."""
    found = set()
    for study in studies:
        status, end = status_and_end(study, day)
        phase = PHASES[study.phase]
        is_large = phase in ("2/3", "3") or (phase == "2" and is_orphan and (study.enrollment or 0) >= PIVOTAL_PATIENTS)
        has_read_out = status == "completed" and is_large and end and day < end + _LONGEST_WAIT
        goes_on = (
            status == "ongoing" and phase not in ("1", "4") and _began_before([study], day - _SHORTEST_TRIAL_AND_REVIEW)
        )
        if has_read_out or goes_on:
            found.add(study.nct_id)
    return frozenset(found)


def _is_marketed(studies: Sequence[Study], day: date) -> bool:
    """Whether its phase 4 trials began in the years after that day."""
    first = min((study.start_date for study in studies if study.phase == "phase4" and study.start_date), default=None)
    return bool(first and timedelta(0) < first - day < _LONGEST_WAIT)
