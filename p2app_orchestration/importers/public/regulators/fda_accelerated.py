"""The FDA's accelerated approvals, later indications included. One that was withdrawn later was still an approval."""

from collections.abc import Iterator
from typing import Any

from p2app_orchestration.importers.public.layouts import Layout, text_table
from p2app_orchestration.importers.public.regulators.listing import Listing, RegulatorList, Says, is_for_children
from p2app_orchestration.tables.reader.dates import MONTH_FIRST


def _read_row(row: Any) -> Iterator[Listing]:
    # The table comes from a PDF, whose line breaks mean nothing.
    substance, use = (" ".join(cell.split()) for cell in (row.established_name, row.accelerated_approval_indication))
    is_extension = is_for_children(use) or "DOSING REGIMEN" in use.upper()
    says = Says.APPROVED_BY if is_extension else Says.APPROVED_ON
    yield Listing(says, row.accelerated_approval_date, substance, row.proprietary_name, use)


_COLUMNS = "established_name accelerated_approval_date accelerated_approval_indication"

FDA_ACCELERATED = RegulatorList(
    "FDA",
    "FDA accelerated approvals",
    Layout(text_table("fda_accelerated", _COLUMNS, "proprietary_name"), (set(_COLUMNS.split()),)),
    _read_row,
    MONTH_FIRST,
    is_general=False,
)
