"""The interface of a list of regulatory decisions. A new list is one module with a `RegulatorList`."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from enum import Enum, auto
from typing import Any

from p2app_orchestration.importers.public.layouts import Layout


class Says(Enum):
    """What a row says about its day."""

    APPROVED_ON = auto()
    # A later age group, dose or copy: the indication itself may be older.
    APPROVED_BY = auto()
    # Today's indications, under the day of the first.
    FIRST_APPROVED_ON = auto()
    REFUSED_ON = auto()
    DESIGNATED_ON = auto()


@dataclass(frozen=True)
class Listing:
    """One decision on one medicine, in the list's own words."""

    says: Says
    day: date | None
    substance: str
    brand: str
    indication: str
    # Read if no disease is found in `indication`.
    fallback: str = ""
    sponsor: str = ""


@dataclass(frozen=True)
class RegulatorList:
    regulator: str
    title: str
    layout: Layout
    # The listings of one row, whose cells are text, or a date or None in columns named *_date.
    read_row: Callable[[Any], Iterator[Listing]]
    # How the publisher writes 03/04/2015.
    date_order: str
    # Whether it has all of the regulator's new drugs, and not only those of one programme.
    is_general: bool = True


def is_for_children(indication: str) -> bool:
    """Such an approval often only extends an older one."""
    return bool(re.search("pa?ediatric|children|juvenile", indication, re.I)) and "adult" not in indication.casefold()
