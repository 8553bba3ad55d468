"""The time to an event that may never come, as odds that grow period by period.

The odds of the event by the end of period k are the sum over j <= k of `exp(offset[j] + design @ (basis[j] @ sets))`.
The basis mixes a few sets of coefficients with weights that are not negative. So a coefficient that is held to a sign
in every set moves the chance in that direction at every horizon. With one set this is the proportional-odds model.
Each stratum of rows has its own sets, which the prior ties together. The log likelihood is concave.
No kept library takes offsets, priors, signs and censoring together.
"""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular

from p2app_orchestration.stats.convergence import ConvergenceWarning

MAX_STEPS = 100
# The fit stops when a further step would gain less log posterior than this.
TOLERANCE = 1e-2
# The curvature is most of a step's cost. It is kept while a step gains less than this, and a fifth of the one before.
SETTLED_GAIN = 100.0
ROUNDING_GAIN = 0.1
# The set of coefficients held at zero can cycle. After so many rounds it may only grow.
FREE_ROUNDS = 12


@dataclass(frozen=True)
class FollowUp:
    """Per period and row, weighted: the events in the period, and the rows last seen at its end without one."""

    events: np.ndarray
    survivals: np.ndarray

    @property
    def mentions(self) -> np.ndarray:
        """How often `1 + odds` at each period's end divides the likelihood: an event has it before and after."""
        mentions = self.events + self.survivals
        mentions[:-1] += self.events[1:]
        return mentions


@dataclass(frozen=True)
class Prior:
    """`mean` is per stratum, set and term, `precision` is over it flattened, and `signs` are 1, -1 or 0."""

    mean: np.ndarray
    precision: np.ndarray
    signs: np.ndarray


@dataclass(frozen=True)
class Fit:
    sets: np.ndarray
    step_count: int
    has_converged: bool


