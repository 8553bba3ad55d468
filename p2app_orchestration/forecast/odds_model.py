"""A fitted model of when an event comes to an open pair, if it ever does. It only predicts, and imports little."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from p2app_orchestration.forecast.priors import PERIOD_ENDS, SET_YEARS, TERM_MEANS, period_basis, published_offsets
from p2app_orchestration.schema.published_rates import PIPELINE_PHASES

LEVELS = ["All pairs", *PIPELINE_PHASES]


@dataclass(frozen=True)
class OddsModel:
    """`coefficients` has a row per level and term: its coefficient in each set, and its average in each phase."""

    coefficients: pd.DataFrame
    to_approval: bool

    @property
    def terms(self) -> list[str]:
        return list(self.coefficients.index[len(LEVELS) :])

    @property
    def sets(self) -> np.ndarray:
        return self.coefficients[list(SET_YEARS)].to_numpy().T

    def at_its_prior(self) -> "OddsModel":
        means = self.coefficients.index.map(lambda term: TERM_MEANS.get(term, 0.0))
        return OddsModel(self.coefficients.assign(**dict.fromkeys(SET_YEARS, means)), self.to_approval)

    def design(self, states: pd.DataFrame) -> np.ndarray:
        """The levels, and each term less its average in the pair's phase. A term that is not stated is average."""
        phase = states.phase_number.to_numpy() - 1
        averages = self.coefficients.loc[self.terms, list(PIPELINE_PHASES)].to_numpy().T
        design = np.zeros((len(states), len(self.coefficients)), order="F")
        design[:, 0] = design[np.arange(len(states)), 1 + phase] = 1
        for position, term in enumerate(self.terms):
            gaps = states[term].to_numpy(dtype=float, na_value=np.nan) - averages[phase, position]
            design[:, len(LEVELS) + position] = np.nan_to_num(gaps, copy=False)
        return design

    def log_increments(self, states: pd.DataFrame, design: np.ndarray) -> np.ndarray:
        """Per period and pair: the logarithm of what the period adds to the odds."""
        return published_offsets(states, to_approval=self.to_approval) + period_basis() @ self.sets @ design.T

    def yearly_odds(self, states: pd.DataFrame) -> np.ndarray:
        return by_year(np.exp(self.log_increments(states, self.design(states))))


def by_year(increments: np.ndarray) -> np.ndarray:
    """Per year ahead and pair: the odds of the event by then. Within a period they grow evenly."""
    lengths = np.diff(PERIOD_ENDS, prepend=0)
    years = np.arange(1, PERIOD_ENDS[-1] + 1)[:, None]
    return np.clip((years - (PERIOD_ENDS - lengths)) / lengths, 0, 1) @ increments
