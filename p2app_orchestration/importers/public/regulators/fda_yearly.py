"""The FDA's yearly pages of novel drug approvals, saved as tables."""

import re
from collections.abc import Iterator
from typing import Any

from p2app_orchestration.importers.public.layouts import Layout, text_table
from p2app_orchestration.importers.public.regulators.listing import Listing, RegulatorList, Says
from p2app_orchestration.tables.reader.dates import MONTH_FIRST

# The page's links run into the text before them.
_LINKS = re.compile(r"Drug Trials? Snapshots?|Press Release|External Link Disclaimer", re.IGNORECASE)


def _read_row(row: Any) -> Iterator[Listing]:
    brand, use = (_LINKS.sub(" ", cell).strip() for cell in (row.drug_name, row.use))
    yield Listing(Says.APPROVED_ON, row.approval_date, row.active_ingredient, brand, use)


FDA_YEARLY = RegulatorList(
    "FDA",
    "FDA novel drugs",
    Layout(
        text_table("fda_yearly", "active_ingredient approval_date use", "drug_name"),
        ({"active_ingredient", "approval_date", "use"},),
        {"FDA-approved use on approval date": "use", "Date": "approval_date"},
    ),
    _read_row,
    MONTH_FIRST,
)