@dataclass(frozen=True)
class CumulativeOdds:
    """`design` has a row per case, `offset` a row per period, and `basis` a row per period and a column per set.

    A design in single precision halves the cost.
    """

    design: np.ndarray
    offset: np.ndarray
    basis: np.ndarray
    prior: Prior
    # Each row's stratum, from 0.
    strata: np.ndarray

    def fit(self, seen: FollowUp, start: np.ndarray | None = None) -> Fit:
        """The posterior mode within the signs, by Newton's method. It warns if it does not reach the tolerance."""
        signs = np.broadcast_to(self.prior.signs, self.prior.mean.shape).ravel()
        sets, gain = self.prior.mean if start is None else start, np.inf
        increments, last_gain = self.increments(sets), np.inf
        for step_count in range(1, MAX_STEPS + 1):
            residuals = self.residuals(increments, seen)
            gradient = np.ravel(
                [residuals[:, rows].astype(design.dtype) @ design for rows, design in self.parts]
            ) - self._pull(sets)
            if gain > min(SETTLED_GAIN, last_gain / 5):
                information = self.information(increments, seen)
                steps = _SignedSteps(information, signs)
            step = steps.step(gradient, sets.ravel())
            last_gain, gain = gain, step @ gradient - step @ information @ step / 2
            if gain < TOLERANCE:
                return Fit(sets, step_count, has_converged=True)
            step = step.reshape(sets.shape)
            # Far from the optimum a whole step can overshoot. Near it, the loss's rounding exceeds the gain.
            loss = self._loss(sets, increments, seen) + ROUNDING_GAIN
            while self._loss(sets + step, increments := self.increments(sets + step), seen) > loss:
                step = step / 2
            sets = sets + step
        message = f"The odds did not converge in {MAX_STEPS} steps: the last gained {gain:.2g}, not under {TOLERANCE}."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return Fit(sets, MAX_STEPS, has_converged=False)

    @cached_property
    def parts(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each stratum's rows and their design."""
        members = (np.flatnonzero(self.strata == stratum) for stratum in range(len(self.prior.mean)))
        return [(rows, self.design[rows]) for rows in members]

    def increments(self, sets: np.ndarray) -> np.ndarray:
        """Per period and row: what the period adds to the odds."""
        predictors = np.zeros((self.basis.shape[1], len(self.design)))
        for own, (rows, design) in zip(sets, self.parts, strict=True):
            predictors[:, rows] = own.astype(design.dtype) @ design.T
        return np.exp(np.clip(self.offset + self.basis @ predictors, -100, 100))

    def residuals(self, increments: np.ndarray, seen: FollowUp) -> np.ndarray:
        """Per set and row: the slope of the row's log likelihood in that set's linear predictor."""
        return self.basis.T @ (seen.events - _expected(increments, seen))

    def information(self, increments: np.ndarray, seen: FollowUp) -> np.ndarray:
        """The negative Hessian of the log posterior, over the flattened sets."""
        expected, totals, mentions = _expected(increments, seen), 1 + _running(increments), seen.mentions

        def along(direction: np.ndarray) -> np.ndarray:
            """Per stratum. A row's curvature in one direction is not negative, and squares cost half as much."""
            shares = _running(increments * direction[:, None]) / totals
            roots = np.sqrt((direction**2 @ expected - (mentions * shares**2).sum(axis=0)).clip(0))
            scaled = (design * roots[rows, None].astype(design.dtype) for rows, design in self.parts)
            return np.array([rows.T @ rows for rows in scaled], dtype=float)

        squares, strata = [along(weights) for weights in self.basis.T], np.arange(len(self.parts))
        blocks = np.zeros(2 * self.prior.mean.shape)
        for first, second in zip(*np.triu_indices(len(squares)), strict=True):
            block = squares[first]
            if first != second:
                block = (along(self.basis[:, first] + self.basis[:, second]) - block - squares[second]) / 2
            blocks[strata, first, :, strata, second] = blocks[strata, second, :, strata, first] = block
        return blocks.reshape(self.prior.mean.size, -1) + self.prior.precision

    def _pull(self, sets: np.ndarray) -> np.ndarray:
        return self.prior.precision @ (sets - self.prior.mean).ravel()

    def _loss(self, sets: np.ndarray, increments: np.ndarray, seen: FollowUp) -> float:
        misfit = np.vdot(seen.mentions, np.log1p(_running(increments))) - np.vdot(seen.events, np.log(increments))
        return misfit + (sets - self.prior.mean).ravel() @ self._pull(sets) / 2


def _running(periods: np.ndarray) -> np.ndarray:
    """`cumsum` down a few long rows, where NumPy's own is several times slower."""
    return np.tri(len(periods)) @ periods


def _expected(increments: np.ndarray, seen: FollowUp) -> np.ndarray:
    return increments * (np.tri(len(increments)).T @ (seen.mentions / (1 + _running(increments))))


class _SignedSteps:
    """The best steps of a quadratic approximation that keep every sign, by the primal-dual active-set method.

    Coefficients without a sign are solved out once, which leaves each round a small system.
    """

    def __init__(self, information: np.ndarray, signs: np.ndarray) -> None:
        self._is_signed, self._signs = signs != 0, signs[signs != 0]
        unsigned, signed = information[signs == 0], information[signs != 0]
        self._root = cholesky(unsigned[:, signs == 0], lower=True, check_finite=False)
        self._link = solve_triangular(self._root, unsigned[:, signs != 0], lower=True, check_finite=False)
        self._reduced = signed[:, signs != 0] - self._link.T @ self._link

    def step(self, gradient: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        slopes = solve_triangular(self._root, gradient[~self._is_signed], lower=True, check_finite=False)
        step = np.empty_like(gradient)
        step[self._is_signed] = signed = self._signed_part(
            gradient[self._is_signed] - slopes @ self._link, coefficients[self._is_signed]
        )
        step[~self._is_signed] = solve_triangular(self._root.T, slopes - self._link @ signed, check_finite=False)
        return step

    def _signed_part(self, gradient: np.ndarray, values: np.ndarray) -> np.ndarray:
        signs, information = self._signs, self._reduced
        is_held = (values == 0) & (signs * gradient <= 0)
        for round_count in range(len(values) + FREE_ROUNDS):
            step, is_free = np.where(is_held, -values, 0), ~is_held
            factor = cho_factor(information[is_free][:, is_free], check_finite=False)
            step[is_free] = cho_solve(factor, (gradient - information @ step)[is_free], check_finite=False)
            must_hold = np.where(is_held, signs * (gradient - information @ step) <= 0, signs * (values + step) < 0)
            must_hold |= is_held & (round_count >= FREE_ROUNDS)
            if (must_hold == is_held).all():
                break
            is_held = must_hold
        return np.where(signs * (values + step) < 0, -values, step)
