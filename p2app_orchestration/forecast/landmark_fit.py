"""Fits the landmark model on every pair as it stood on each anniversary of the cutoff.

A pair resolved by the cutoff has its outcome as the label of all its landmarks. One that is still open is censored:
its label is the model's own forecast for it at the cutoff, as in Efron's redistribution to the right. The
coefficients and those labels are solved for together.

Approval rates wander over the years. Each past landmark has its own level, a random walk back from the cutoff, so the
forecast stands at the latest level that the data can tell and extrapolates little of a trend.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, logit

from p2app_orchestration.challenge.cure.model import CureModel
from p2app_orchestration.challenge.cure.scaling import Scaling
from p2app_orchestration.challenge.cure.terms import programme_terms
from p2app_orchestration.forecast.landmark import (
    SCORE_COUNT,
    TIMING_LEVELS,
    TIMING_YEARS,
    Describer,
    Description,
    LandmarkModel,
    timing_terms,
)
from p2app_orchestration.forecast.states import STATES, state_terms
from p2app_orchestration.schema.cutoff import DAYS_PER_YEAR, FORECAST_HORIZONS
from p2app_orchestration.stats.regression.penalized_logistic import MAX_STEPS, TOLERANCE, bounded_step, information

# Prior spreads, in log odds per standard deviation. The cure model's scores already carry the programme's terms.
INTERCEPT_SD = 1.0
STATE_SD = 0.3
PROGRAMME_SD = 0.04
# The slopes on the scores for phase 3, for approval and for pooled effects.
SLOPE_MEANS = np.array([0.4, 0.4, 0.8])
SLOPE_SD = 0.15
# Per year: the step of the level's random walk, and its steady drift.
STEP_SD = 0.03
DRIFT_SD = 0.01
TIMING_TERM_SD = 0.05
TIMING_LEVEL_SD = 0.7
MIN_APPROVED_LANDMARKS = 30


def fit_landmark_model(
    landmarks: pd.DataFrame, cure: CureModel, benchmarks: pd.DataFrame
) -> tuple[LandmarkModel, pd.DataFrame]:
    """The model, and for calibration each past landmark's label and its probability without that drug's rows."""
    describer = _describer(landmarks, cure, benchmarks)
    seen = describer.describe(landmarks)
    equations = _Equations(landmarks, seen)
    past = landmarks[equations.is_past]
    terms, in_state = timing_terms(seen)[equations.is_past], seen.in_state[equations.is_past]
    # The past's own levels are no part of a forecast.
    now = slice(equations.term_count)
    for is_last in (False, True):
        coefficients = equations.solve()
        labels = equations.labels(coefficients)
        covariance, left_out_logits = equations.uncertainty(coefficients)
        timing = _fit_timing(past, terms, in_state, labels, seen)
        model = LandmarkModel(describer, coefficients[now], covariance[now, now], timing)
        if not is_last:
            equations.allow_for_timing(model.approval_by_year(seen)[~equations.is_past])
    calibration = past[["pair_id", "years_back", "is_approved", "weight"]].assign(
        label=labels, probability=expit(left_out_logits)
    )
    return model, calibration.reset_index(drop=True)


def horizon_base_rates(landmarks: pd.DataFrame) -> pd.DataFrame:
    """The baseline forecast: the share of formerly open pairs approved within each horizon, where that has passed."""
    rows = []
    for years in FORECAST_HORIZONS:
        seen = landmarks[landmarks.years_back >= years]
        approvals = (seen.is_approved == 1) & (seen.outcome_date <= seen.as_of_date + pd.DateOffset(years=years))
        rows.append((years, (approvals.sum() + 0.5) / (len(seen) + 1)))
    return pd.DataFrame(rows, columns=["years", "rate"])


def _describer(landmarks: pd.DataFrame, cure: CureModel, benchmarks: pd.DataFrame) -> Describer:
    if cure.uses_hindsight:
        raise ValueError("Expected a cure model without hindsight, got one with it.")
    scaling = Scaling.fit(programme_terms(landmarks))
    count = len(scaling.table)
    rescaled = scaling.table.scale.to_numpy() / cure.scaling_.table.scale.to_numpy()[:count]
    return Describer(
        programme_scaling=scaling,
        state_scaling=Scaling.fit(state_terms(landmarks)),
        score_coefficients=cure.gates_.coefficients[[0, 2], 1 : 1 + count] * rescaled,
        effects=cure.effects_,
        benchmarks=benchmarks.set_index("segment").benchmark_rate,
    )


class _Equations:
    """The score equations of a logistic regression whose censored labels depend on its coefficients."""

    def __init__(self, landmarks: pd.DataFrame, seen: Description) -> None:
        years_back, offset = landmarks.years_back.to_numpy(), logit(seen.benchmark)
        steps = years_back[:, None] > np.arange(years_back.max(initial=0))
        design = np.column_stack([seen.design(), years_back, steps])
        self.term_count = design.shape[1] - 1 - steps.shape[1]
        self.is_past = years_back > 0
        past = landmarks[self.is_past]
        self._design, self._offset = design[self.is_past], offset[self.is_past]
        self._now_design, self._now_offset = design[~self.is_past], offset[~self.is_past]
        self._weights = past.weight.to_numpy()
        is_in_time = past.outcome_date <= past.as_of_date + pd.DateOffset(years=TIMING_YEARS)
        self._known_labels = (is_in_time & (past.is_approved == 1)).to_numpy(dtype=float)
        self._years_left = np.maximum(TIMING_YEARS - past.years_back.to_numpy(), 0)
        alive = landmarks.pair_id.mask(_is_abandoned(landmarks, seen), -1 - landmarks.case_id)[~self.is_past]
        self._now_rows = pd.Index(alive).get_indexer(past.pair_id)
        self.allow_for_timing(np.ones((len(alive), TIMING_YEARS)))
        drugs, distinct = pd.factorize(past.drug_id, sort=True)
        self._drug_of = _one_hot(drugs, len(distinct))
        sizes = [1, seen.slope_count, seen.state.shape[1], seen.programme.shape[1], 1, steps.shape[1]]
        self._precision = np.repeat([INTERCEPT_SD, SLOPE_SD, STATE_SD, PROGRAMME_SD, DRIFT_SD, STEP_SD], sizes) ** -2.0
        self._prior = np.concatenate([[0], np.tile(SLOPE_MEANS, len(STATES)), np.zeros(sum(sizes[2:]))])

    def allow_for_timing(self, approval_by_year: np.ndarray) -> None:
        """A past landmark inherits only the part of its pair's forecast that falls within the years that it has left.

        Otherwise a pair that never fails, because some hospital always has a trial of it, would be certain of approval.
        """
        shares = np.pad(approval_by_year, ((0, 1), (1, 0)))[self._now_rows, self._years_left]
        self._now_of = sparse.diags(shares) @ _one_hot(self._now_rows, len(approval_by_year))

    def labels(self, coefficients: np.ndarray) -> np.ndarray:
        return self._known_labels + self._now_of @ self._now(coefficients)

    def solve(self) -> np.ndarray:
        coefficients = self._prior
        for index in range(4 * MAX_STEPS):
            score = self._design.T @ self._residuals(coefficients) - self._precision * (coefficients - self._prior)
            # Holding the labels still is slow but safe; letting them move converges at once from nearby.
            is_near = 5 <= index < 15
            step = bounded_step(self._design, self._jacobian(coefficients, moving_labels=is_near), score)
            coefficients = coefficients + step
            if np.abs(step).max() < TOLERANCE:
                break
        return coefficients

    def uncertainty(self, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sandwich covariance clustered by drug, and each row's logit one Newton step from leaving its drug out."""
        inverse = np.linalg.inv(self._jacobian(coefficients, moving_labels=True))
        influence = (self._drug_of.T @ (self._design * self._residuals(coefficients)[:, None])) @ inverse.T
        covariance = influence.T @ influence + (inverse * self._precision) @ inverse.T
        left_out = self._offset + (self._design * (coefficients - self._drug_of @ influence)).sum(axis=1)
        return covariance, left_out

    def _residuals(self, coefficients: np.ndarray) -> np.ndarray:
        return self._weights * (self.labels(coefficients) - self._fitted(coefficients))

    def _fitted(self, coefficients: np.ndarray) -> np.ndarray:
        return expit(self._offset + self._design @ coefficients)

    def _now(self, coefficients: np.ndarray) -> np.ndarray:
        return expit(self._now_offset + self._now_design @ coefficients)

    def _jacobian(self, coefficients: np.ndarray, *, moving_labels: bool) -> np.ndarray:
        fitted, now = self._fitted(coefficients), self._now(coefficients)
        jacobian = information(self._design, self._weights * fitted * (1 - fitted), self._precision)
        if moving_labels:
            jacobian -= (self._now_of.T @ self._design).T @ (self._now_design * (now * (1 - now))[:, None])
        return jacobian


