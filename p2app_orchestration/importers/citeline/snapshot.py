"""The day on which exports were taken, worked out so that no single cell can move it."""

from datetime import date

import pandas as pd

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.last_day import MOST_STRAYS, last_credible_day

# Among fewer dates, a lone late modification may well be right.
_FEWEST_TO_DOUBT = 20


def derive_snapshot(modified: list[pd.Series], happened: list[pd.Series]) -> date:
    """The last modification. The dates of what happened count if there is none, or if many are later."""
    today = pd.Timestamp(date.today())
    stamps, facts = (pd.concat(map(pd.to_datetime, columns)).dropna() for columns in (modified, happened))
    stamps, facts = stamps[stamps <= today], facts[facts <= today]
    last = stamps.max()
    if len(stamps) and len(stamps) + len(facts) >= _FEWEST_TO_DOUBT:
        last = pd.Timestamp(last_credible_day(pd.concat([stamps, facts[facts <= last]])) or last)
    if len(stamps) and facts[facts > last].nunique() <= MOST_STRAYS:
        return last.date()
    day = last_credible_day(facts)
    if day is None:
        raise InputError("The exports hold no date. Give the day on which they were taken: --snapshot 2019-07-01")
    return max(day, last.date()) if len(stamps) else day
