"""Where a run of dates really ends, whatever a few stray cells say."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

# The pace of events is that of this many days before the stop.
_PACE_DAYS = 3 * 365
# So many cells may be mistyped, and it takes so many earlier days to tell.
MOST_STRAYS, _FEWEST_DAYS, _DAYS_COMPARED = 3, 5, 50
_SHORTEST_LEAP_DAYS = 14


@dataclass(frozen=True)
class Stop:
    day: date
    # How many events came after that day, and how many would have at the earlier pace.
    later_count: int
    expected_count: float
    days_left: int


def find_stop(dates: pd.Series, end: date, share: float) -> Stop | None:
    """The likeliest day after which, up to `end`, events came at no more than `share` of their earlier pace."""
    days = _day_numbers(dates, end)
    distinct = np.unique(days)
    if len(distinct) < _FEWEST_DAYS:
        return None
    up_to = np.searchsorted(days, distinct, side="right")
    days_left = np.datetime64(end).astype(int) - distinct
    expected = (up_to - np.searchsorted(days, distinct - _PACE_DAYS, side="right")) / _PACE_DAYS * days_left
    later = len(days) - up_to
    # Dates that are known only to the year leave a gap before any end.
    fits = (later <= share * expected) & (days_left > 1.5 * np.median(np.diff(distinct)))
    if not fits.any():
        return None
    # The log of Poisson's likelihood ratio.
    evidence = expected - later + later * np.log(later.clip(1) / expected.clip(1e-9))
    best = np.where(fits, evidence, -np.inf).argmax()
    return Stop(_as_date(distinct[best]), int(later[best]), float(expected[best]), int(days_left[best]))


def last_credible_day(dates: pd.Series) -> date | None:
    """The latest date up to today, passing over a few that lie far beyond all the others."""
    days = _day_numbers(dates, date.today())
    distinct, counts = np.unique(days, return_counts=True)
    last = len(distinct) - 1
    for at in range(last, max(last - MOST_STRAYS, _FEWEST_DAYS - 1), -1):
        usual = np.quantile(np.diff(distinct[max(0, at - _DAYS_COMPARED) : at]), 0.9)
        if counts[at:].sum() <= MOST_STRAYS and distinct[at] - distinct[at - 1] > max(_SHORTEST_LEAP_DAYS, 4 * usual):
            last = at - 1
    return _as_date(distinct[last]) if len(distinct) else None


def _day_numbers(dates: pd.Series, end: date) -> np.ndarray:
    days = pd.to_datetime(dates.dropna()).to_numpy().astype("datetime64[D]")
    return np.sort(days[days <= np.datetime64(end)].astype(int))


def _as_date(number: int) -> date:
    return np.datetime64(int(number), "D").item()
