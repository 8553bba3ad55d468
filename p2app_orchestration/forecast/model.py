"""The forecast: from an open pair's state on a day to its chances, its path and the reasons for them.

This module only predicts, and imports little, because `score` waits for it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
import pandas as pd

from p2app_orchestration.forecast import priors
from p2app_orchestration.forecast.calls import sets_and_calls
from p2app_orchestration.forecast.floors import published_floor
from p2app_orchestration.forecast.odds_model import LEVELS, OddsModel, by_year, predictors
from p2app_orchestration.forecast.path import path_of, stages_of
from p2app_orchestration.forecast.terms import REASON_OF_TERM, TERMS_OF_REASON
from p2app_orchestration.forecast.trees import with_trees
from p2app_orchestration.schema.cutoff import FORECAST_HORIZONS
from p2app_orchestration.schema.published_rates import PIPELINE_PHASES
from p2app_orchestration.schema.results import COMBINED_REASON, COMMON_REASON, PUBLISHED_REASON
from p2app_orchestration.stats.log_odds import expit, logit

INTERVAL_Z = NormalDist().inv_cdf(0.95)
DECIMALS = 6
# The benchmark of a phase over all disease groups.
ALL_GROUPS = "All pairs"


@dataclass(frozen=True)
class Forecast:
    """Each part has a row per pair, in the order of the states."""

    numbers: pd.DataFrame
    # A column per reason, in log odds. A row adds up to the forecast's log odds less the benchmark's.
    contributions: pd.DataFrame
    # The chance of approval within 1, 2, ... years, if the pair is ever approved.
    by_year: pd.DataFrame


@dataclass(frozen=True)
class ForecastModel:
    approval: OddsModel
    trees: pd.DataFrame
    # Of reaching any later phase, for pairs in phase 1 or 2.
    advance: OddsModel
    # Per stratum: of the approval model's flattened sets.
    covariance: np.ndarray
    # Per phase and disease group: `benchmark_rate`.
    benchmarks: pd.DataFrame
    # Per phase: the limits of the conformal sets, and how many past cases and approvals there were.
    calibration: pd.DataFrame
    # Per therapeutic area: `pair_count`.
    areas: pd.DataFrame

    def forecast(self, states: pd.DataFrame) -> Forecast:
        design, strata = self.approval.design(states), priors.strata_of(states)
        log_increments = self.approval.log_increments(states, design)
        increments = np.exp(log_increments)
        own = chance_of(by_year(with_trees(increments, states, self.approval, self.trees)))
        floor = published_floor(states, self.calibration)
        chances = np.maximum(own, floor)
        eventual, is_lifted = chances[-1], floor[-1] > own[-1]
        margin = INTERVAL_Z * np.where(is_lifted, priors.PUBLISHED_SD, self._spread(design, strata, log_increments))
        numbers = pd.DataFrame(
            {
                "prob_approval": eventual,
                "prob_low": expit(logit(eventual) - margin),
                "prob_high": expit(logit(eventual) + margin),
                **{f"prob_approval_{years}y": chances[years - 1] for years in FORECAST_HORIZONS},
                "benchmark_rate": self.benchmark_of(states),
            }
        )
        numbers = numbers.clip(10**-DECIMALS, 1 - 10**-DECIMALS).round(DECIMALS)
        steps = self._steps(design, strata, log_increments)
        steps[COMBINED_REASON] = logit(own[-1]) - logit(chance_of(by_year(increments)[-1]))
        steps[PUBLISHED_REASON] = logit(eventual) - logit(own[-1])
        gap = logit(numbers.prob_approval.to_numpy()) - logit(numbers.benchmark_rate.to_numpy())
        steps.insert(0, COMMON_REASON, gap - steps.sum(axis=1))

        advances = chance_of(self.advance.yearly_odds(states), ceiling=1)
        review_rates = self.benchmark_of(states.assign(phase_number=len(PIPELINE_PHASES)))
        levels_only = design * (np.arange(design.shape[1]) < len(LEVELS))
        level_margin = INTERVAL_Z * self._spread(levels_only, strata, log_increments)
        parts = [
            numbers,
            stages_of(states),
            path_of(states, numbers.prob_approval.to_numpy(), chances / eventual, advances, review_rates).round(
                DECIMALS
            ),
            sets_and_calls(states, numbers.prob_approval.to_numpy(), self.calibration, level_margin),
        ]
        timing = pd.DataFrame((chances / eventual).T, columns=[f"year_{year + 1}" for year in range(len(chances))])
        return Forecast(pd.concat(parts, axis=1).assign(basis=self._basis(states, is_lifted)), steps, timing)

    def covers(self, areas: pd.Series) -> pd.Series:
        """Whether the extract has enough pairs of each therapeutic area to speak for a new one."""
        least = max(priors.COVERING_PAIRS, priors.COVERING_SHARE * self.areas.pair_count.sum())
        return areas.isin(self.areas.therapeutic_area[self.areas.pair_count >= least])

    def published(self) -> "ForecastModel":
        """The model as it is before any extract: published rates by area and phase, moved only by results."""
        covariance = np.zeros_like(self.covariance)
        is_level = np.arange(covariance.shape[1]) % len(self.approval.coefficients) == 0
        covariance[:, np.outer(is_level, is_level)] = priors.PUBLISHED_SD**2
        blank = self.calibration.assign(approved_from=0.0, failed_to=1.0, go_from=0.0)
        return replace(
            self,
            approval=self.approval.at_its_prior(),
            trees=self.trees.head(0),
            advance=self.advance.at_its_prior(),
            covariance=covariance,
            benchmarks=self.benchmarks.head(0),
            calibration=blank.assign(case_count=0, approval_count=0, success_count=0, proof_count=0),
        )

    def benchmark_of(self, states: pd.DataFrame) -> np.ndarray:
        """The rate from the pair's phase to approval: in its disease group, else in all, else as published."""
        phases = np.array(PIPELINE_PHASES)[states.phase_number.to_numpy() - 1]
        rates = self.benchmarks.set_index(["phase", "disease_group"]).benchmark_rate
        benchmark = priors.published_chances(states)
        for groups in (np.full(len(states), ALL_GROUPS), states.disease_group):
            found = rates.reindex(pd.MultiIndex.from_arrays([phases, groups])).to_numpy(dtype=float)
            benchmark = np.where(np.isnan(found), benchmark, found)
        return benchmark

    def to_tables(self) -> dict[str, pd.DataFrame]:
        """The whole model as plain tables, which any later version of any library can read."""
        return {
            "approval": self.approval.coefficients.reset_index(),
            "advance": self.advance.coefficients.reset_index(),
            "covariance": pd.DataFrame({"value": self.covariance.astype(np.float32).ravel()}),
            **{name: getattr(self, name) for name in ("trees", "benchmarks", "calibration", "areas")},
        }

    @classmethod
    def from_tables(cls, tables: Mapping[str, pd.DataFrame]) -> "ForecastModel":
        size = len(priors.SET_YEARS) * len(tables["approval"])
        return cls(
            OddsModel(tables["approval"].set_index("term"), to_approval=True),
            tables["trees"],
            OddsModel(tables["advance"].set_index("term"), to_approval=False),
            tables["covariance"].value.to_numpy().reshape(-1, size, size),
            *(tables[name] for name in ("benchmarks", "calibration", "areas")),
        )

    def _spread(self, design: np.ndarray, strata: np.ndarray, log_increments: np.ndarray) -> np.ndarray:
        """The standard error of each pair's eventual log odds, by the delta method."""
        slopes = np.hstack([design * weights[:, None] for weights in _set_weights(log_increments)], dtype=np.float32)
        variances = np.zeros(len(design))
        for stratum, covariance in enumerate(self.covariance):
            own = slopes[strata == stratum]
            variances[strata == stratum] = np.einsum("ij,ij->i", own @ covariance, own)
        # Rounding hides the order of the sums, which depends on how many pairs are forecast together.
        return np.sqrt(variances.clip(0)).round(3)

    def _steps(self, design: np.ndarray, strata: np.ndarray, log_increments: np.ndarray) -> pd.DataFrame:
        """Each reason's share of the way from the typical pair of the phase to this one, taken in a straight line."""
        terms, sets = design[:, len(LEVELS) :], self.approval.sets[..., len(LEVELS) :]
        shift = priors.period_basis() @ predictors(sets, terms, strata)
        slopes = np.mean([_slopes(log_increments - share * shift) for share in np.arange(0.05, 1, 0.1)], axis=0)
        reasons = np.array([REASON_OF_TERM[term] for term in self.approval.terms])
        is_part = reasons[:, None] == np.array(list(TERMS_OF_REASON))
        return pd.DataFrame(
            (terms * np.choose(strata[:, None], slopes.T @ sets)) @ is_part, columns=list(TERMS_OF_REASON)
        )

    def _basis(self, states: pd.DataFrame, is_lifted: np.ndarray) -> np.ndarray:
        approval_counts = self.calibration.approval_count.to_numpy()[states.phase_number.to_numpy() - 1]
        has_unlearned_result = (states.result_count > 0) & (self.calibration.success_count.sum() < priors.PRIOR_PAIRS)
        return np.select(
            [is_lifted | self.benchmarks.empty, (approval_counts < priors.PRIOR_PAIRS) | has_unlearned_result],
            ["published rates", "the extract and published rates"],
            "the extract",
        )


def chance_of(odds: np.ndarray, ceiling: float = priors.CEILING) -> np.ndarray:
    """The chance at these odds. It bends toward the ceiling only where it comes near it."""
    odds = odds / np.sqrt(1 + (odds * (1 / ceiling - 1)) ** 2)
    return odds / (1 + odds)


def _set_weights(log_increments: np.ndarray) -> np.ndarray:
    """Per set and pair: the slope of the eventual log odds in that set's linear predictor."""
    increments = np.exp(log_increments)
    return priors.period_basis().T @ increments / increments.sum(axis=0)


def _slopes(log_increments: np.ndarray) -> np.ndarray:
    """As `_set_weights`, but of the log odds under the ceiling, which flatten as they near it."""
    return _set_weights(log_increments) / (1 + (np.exp(log_increments).sum(axis=0) * (1 / priors.CEILING - 1)) ** 2)
