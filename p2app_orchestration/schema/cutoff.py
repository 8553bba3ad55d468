"""A cutoff: the year at whose end predictions are made."""

from dataclasses import dataclass
from datetime import date

DAYS_PER_YEAR = 365.25
# Years after the cutoff for which the forecast gives the probability of approval.
FORECAST_HORIZONS = (3, 5)

# A trial with no recorded end counts as under way for this long.
LONGEST_TRIAL_YEARS = 8

# By default the live forecast comes with a backtest from this many years before.
BACKTEST_YEARS_BACK = 4


@dataclass(frozen=True)
class Cutoff:
    year: int
    snapshot: date
    is_presplit: bool = False
    # If the extract infers failures from silence: after how many years without a trial under way.
    quiet_years: float | None = None

    @property
    def date(self) -> date:
        return min(date(self.year, 12, 31), self.snapshot)

    @property
    def is_live(self) -> bool:
        return self.date == self.snapshot

    def moved_back(self, years: int) -> "Cutoff":
        """A rehearsal: an earlier cutoff that has this one's date as its snapshot."""
        return Cutoff(self.year - years, snapshot=self.date)
