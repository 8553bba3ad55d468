"""Which companies the regulators' lists name for each drug."""

from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from p2app_orchestration.importers.public.regulators.decisions import Decision
from p2app_orchestration.importers.public.regulators.listing import Says


class Holders(NamedTuple):
    # Of its first authorisation in Europe. Only the EMA's table keeps this current.
    current: str = ""
    # Whoever any list names for an approval.
    ever: frozenset[str] = frozenset()


def holders_of(decisions: Iterable[Decision], day: date) -> dict[str, Holders]:
    """Of each drug, by that day."""
    named = [item for item in decisions if item.is_approval and item.sponsor and item.day and item.day <= day]
    holders: dict[str, Holders] = {}
    for item in sorted(named, key=lambda item: (item.day, item.medicine)):
        is_own_label = item.says == Says.FIRST_APPROVED_ON and len(item.drugs) == 1
        for drug in item.drugs:
            current, ever = holders.get(drug, Holders())
            holders[drug] = Holders(current or (item.sponsor if is_own_label else ""), ever | {item.sponsor})
    return holders
