"""Japan's approvals, from the PMDA's list. Later indications have rows and dates of their own."""

import re
from collections.abc import Iterator
from typing import Any

from p2app_orchestration.importers.public.layouts import Layout, text_table
from p2app_orchestration.importers.public.regulators.listing import Listing, RegulatorList, Says
from p2app_orchestration.tables.reader.dates import MONTH_FIRST

# "A drug with a new dosage indicated for ...": the opening says what is new, and the rest names the diseases.
_OPENING = re.compile(r"^.{0,200}?\b(?:indicated|for)\b")
_NEW_USE = re.compile(r"ingredient|new (?:\w+ ){0,2}indication|combination", re.IGNORECASE)
_OLD_USE = re.compile(r"dosage|dose|route|follow-on|biosimilar|revised|formulation", re.IGNORECASE)
_OLDER_USES = re.compile(r"\bto (?:the )?(?:current|existing|previous) indications?[^.]*")
_APPLICANT = re.compile(r"\(([^()]+)\)")


def _read_row(row: Any) -> Iterator[Listing]:
    text = _OLDER_USES.sub("", " ".join(row.indications.split()))
    opening = match[0] if (match := _OPENING.match(text)) else ""
    is_old = _OLD_USE.search(opening) and not _NEW_USE.search(opening)
    says = Says.APPROVED_BY if is_old else Says.APPROVED_ON
    brand = next(iter(re.findall(r"[A-Z][a-z]{3,}", row.brand)), "")
    applicant = next(reversed(_APPLICANT.findall(" ".join(row.brand.split()))), "")
    yield Listing(says, row.approval_date, " ".join(row.active_ingredient.split()), brand, text, sponsor=applicant)


PMDA = RegulatorList(
    "PMDA",
    "PMDA approvals",
    Layout(
        text_table("pmda", "active_ingredient approval_date indications brand"),
        ({"active_ingredient", "approval_date", "indications", "brand"},),
        {
            "Brand Name (Applicant Company)": "brand",
            "Active Ingredient (underlined: new active ingredient)": "active_ingredient",
            "Notes": "indications",
        },
    ),
    _read_row,
    MONTH_FIRST,
)
