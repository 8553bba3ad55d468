"""The EMA's table of medicines, in its layouts of before and after December 2023."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from p2app_orchestration.importers.public.layouts import Layout, text_table
from p2app_orchestration.importers.public.regulators.listing import Listing, RegulatorList, Says
from p2app_orchestration.tables.reader.dates import DAY_FIRST

# A medicine with one of these was on the market, if only for a time.
_ONCE_AUTHORISED = ("authorised", "authorized", "expired", "lapsed", "revoked", "suspended")
# The Commission has this long to decide on the agency's opinion.
_OPINION_TO_DECISION = timedelta(days=67)


def _read_row(row: Any) -> Iterator[Listing]:
    """The status decides: an authorised medicine may carry the date of an earlier refusal, or lack its own."""
    if row.category.casefold().startswith("vet"):
        return
    status, day = row.status.casefold(), row.marketing_authorisation_date
    if status in _ONCE_AUTHORISED or (day and status in ("", "withdrawn")):
        is_copy = "yes" in (row.generic.casefold(), row.biosimilar.casefold())
        says = Says.APPROVED_BY if is_copy else Says.FIRST_APPROVED_ON
        # The decision's date is that of the latest decision, so it is only a bound.
        bounds = (row.opinion_date and row.opinion_date + _OPINION_TO_DECISION, row.decision_date)
        day = day or min(filter(None, bounds), default=None)
    elif status == "refused" or (row.refusal_date and not status):
        says, day = Says.REFUSED_ON, row.refusal_date or row.decision_date
    else:
        return
    substance = row.common_name or row.active_substance
    label, topics = row.therapeutic_indication, row.therapeutic_area
    yield Listing(says, day, substance, row.name_of_medicine, label, topics, row.holder)


EMA = RegulatorList(
    "EMA",
    "EMA medicines",
    Layout(
        text_table(
            "ema",
            "active_substance therapeutic_indication marketing_authorisation_date",
            "category name_of_medicine common_name status therapeutic_area generic biosimilar refusal_date "
            "opinion_date decision_date last_updated_date holder",
        ),
        ({"active_substance", "marketing_authorisation_date"}, {"active_substance", "name_of_medicine"}),
        {
            "Medicine name": "name_of_medicine",
            "Medicine status": "status",
            "Authorisation status": "status",
            "International non-proprietary name (INN) / common name": "common_name",
            "Therapeutic area (MeSH)": "therapeutic_area",
            "Condition / indication": "therapeutic_indication",
            "Date of refusal of marketing authorisation": "refusal_date",
            "Refusal of marketing authorisation date": "refusal_date",
            "Opinion adopted date": "opinion_date",
            "Date of opinion": "opinion_date",
            "European Commission decision date": "decision_date",
            "Generic or hybrid": "generic",
            "Marketing authorisation developer / applicant / holder": "holder",
            "Marketing authorisation holder/company name": "holder",
            "Revision date": "last_updated_date",
        },
    ),
    _read_row,
    DAY_FIRST,
)
