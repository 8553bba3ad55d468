"""What "approved" means in an extract, and how far its lists reach."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from p2app_orchestration.importers.public.regulators.decisions import LISTS
from p2app_orchestration.importers.public.regulators.listing import ListFile

_LONGEST_GAP = timedelta(days=365)


class Coverage(NamedTuple):
    meaning: str
    # The last day that any list of all new drugs covers.
    until: date | None
    doubts: list[str]


def coverage_of(files: Sequence[ListFile], snapshot: date, has_own_outcomes: bool) -> Coverage:
    given = {file.kind.regulator for file in files}
    regulators = list(dict.fromkeys(kind.regulator for kind in LISTS if kind.regulator in given))
    sources = [f"the {name}" for name in regulators] + ["the user's own table"] * has_own_outcomes
    meaning = (
        f"approved means listed by {', '.join(sources[:-1])}{' or ' * (len(sources) > 1)}{sources[-1]}"
        if sources
        else ""
    )
    general = [file for file in files if file.kind.is_general]
    ends: dict[str, date] = {}
    for file in general or ([] if has_own_outcomes else files):
        if file.last_decision:
            ends[file.kind.regulator] = max(file.last_decision, ends.get(file.kind.regulator, date.min))
    until = max(ends.values(), default=None)
    doubts = [
        f"The {regulator}'s lists end on {end}, so its later approvals are missing. Import a newer list."
        for regulator, end in ends.items()
        if until and end + _LONGEST_GAP < min(until, snapshot)
    ]
    if files and not general and not has_own_outcomes:
        doubts.append(
            "Only orphan or accelerated approvals were imported, so other approved drugs count as active or failed. "
            "Add the FDA's list of new drugs or the EMA's table."
        )
    return Coverage(meaning, until, doubts)
