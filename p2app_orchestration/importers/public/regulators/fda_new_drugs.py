"""The FDA's compilation of new drugs since 1985, each with its use on the day of its first approval.

Its receipt dates and its breakthrough and fast-track flags are not read: only approved drugs have them.
"""

from collections.abc import Iterator
from typing import Any

from p2app_orchestration.importers.public.layouts import Layout, text_table
from p2app_orchestration.importers.public.regulators.listing import Listing, RegulatorList, Says
from p2app_orchestration.tables.reader.dates import MONTH_FIRST


def _read_row(row: Any) -> Iterator[Listing]:
    use = row.use or row.short_use
    yield Listing(Says.APPROVED_ON, row.fda_approval_date, row.substance, row.brand, use, sponsor=row.applicant)


FDA_NEW_DRUGS = RegulatorList(
    "FDA",
    "FDA new drugs",
    Layout(
        text_table("fda_new_drugs", "substance fda_approval_date", "brand use short_use applicant"),
        ({"substance", "fda_approval_date", "use"}, {"substance", "fda_approval_date", "short_use"}),
        {
            "Active Ingredient/Moiety": "substance",
            "Proprietary Name": "brand",
            "Approved Use(s)": "use",
            "Abbreviated Indication(s)": "short_use",
        },
    ),
    _read_row,
    MONTH_FIRST,
)
