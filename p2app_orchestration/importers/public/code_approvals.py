"""Approvals of products that their makers' trials know only by a code, such as a new form or a fixed combination.

The code stays a drug of its own, so nothing changes that was known of it before the approval.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta

from p2app_orchestration.importers.public.drug_search import Drugs
from p2app_orchestration.importers.public.drug_words import is_code, is_reused_code, name_key
from p2app_orchestration.importers.public.programmes import Programmes
from p2app_orchestration.importers.public.regulators.decisions import Decision
from p2app_orchestration.importers.public.regulators.listing import Says
from p2app_orchestration.importers.public.study import Study
from p2app_orchestration.importers.public.substances import substances_named
from p2app_orchestration.importers.public.trials import status_and_end

# From a pivotal trial's end to the approval.
_SHORTEST_WAIT, _LONGEST_WAIT = timedelta(days=180), timedelta(days=4 * 365)


def approvals_of_codes(
    decisions: Iterable[Decision], programmes: Programmes, launches: Mapping[str, date]
) -> list[Decision]:
    """A product's approval goes to the one unexplained code that its holder was developing in that disease: if the
    holder had run no trial of the product under its name, or began phase 4 trials of the code soon afterwards."""
    candidates: list[tuple[Decision, set[str]]] = []
    # Of the approvals before a code's first phase 4 trial, it is the last.
    marketed_as: dict[str, Drugs] = {}
    marketed = []
    for day, item in sorted(((item.day, item) for item in decisions if item.day), key=lambda dated: dated[0]):
        if not _is_new_product(item, day, launches):
            continue
        led: dict[str, list[Study]] = defaultdict(list)
        for (drug, _), studies in programmes.of(item.sponsor, item.diseases).items():
            led[drug] += [study for study in studies if programmes.leads(item.sponsor, study)]
        codes = {drug for drug in led if is_code(drug) and drug not in item.drugs}
        if not all(_began_before(led.get(drug, ()), day) for drug in item.drugs):
            candidates.append((item, {code for code in codes if _has_read_out(led[code], day)}))
        marketed.append((item, {code for code in codes if _is_marketed(led[code], day)}))
        marketed_as |= dict.fromkeys(marketed[-1][1], item.drugs)
    candidates += [(item, {code for code in codes if marketed_as[code] == item.drugs}) for item, codes in marketed]
    # A code that the register knows is a substance of its own, or it would have been joined.
    registered = substances_named(
        {name_key(code) for _, codes in candidates for code in codes if not is_reused_code(name_key(code))}
    )
    return [
        replace(item, drugs=tuple(unknown), medicine=f"{item.medicine}, taken for its holder's code")
        for item, codes in candidates
        if len(unknown := [code for code in codes if name_key(code) not in registered]) == 1
    ]


def _is_new_product(item: Decision, day: date, launches: Mapping[str, date]) -> bool:
    """Not a copy, nor a later indication: the trials for that would use the drug's name."""
    if item.says == Says.APPROVED_ON and len(item.drugs) == 1:
        return day < launches[item.drugs[0]] + _LONGEST_WAIT
    return bool(item.drugs) and item.says in (Says.APPROVED_ON, Says.FIRST_APPROVED_ON)


def _began_before(studies: Iterable[Study], day: date) -> bool:
    return any(study.start_date and study.start_date < day for study in studies)


def _has_read_out(studies: Sequence[Study], day: date) -> bool:
    """Whether a trial that could be pivotal was completed in time for an approval on that day."""
    ends = [status_and_end(study, day) for study in studies if study.phase in ("phase3", "phase2phase3")]
    return any(status == "completed" and end and _SHORTEST_WAIT < day - end < _LONGEST_WAIT for status, end in ends)


def _is_marketed(studies: Sequence[Study], day: date) -> bool:
    """Whether its phase 4 trials began in the years after that day."""
    first = min((study.start_date for study in studies if study.phase == "phase4" and study.start_date), default=None)
    return bool(first and timedelta(0) < first - day < _LONGEST_WAIT)
