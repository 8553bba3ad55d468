"""Risk-adjusted net present value, as of the cutoff date.

An approval brings its value in the middle of the year in which it comes. A phase's cost is paid if the pair reaches
it: at once for the phase that it is in, and in the middle of its likely year for a later one.
"""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from p2app_orchestration.analyst.portfolio.holdings import REACH, Holdings
from p2app_orchestration.schema.published_rates import PIPELINE_PHASES
from p2app_orchestration.schema.value_columns import COSTS
from p2app_orchestration.stats.log_odds import times_odds


@dataclass(frozen=True)
class Valuation:
    """Arrays have a row per pair. An amount that is not stated is 0 here, and counted by whoever shows a total."""

    chance: np.ndarray
    value: np.ndarray
    # The share of approvals that come in each year.
    timing: np.ndarray
    # Per phase: the chance of paying, the cost, and the years until it is due.
    reach: np.ndarray
    costs: np.ndarray
    due_years: np.ndarray
    lacks_a_cost: np.ndarray
    discount_rate: float
    delay_years: float = 0.0

    @classmethod
    def of(cls, holdings: Holdings, day: date, discount_rate: float) -> "Valuation":
        pairs, now = holdings.pairs, day.year + day.timetuple().tm_yday / date(day.year, 12, 31).timetuple().tm_yday
        is_ahead = np.arange(len(COSTS)) >= pd.Index(PIPELINE_PHASES).get_indexer(pairs.phase)[:, None]
        years = pairs[["likely_phase2_year", "likely_phase3_year", "likely_filing_year"]].astype(float)
        return cls(
            chance=pairs.prob_approval.to_numpy(),
            value=pairs.value.fillna(0).to_numpy(),
            timing=np.diff(holdings.timing, axis=1, prepend=0),
            reach=np.pad(pairs[REACH].to_numpy(), ((0, 0), (1, 0)), constant_values=1),
            costs=pairs[list(COSTS)].fillna(0).to_numpy() * is_ahead,
            due_years=np.pad((years + 0.5 - now).clip(lower=0).fillna(0).to_numpy(), ((0, 0), (1, 0))),
            lacks_a_cost=(pairs[list(COSTS)].isna().to_numpy() & is_ahead).any(axis=1),
            discount_rate=discount_rate,
        )

    @property
    def discounts(self) -> np.ndarray:
        """Per year of approval."""
        return (1 + self.discount_rate) ** -(np.arange(self.timing.shape[1]) + 0.5 + self.delay_years)

    @property
    def present_costs(self) -> np.ndarray:
        return self.costs * (1 + self.discount_rate) ** -self.due_years

    def per_pair(self) -> pd.DataFrame:
        gain = self.chance * self.value * (self.timing @ self.discounts)
        cost = (self.reach * self.present_costs).sum(axis=1)
        return pd.DataFrame({"expected_present_value": gain, "expected_present_cost": cost, "rnpv": gain - cost})

    def drivers(self) -> pd.DataFrame:
        """How far the total moves if one assumption is `worse` or `better`, the largest swing first."""

        def at_odds(factor: float) -> "Valuation":
            return replace(self, chance=times_odds(self.chance, factor), reach=times_odds(self.reach, factor))

        rate = self.discount_rate
        cases = {
            "Odds of approval ÷ or × 1.5": [at_odds(factor) for factor in (1 / 1.5, 1.5)],
            "Values ∓ 20%": [replace(self, value=self.value * factor) for factor in (0.8, 1.2)],
            "Costs ± 20%": [replace(self, costs=self.costs * factor) for factor in (1.2, 0.8)],
            "Discount rate ± 2 points": [replace(self, discount_rate=max(rate + step, 0)) for step in (0.02, -0.02)],
            "Approvals a year later or sooner": [replace(self, delay_years=years) for years in (1, -1)],
        }
        totals = {name: [case.per_pair().rnpv.sum() for case in both] for name, both in cases.items()}
        moves = pd.DataFrame(totals, index=["worse", "better"]).T - self.per_pair().rnpv.sum()
        swings = (moves.better - moves.worse).abs()
        return moves.loc[swings[swings > 0].sort_values(ascending=False).index].reset_index(names="assumption")
