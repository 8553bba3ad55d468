"""Uses of old drugs that no list has, but that a newer drug's label shows: "in combination with ..."."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import date

from p2app_orchestration.importers.public.regulators.decisions import Decision
from p2app_orchestration.importers.public.regulators.listing import Says

_PARTNERS = re.compile(
    r"in combination with ((?:(?!\b(?:for|is|are|in|as|after|who|following|to|when)\b)[^.;:])+)", re.IGNORECASE
)
# The lists date the uses of newer drugs themselves.
_LAUNCHED_BEFORE = date(1995, 1, 1)


def partner_claims(
    decisions: Iterable[Decision], drugs_in: Callable[[str], Iterable[str]], launches: Mapping[str, date], until: date
) -> list[Decision]:
    """Like a dictionary's claims, they have no day. A label of after `until` would show a use still to come."""
    return [
        replace(
            item,
            regulator="",
            says=Says.APPROVED_BY,
            day=None,
            as_of=item.day,
            drugs=(drug,),
            medicine=f"with {item.medicine}",
        )
        for item in decisions
        if item.says == Says.APPROVED_ON and item.day and item.day <= until and len(item.diseases) == 1
        for partners in _PARTNERS.findall(item.text)
        for drug in drugs_in(partners)
        if launches.get(drug, date.max) < _LAUNCHED_BEFORE
    ]
