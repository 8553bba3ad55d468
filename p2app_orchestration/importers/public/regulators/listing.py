"""The interface of a list of regulatory decisions. A new list is one module with a `RegulatorList`."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date
from enum import Enum, auto
from pathlib import Path
from typing import Any

from p2app_orchestration.importers.public.layouts import Layout

# A shorter list is an excerpt, whose last decision says nothing about when it was made.
FEWEST_ROWS = 20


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
    # The later days on which it may have gained an indication, where the list has them.
    additions: tuple[date, ...] = ()
    # When it had all these indications, if that is known better than by the list's age.
    as_of: date | None = None


@dataclass(frozen=True)
class Source:
    regulator: str
    title: str
    # Whether it has all of the regulator's new drugs, and not only those of one programme.
    is_general: bool = field(default=True, kw_only=True)


@dataclass(frozen=True)
class RegulatorList(Source):
    """A source that is a table."""

    layout: Layout
    # The listings of one row, whose cells are text, or a date or None in columns named *_date.
    read_row: Callable[[Any], Iterator[Listing]]
    # How the publisher writes 03/04/2015.
    date_order: str


@dataclass(frozen=True)
class ListFile:
    path: Path
    kind: Source
    listings: list[Listing]
    # Unknown in an excerpt.
    last_decision: date | None
    # The day of its latest decision or revision.
    as_of: date | None


def is_for_children(indication: str) -> bool:
    """Such an approval often only extends an older one."""
    return bool(re.search("pa?ediatric|children|juvenile", indication, re.I)) and "adult" not in indication.casefold()
