"""Reads the regulators' lists into decisions on the extract's drugs and diseases."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from functools import cache

import pandas as pd

from p2app_orchestration.importers.public.diseases import diseases_in
from p2app_orchestration.importers.public.diseases.disease import Role
from p2app_orchestration.importers.public.diseases.hierarchy import role_of
from p2app_orchestration.importers.public.diseases.labels import approved_in, is_diagnostic, mentioned_in
from p2app_orchestration.importers.public.diseases.mentions import Phrases
from p2app_orchestration.importers.public.regulators.ema import EMA
from p2app_orchestration.importers.public.regulators.fda_accelerated import FDA_ACCELERATED
from p2app_orchestration.importers.public.regulators.fda_new_drugs import FDA_NEW_DRUGS
from p2app_orchestration.importers.public.regulators.fda_orphan import FDA_ORPHAN
from p2app_orchestration.importers.public.regulators.fda_yearly import FDA_YEARLY
from p2app_orchestration.importers.public.regulators.listing import FEWEST_ROWS, ListFile, RegulatorList, Says
from p2app_orchestration.importers.public.regulators.pmda import PMDA
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.last_day import last_credible_day
from p2app_orchestration.tables.reader.cells import Cells
from p2app_orchestration.tables.reader.dates import date_orders_shown, parse_date
from p2app_orchestration.tables.reader.problems import Problems
from p2app_orchestration.tables.reader.table import check_headers

LISTS = (FDA_NEW_DRUGS, FDA_YEARLY, FDA_ACCELERATED, FDA_ORPHAN, EMA, PMDA)

# Tables that were converted from a PDF have footnote marks, or two dates, in one cell.
_FIRST_DATE = re.compile(r"\d{1,2}/\d{1,2}/\d{4}|[A-Za-z]{3,9}\.?\s*\d{1,2},\s*\d{4}")
# In a list of mostly approved designations, having a designation would tell the future.
_MOST_APPROVED_DESIGNATIONS = 0.5


@dataclass(frozen=True)
class Decision:
    """A listing in the extract's terms. A dictionary's claim of an approval is one too, without a regulator or day."""

    regulator: str
    source: str
    medicine: str
    text: str
    says: Says
    day: date | None
    drugs: tuple[str, ...]
    # In the order of the text.
    diseases: tuple[str, ...]
    # When its text last changed, at the latest.
    as_of: date | None = None
    sponsor: str = ""
    # The diseases under which the list files it. The EMA seldom adds those of later indications.
    filed_under: frozenset[str] = frozenset()
    additions: tuple[date, ...] = ()

    @property
    def is_approval(self) -> bool:
        return self.says not in (Says.REFUSED_ON, Says.DESIGNATED_ON)

    def __str__(self) -> str:
        return f"{self.source}: {self.medicine}"


def read_list(cells: Cells, kind: RegulatorList, date_order: str | None) -> ListFile:
    """A row whose date cannot be read is kept without one, and reported; a file without any date is refused."""
    problems = Problems()
    check_headers(cells, kind.layout.table, problems)
    problems.raise_if_any()
    frame = cells.frame.reindex(columns=kind.layout.table.column_names).astype(object).fillna("")
    columns = [column for column in frame if column.endswith("_date")]
    texts = {text for column in columns for text in frame[column]}
    proven = date_orders_shown(texts)
    order = proven.pop() if len(proven) == 1 else date_order or kind.date_order
    days = {text: _day(text, order) for text in texts}
    if any(texts) and not any(days.values()):
        raise InputError(f"{cells.path}: no date can be read, such as {max(texts)!r}. Write dates as 2015-12-31.")
    for column in columns:
        frame[column] = pd.Series([days[text] for text in frame[column]], frame.index, object)
    listings = [listing for row in frame.itertuples() for listing in kind.read_row(row) if listing.substance]
    designations = [listing for listing in listings if listing.says == Says.DESIGNATED_ON]
    decided = [listing for listing in listings if listing.says != Says.DESIGNATED_ON]
    is_whole = len(decided) < _MOST_APPROVED_DESIGNATIONS * len(designations)
    last = _last_day(listing.day for listing in listings) if len(listings) >= FEWEST_ROWS else None
    as_of = max(filter(None, [last, _last_day(frame.get("last_updated_date", ()))]), default=None)
    return ListFile(cells.path, kind, listings if is_whole else decided, last, as_of)


def _last_day(days: Iterable[date | None]) -> date | None:
    return last_credible_day(pd.Series(list(days), dtype=object))


def _day(text: str, order: str) -> date | None:
    first = _FIRST_DATE.search(text)
    try:
        return parse_date(first[0] if first else text, order)
    except ValueError:
        return None


def decisions_of(
    files: list[ListFile], drugs_of: Callable[[str, str, date | None], tuple[str, ...]], own_diseases: Phrases | None
) -> list[Decision]:
    """`drugs_of` gives the drugs of a substance, a brand and the day of its approval."""
    diseases_of = cache(lambda text: approved_in(text, own_diseases))
    decisions = []
    for file in files:
        for listing in file.listings:
            diseases = diseases_of(listing.indication)
            if not diseases and not is_diagnostic(listing.indication):
                diseases = diseases_of(listing.fallback)
            elif (
                diseases
                and listing.says == Says.APPROVED_ON
                and listing.fallback
                and not any(map(_is_complication, diseases))
            ):
                # An orphan drug's label may name the disease of its designation only as the cause of what it treats.
                meant = mentioned_in(listing.indication).intersection(diseases_of(listing.fallback))
                diseases += tuple(sorted(meant - set(diseases)))
            is_approval = listing.says not in (Says.REFUSED_ON, Says.DESIGNATED_ON)
            decisions.append(
                Decision(
                    file.kind.regulator,
                    file.kind.title,
                    f"{listing.brand} ({listing.substance})" if listing.brand else listing.substance,
                    listing.indication or listing.fallback,
                    listing.says,
                    listing.day,
                    drugs_of(listing.substance, listing.brand, listing.day if is_approval else None),
                    diseases,
                    listing.as_of or file.as_of,
                    listing.sponsor,
                    frozenset(
                        diseases_in(*listing.fallback.split(";")) if listing.says == Says.FIRST_APPROVED_ON else ()
                    ),
                    listing.additions,
                )
            )
    return decisions


def _is_complication(disease: str) -> bool:
    return role_of(disease) == Role.COMPLICATION