def _is_abandoned(landmarks: pd.DataFrame, seen: Description) -> np.ndarray:
    """Databases keep dead programmes as active. One silent for a year longer than any approved pair was is dead."""
    silence = landmarks.years_since_activity.to_numpy()
    limits = []
    for is_in_state in seen.in_state.T.astype(bool):
        before_approval = silence[is_in_state & (landmarks.is_approved == 1).to_numpy()]
        is_measured = len(before_approval) >= MIN_APPROVED_LANDMARKS
        limits.append(before_approval.max() + 1 if is_measured else np.inf)
    return silence > np.array(limits)[seen.in_state.argmax(axis=1)]


def _fit_timing(
    past: pd.DataFrame, terms: np.ndarray, in_state: np.ndarray, labels: np.ndarray, seen: Description
) -> np.ndarray:
    """The yearly hazard of approval among pairs that will be approved; an open pair counts by its label."""
    years = ((past.outcome_date - past.as_of_date).dt.days / DAYS_PER_YEAR).to_numpy()
    is_approved = (past.is_approved == 1).to_numpy()
    followed = np.where(is_approved, np.minimum(np.ceil(years), past.years_back), past.years_back)
    level = np.arange(TIMING_LEVELS)
    at_risk = np.clip(followed[:, None] - level, 0, np.where(level < TIMING_LEVELS - 1, 1, np.inf)) * labels[:, None]
    events = is_approved[:, None] & (np.minimum(followed, TIMING_LEVELS)[:, None] - 1 == level)

    term_sd = np.repeat(
        [INTERCEPT_SD, TIMING_TERM_SD, STATE_SD, TIMING_TERM_SD],
        [1, SCORE_COUNT, seen.state.shape[1], seen.programme.shape[1]],
    )
    # Levels share a curve over the years, and each state bends it.
    level_covariance = np.kron(
        TIMING_LEVEL_SD**2 * (1 + np.eye(len(STATES))), np.minimum.outer(level + 1, level + 1) / 2
    )
    size = len(term_sd)
    precision = np.zeros((size + len(level_covariance),) * 2)
    precision[:size, :size], precision[size:, size:] = np.diag(term_sd**-2.0), np.linalg.inv(level_covariance)

    used = labels > 0
    terms, in_state, at_risk, events = terms[used], in_state[used], at_risk[used], events[used]
    coefficients = np.zeros(len(precision))
    for _ in range(MAX_STEPS):
        hazards = expit(
            (terms @ coefficients[:size])[:, None] + in_state @ coefficients[size:].reshape(len(STATES), -1)
        )
        residuals, curvatures = events - at_risk * hazards, at_risk * hazards * (1 - hazards)
        by_level = (in_state[:, :, None] * curvatures[:, None, :]).reshape(len(terms), len(level_covariance))
        cross = terms.T @ by_level
        hessian = np.block(
            [[information(terms, curvatures.sum(axis=1), 0), cross], [cross.T, np.diag(by_level.sum(axis=0))]]
        )
        gradient = np.concatenate([terms.T @ residuals.sum(axis=1), (in_state.T @ residuals).ravel()])
        step = bounded_step(4 * np.eye(len(precision)), hessian + precision, gradient - precision @ coefficients)
        coefficients += step
        if np.abs(step).max() < TOLERANCE:
            break
    return coefficients


def _one_hot(columns: np.ndarray, column_count: int) -> sparse.csr_matrix:
    """A row per entry with a one in its column, or no one if the entry is negative."""
    rows = np.flatnonzero(columns >= 0)
    return sparse.csr_matrix((np.ones(len(rows)), (rows, columns[rows])), shape=(len(columns), column_count))
