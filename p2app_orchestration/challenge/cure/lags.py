"""How long each course takes from the prediction date, estimated from the extract."""

from typing import Protocol

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

from p2app_orchestration.challenge.cure.gates import HAS_PHASE3, IS_APPROVED
from p2app_orchestration.schema.cutoff import DAYS_PER_YEAR, Cutoff
from p2app_orchestration.stats.regression.piecewise_hazard import PiecewiseHazard

# Prior spread of a standardized term's effect on a log hazard.
HAZARD_SD = 0.045
# No course is ever quite ruled out by its timing.
MIN_EVIDENCE = 1e-6


class Lags(Protocol):
    """Arrays are per course and pair."""

    def evidence(self) -> tuple[np.ndarray, np.ndarray | None]:
        """The likelihood of what was seen, and the probability of being in the data if that is not certain."""

    def improve(self, posterior: np.ndarray, prior: np.ndarray) -> None:
        """One step of fitting, given the courses' probabilities after and before the evidence."""

    def resolved_by(self, pairs: pd.DataFrame, design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities of being resolved by the cutoff, and by the snapshot."""


def days_after_prediction(pairs: pd.DataFrame, later: object) -> np.ndarray:
    return (pd.to_datetime(later) - pairs.prediction_date).dt.days.to_numpy(dtype=float)


class DatedLags:
    """Outcomes have dates, and open pairs are censored at the cutoff."""

    def __init__(self, pairs: pd.DataFrame, design: np.ndarray, cutoff: Cutoff) -> None:
        self._cutoff = cutoff
        self._is_open = pairs.is_approved.isna().to_numpy()
        days = days_after_prediction(pairs, pairs.outcome_date.fillna(pd.Timestamp(cutoff.date)))
        phase3_days = days_after_prediction(pairs, pairs.phase3_date)
        has_phase3 = ~np.isnan(phase3_days)
        is_seen = (pairs.is_approved.to_numpy() == IS_APPROVED[:, None]) & (has_phase3 == HAS_PHASE3[:, None])
        # An open pair that shows no phase 3 may yet start one.
        finished = has_phase3 & ~self._is_open
        yet_to_start = (_count_above(phase3_days[finished], days) + 0.1) / (_count_above(days[finished], days) + 1)
        path = np.where(HAS_PHASE3[:, None], np.where(has_phase3, 1, yet_to_start), ~has_phase3)
        self._possible = np.where(self._is_open, path, is_seen)
        self._rows = [np.flatnonzero(possible) for possible in self._possible]
        self._hazards = [
            PiecewiseHazard(design[rows], days[rows], ~self._is_open[rows], HAZARD_SD) for rows in self._rows
        ]

    def evidence(self) -> tuple[np.ndarray, None]:
        survival = np.ones_like(self._possible)
        for course, (rows, hazard) in enumerate(zip(self._rows, self._hazards, strict=True)):
            survival[course, rows] = hazard.fitted_survival()
        return self._possible * np.where(self._is_open, survival + MIN_EVIDENCE, 1), None

    def improve(self, posterior: np.ndarray, prior: np.ndarray) -> None:
        for weights, rows, hazard in zip(posterior, self._rows, self._hazards, strict=True):
            hazard.step(weights[rows])

    def resolved_by(self, pairs: pd.DataFrame, design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        by_cutoff, by_snapshot = (
            1 - np.array([hazard.survival(design, days_after_prediction(pairs, day)) for hazard in self._hazards])
            for day in (self._cutoff.date, self._cutoff.snapshot)
        )
        return by_cutoff, by_snapshot


class SplitLags:
    """A pre-split extract says only on which side of the cutoff a pair was resolved, and holds no pair that was
    still open at the snapshot. Log-logistic lags are identified by how that split changes with a pair's year.
    """

    # Weak priors for the log median years and log shape of: early failure, early approval, and either after phase 3.
    _PRIOR = np.log([[0.7, 1.5, 4.0], [2.5, 3.0, 4.5]])
    _PRIOR_SD = 0.5
    _LAG_OF_COURSE = np.array([0, 1, 2, 2])

    def __init__(self, pairs: pd.DataFrame, cutoff: Cutoff) -> None:
        self._cutoff = cutoff
        self._is_open = pairs.is_approved.isna().to_numpy()
        self._matches = self._is_open | (pairs.is_approved.to_numpy() == IS_APPROVED[:, None])
        self._years, self._year_of_pair = np.unique(self._spans(pairs), axis=1, return_inverse=True)
        self._parameters = self._PRIOR.ravel()

    def evidence(self) -> tuple[np.ndarray, np.ndarray]:
        return self._evidence(self._parameters)

    def improve(self, posterior: np.ndarray, prior: np.ndarray) -> None:
        def cost(parameters: np.ndarray) -> float:
            evidence, visibility = self._evidence(parameters)
            likelihood = np.log((prior * evidence).sum(axis=0) / (prior * visibility).sum(axis=0)).sum()
            return 0.5 * np.sum(((parameters - self._PRIOR.ravel()) / self._PRIOR_SD) ** 2) - likelihood

        self._parameters = minimize(cost, self._parameters, method="L-BFGS-B", options={"maxiter": 2}).x

    def resolved_by(self, pairs: pd.DataFrame, design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        by_cutoff, by_snapshot = (self._resolved_within(self._parameters, years) for years in self._spans(pairs))
        return by_cutoff, by_snapshot

    def _spans(self, pairs: pd.DataFrame) -> np.ndarray:
        days = [days_after_prediction(pairs, day) for day in (self._cutoff.date, self._cutoff.snapshot)]
        # The snapshot's year has only begun, so its pairs have had half of that time, not none.
        least_days = self._cutoff.snapshot.timetuple().tm_yday / 2
        return np.array([days[0], np.maximum(days[1], least_days)]) / DAYS_PER_YEAR

    def _evidence(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        by_cutoff, by_snapshot = (
            self._resolved_within(parameters, years)[:, self._year_of_pair] for years in self._years
        )
        timing = np.where(self._is_open, by_snapshot - by_cutoff, by_cutoff)
        return self._matches * (timing + MIN_EVIDENCE), by_snapshot + MIN_EVIDENCE

    def _resolved_within(self, parameters: np.ndarray, years: np.ndarray) -> np.ndarray:
        log_median, log_shape = parameters.reshape(2, -1)[:, self._LAG_OF_COURSE, None]
        return expit(np.exp(log_shape) * (np.log(np.maximum(years, 1e-9)) - log_median))


def _count_above(values: np.ndarray, limits: np.ndarray) -> np.ndarray:
    return len(values) - np.searchsorted(np.sort(values), limits, side="right")
