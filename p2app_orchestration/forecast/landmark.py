"""The landmark model: from an open pair's description on a date to its eventual approval and the year of it.

This module only predicts, and imports little, because `score` and `explain` wait for it.
"""

import json
from dataclasses import dataclass
from datetime import date
from statistics import NormalDist

import numpy as np
import pandas as pd

from p2app_orchestration.challenge.cure.memberships import memberships_of
from p2app_orchestration.challenge.cure.scaling import Scaling
from p2app_orchestration.challenge.cure.terms import programme_terms
from p2app_orchestration.forecast.states import STATES, state_terms, states_of
from p2app_orchestration.schema.cutoff import FORECAST_HORIZONS
from p2app_orchestration.schema.results import COMMON_REASON
from p2app_orchestration.stats.bayesian.pooled_effects import PooledEffects
from p2app_orchestration.stats.log_odds import expit, logit

STAGE, PHASE3_RESULTS = "Stage of development", "Phase 3 results"
REASON_OF_KIND = {
    "drug": "The drug in other indications",
    "mechanism": "Mechanism's record",
    "sponsor": "Sponsor's record",
    "indication": "Indication's record",
    "disease": "Indication's record",
    "disease_group": "Indication's record",
}
# Each state has its own slope on: the cure model's score for reaching phase 3, that for approval, and pooled effects.
SCORE_COUNT = 3
# The yearly hazard of approval has its own level for each of the first years, and one for all later ones.
TIMING_LEVELS = 6
# "Eventually" is within this many years. Some pairs are studied for ever, and are neither approved nor given up.
TIMING_YEARS = 20
INTERVAL_Z = NormalDist().inv_cdf(0.95)
DECIMALS = 6


@dataclass(frozen=True)
class Description:
    """Open pairs as the model sees them."""

    programme: np.ndarray
    state: np.ndarray
    in_state: np.ndarray
    effects: pd.DataFrame
    scores: np.ndarray
    hidden_variance: np.ndarray
    benchmark: np.ndarray

    def design(self) -> np.ndarray:
        by_state = (self.in_state[:, :, None] * self.scores[:, None, :]).reshape(len(self.scores), self.slope_count)
        return np.column_stack([np.ones(len(self.scores)), by_state, self.state, self.programme])

    @property
    def slope_count(self) -> int:
        return len(STATES) * SCORE_COUNT


@dataclass(frozen=True)
class Describer:
    """What the landmark model takes over from the cure model and the benchmark rates."""

    programme_scaling: Scaling
    state_scaling: Scaling
    # A row per score but the last, a column per programme term.
    score_coefficients: np.ndarray
    effects: PooledEffects
    # By disease group, the overall rate first.
    benchmarks: pd.Series

    def describe(self, pairs: pd.DataFrame) -> Description:
        programme = self.programme_scaling.transform(programme_terms(pairs))
        effects = self.effects.estimate(memberships_of(pairs))
        hidden = effects.groupby("row")[["mean", "variance"]].sum()
        return Description(
            programme=programme,
            state=self.state_scaling.transform(state_terms(pairs)),
            in_state=states_of(pairs).to_numpy(dtype=float),
            effects=effects,
            scores=np.column_stack([programme @ self.score_coefficients.T, hidden["mean"]]),
            hidden_variance=hidden.variance.to_numpy(),
            benchmark=pairs.disease_group.map(self.benchmarks).astype(float).fillna(self.benchmarks.iloc[0]).to_numpy(),
        )


