"""A fitted model of when an event comes to an open pair, if it ever does. It only predicts, and imports little."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from p2app_orchestration.forecast.priors import (
    COEFFICIENTS,
    PERIOD_ENDS,
    SET_YEARS,
    STRATA,
    TERM_MEANS,
    period_basis,
    published_offsets,
    strata_of,
)
from p2app_orchestration.schema.cutoff import DAYS_PER_YEAR
from p2app_orchestration.schema.published_rates import PIPELINE_PHASES

LEVELS = ["All pairs", *PIPELINE_PHASES]


@dataclass(frozen=True)
class OddsModel:
    """`coefficients` has a row per level and term: its coefficient in each set, its average in each phase, its cap."""

    coefficients: pd.DataFrame
    to_approval: bool

    @property
    def terms(self) -> list[str]:
        return list(self.coefficients.index[len(LEVELS) :])

    @property
    def sets(self) -> np.ndarray:
        """Per stratum, set and term."""
        return self.coefficients[COEFFICIENTS].to_numpy().T.reshape(len(STRATA), len(SET_YEARS), -1)

    def at_its_prior(self) -> "OddsModel":
        means = self.coefficients.index.map(lambda term: TERM_MEANS.get(term, 0.0))
        # The published rate of phase 3 is of programmes whose earlier trials went well.
        late_means = means.where(~self.coefficients.index.isin(["early_positive_share", "middle_positive_share"]), 0.0)
        sets = {name: late_means if name.startswith("late") else means for name in COEFFICIENTS}
        return OddsModel(self.coefficients.assign(**sets), self.to_approval)

    def stated(self, states: pd.DataFrame) -> np.ndarray:
        """The terms. One that is not stated takes its average in the pair's phase, or 0 if no pair states it."""
        values = self._capped(states)
        return np.where(np.isnan(values), np.nan_to_num(self._averages(states)), values)

    def design(self, states: pd.DataFrame) -> np.ndarray:
        """The levels, and each term less its average in the pair's phase."""
        gaps = self._capped(states) - self._averages(states)
        gaps[np.isnan(gaps)] = 0
        is_in_phase = states.phase_number.to_numpy()[:, None] == np.arange(1, len(PIPELINE_PHASES) + 1)
        return np.hstack([np.ones((len(states), 1), dtype=np.float32), is_in_phase, gaps])

    def _capped(self, states: pd.DataFrame) -> np.ndarray:
        caps = self.coefficients.cap[self.terms].to_numpy(dtype=np.float32)
        return np.minimum(states[self.terms].to_numpy(dtype=np.float32, na_value=np.nan), caps)

    def _averages(self, states: pd.DataFrame) -> np.ndarray:
        averages = self.coefficients.loc[self.terms, list(PIPELINE_PHASES)].to_numpy(dtype=np.float32)
        return averages.T[states.phase_number.to_numpy() - 1]

    def log_increments(self, states: pd.DataFrame, design: np.ndarray) -> np.ndarray:
        """Per period and pair: the logarithm of what the period adds to the odds."""
        return published_offsets(states, to_approval=self.to_approval) + period_basis() @ predictors(
            self.sets, design, strata_of(states)
        )

    def yearly_odds(self, states: pd.DataFrame) -> np.ndarray:
        return by_year(np.exp(self.log_increments(states, self.design(states))))


def years_until(event_dates: pd.Series, past: pd.DataFrame) -> np.ndarray:
    """From each past case to its event; infinite without one. Leap days push no event past the cutoff."""
    waits = (event_dates - past.as_of_date).dt.days.to_numpy(dtype=float) / DAYS_PER_YEAR
    return np.where(np.isnan(waits), np.inf, np.minimum(waits, past.years_back))


def predictors(sets: np.ndarray, design: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Per set and pair: the linear predictor in the pair's stratum."""
    return np.choose(strata, sets @ design.T)


def by_year(increments: np.ndarray) -> np.ndarray:
    """Per year ahead and pair: the odds of the event by then. Within a period they grow evenly."""
    lengths = np.diff(PERIOD_ENDS, prepend=0)
    years = np.arange(1, PERIOD_ENDS[-1] + 1)[:, None]
    return np.clip((years - (PERIOD_ENDS - lengths)) / lengths, 0, 1) @ increments
