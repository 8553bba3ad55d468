"""The FDA's orphan designations, with the day and the label of those that were approved."""

from collections.abc import Iterator
from typing import Any

from p2app_orchestration.importers.public.layouts import Layout, text_table
from p2app_orchestration.importers.public.regulators.listing import Listing, RegulatorList, Says, is_for_children
from p2app_orchestration.tables.reader.dates import MONTH_FIRST


def _read_row(row: Any) -> Iterator[Listing]:
    name, designation, sponsor = row.generic_name, row.orphan_designation, row.sponsor_company
    if row.designated_date:
        yield Listing(Says.DESIGNATED_ON, row.designated_date, name, "", designation, sponsor=sponsor)
    if row.marketing_approval_date:
        label = row.approved_labeled_indication or designation
        says = Says.APPROVED_BY if is_for_children(label) else Says.APPROVED_ON
        yield Listing(says, row.marketing_approval_date, name, row.trade_name, label, designation, sponsor)


FDA_ORPHAN = RegulatorList(
    "FDA",
    "FDA orphan list",
    Layout(
        text_table(
            "fda",
            "generic_name orphan_designation marketing_approval_date",
            "trade_name approved_labeled_indication designated_date sponsor_company",
        ),
        ({"generic_name", "orphan_designation"},),
        {"Date Designated": "designated_date"},
    ),
    _read_row,
    MONTH_FIRST,
    is_general=False,
)