@dataclass(frozen=True)
class LandmarkModel:
    describer: Describer
    coefficients: np.ndarray
    covariance: np.ndarray
    timing_coefficients: np.ndarray

    def forecast(self, seen: Description, as_of: date | pd.Series) -> pd.DataFrame:
        """The numbers of forecast.csv, a row per described pair. `as_of` is one date, or one for each pair."""
        logits = self.logits(seen)
        margin = INTERVAL_Z * np.sqrt(np.add(*self.logit_variances(seen)))
        by_year = self.approval_by_year(seen)
        probabilities = pd.DataFrame(
            {
                "prob_approval": expit(logits),
                "prob_low": expit(logits - margin),
                "prob_high": expit(logits + margin),
                **{f"prob_approval_{years}y": expit(logits) * by_year[:, years - 1] for years in FORECAST_HORIZONS},
                "benchmark_rate": seen.benchmark,
            }
        )
        days = pd.DatetimeIndex(as_of if isinstance(as_of, pd.Series) else [as_of])
        now = (days.year + days.day_of_year / 366).to_numpy()
        return (
            probabilities.clip(10**-DECIMALS, 1 - 10**-DECIMALS)
            .round(DECIMALS)
            .assign(
                likely_approval_year=(now + _median_years(by_year)).astype(int),
                stage=np.array(list(STATES.values()))[seen.in_state.argmax(axis=1)],
            )
        )

    def logits(self, seen: Description) -> np.ndarray:
        return logit(seen.benchmark) + seen.design() @ self.coefficients

    def logit_variances(self, seen: Description) -> tuple[np.ndarray, np.ndarray]:
        """The uncertainty of each logit: from the coefficients, and from the pooled effects."""
        design = seen.design()
        return ((design @ self.covariance) * design).sum(axis=1), self.slopes(seen)[:, -1] ** 2 * seen.hidden_variance

    def slopes(self, seen: Description) -> np.ndarray:
        """Per pair and score."""
        return seen.in_state @ self.coefficients[1 : 1 + seen.slope_count].reshape(len(STATES), SCORE_COUNT)

    def approval_by_year(self, seen: Description) -> np.ndarray:
        """Per pair and for 1 to TIMING_YEARS years on: the probability of approval by then, if it is ever approved."""
        shared = timing_terms(seen)
        levels = self.timing_coefficients[shared.shape[1] :].reshape(len(STATES), TIMING_LEVELS)
        level_of_year = np.minimum(np.arange(TIMING_YEARS), TIMING_LEVELS - 1)
        logits = (shared @ self.timing_coefficients[: shared.shape[1]])[:, None] + seen.in_state @ levels[
            :, level_of_year
        ]
        by_year = 1 - np.cumprod(expit(-logits), axis=1)
        # What the hazards leave over at the end is spread over the later years, of which the data tell least.
        later_years = np.cumsum(level_of_year == TIMING_LEVELS - 1)
        return by_year + (1 - by_year[:, -1:]) * later_years / later_years[-1]

    def contributions(self, seen: Description) -> pd.DataFrame:
        """Per pair and reason, in log odds. A row sums to the forecast's logit less the benchmark's."""
        describer, slopes = self.describer, self.slopes(seen)
        state, programme = np.split(self.coefficients[1 + seen.slope_count :], [seen.state.shape[1]])
        through_scores = slopes[:, :-1] @ describer.score_coefficients
        pooled = seen.effects.pivot_table("mean", "row", "kind", aggfunc="sum", fill_value=0)
        parts = np.column_stack(
            [
                np.full(len(slopes), self.coefficients[0]),
                seen.state * state,
                seen.programme * (programme + through_scores),
                pooled.to_numpy() * slopes[:, -1:],
            ]
        )
        reasons = [
            COMMON_REASON,
            *describer.state_scaling.table.reason,
            *describer.programme_scaling.table.reason,
            *pooled.columns.map(REASON_OF_KIND),
        ]
        membership = pd.get_dummies(pd.Categorical(reasons, list(dict.fromkeys(reasons))), dtype=float)
        steps = pd.DataFrame(parts @ membership.to_numpy(), columns=list(membership.columns))
        # Terms count from their means, but having no phase 3 result yet is a matter of stage, not of results.
        terms = describer.state_scaling.table
        without_results = (-terms["mean"] / terms.scale * state)[terms.reason == PHASE3_RESULTS].sum()
        steps[PHASE3_RESULTS] -= without_results
        steps[STAGE] += without_results
        return steps

    def to_tables(self) -> dict[str, pd.DataFrame]:
        """The whole model as plain tables, which any later version of any library can read."""
        describer = self.describer
        arrays = {name: getattr(self, name).tolist() for name in ("coefficients", "covariance", "timing_coefficients")}
        arrays |= {
            "score_coefficients": describer.score_coefficients.tolist(),
            "variances": describer.effects.variances,
        }
        return {
            "parameters": pd.DataFrame({"name": list(arrays), "json": map(json.dumps, arrays.values())}),
            "programme_terms": describer.programme_scaling.table,
            "state_terms": describer.state_scaling.table,
            "effects": describer.effects.effects,
            "messages": describer.effects.messages,
            "benchmarks": describer.benchmarks.reset_index(),
        }

    @classmethod
    def from_tables(cls, tables: dict[str, pd.DataFrame]) -> "LandmarkModel":
        values = {row.name: json.loads(row.json) for row in tables["parameters"].itertuples()}
        describer = Describer(
            Scaling(tables["programme_terms"]),
            Scaling(tables["state_terms"]),
            np.array(values["score_coefficients"]),
            PooledEffects(values["variances"], tables["effects"], tables["messages"]),
            tables["benchmarks"].set_index("segment").benchmark_rate,
        )
        return cls(
            describer, *(np.array(values[name]) for name in ("coefficients", "covariance", "timing_coefficients"))
        )


def timing_terms(seen: Description) -> np.ndarray:
    return np.column_stack([np.ones(len(seen.scores)), seen.scores, seen.state, seen.programme])


def _median_years(by_year: np.ndarray) -> np.ndarray:
    """When each row's curve passes one half, taking it as straight within a year."""
    steps = np.diff(by_year, axis=1, prepend=0)
    return np.clip((0.5 - (by_year - steps)) / np.maximum(steps, 1e-12), 0, 1).sum(axis=1)
