"""Samples the posterior of a logistic regression with Student-t priors and random intercepts.

For each value of the groups' standard deviation on a grid, a normal distribution is fitted to the other parameters by
variational inference. Draws from these, with heavier tails, are then weighted by the exact posterior density, so the
approximation decides only how efficient the sampler is, not what it converges to.
"""

import itertools
import warnings
from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, expit, softmax
from sklearn.exceptions import ConvergenceWarning

from p2app_orchestration.stats.quadrature import normal_quadrature

# Standard deviations are squares of evenly spaced roots: close together near zero, where the density changes fastest.
ROOT_STEP = 0.07
NEGLIGIBLE_LOG_MASS = 9.0
# Few rows leave a wide posterior, which needs more draws; happily each then costs less.
ROWS_TIMES_DRAWS, FEWEST_DRAWS = 30_000_000, 4000
WANTED_EFFECTIVE_DRAWS, MOST_ROUNDS = 1000, 8
NEARLY_NORMAL_DF = 60.0
_NODES, _NODE_WEIGHTS = normal_quadrature(7)


@dataclass(frozen=True)
class Model:
    """The columns of `design` are the intercept, the predictors, and one indicator per group."""

    design: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    # Of the intercept and the predictors.
    prior_locations: np.ndarray
    prior_scales: np.ndarray
    prior_df: float
    group_sd_rate: float

    @property
    def root_step(self) -> float:
        return ROOT_STEP / max(self.group_sd_rate, 1) ** 0.5

    def priors(self, group_sd: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each parameter's prior location and scale, and whether that prior is a Student-t instead of a normal."""
        size, fixed = self.design.shape[1], len(self.prior_locations)
        location, scale = np.zeros(size), np.full(size, group_sd)
        location[:fixed], scale[:fixed] = self.prior_locations, self.prior_scales
        return location, scale, (np.arange(size) > 0) & (np.arange(size) < fixed)

    def log_prior(self, parameters: np.ndarray, group_sd: float) -> np.ndarray:
        """Up to a constant. The last axis of `parameters` follows the design's columns."""
        location, scale, is_t = self.priors(group_sd)
        squares = ((parameters - location) / scale) ** 2
        t_part = (self.prior_df + 1) * np.log1p(squares[..., is_t] / self.prior_df).sum(axis=-1)
        return -0.5 * (t_part + squares[..., ~is_t].sum(axis=-1)) - np.log(scale).sum()

    def log_likelihood(self, draws: np.ndarray) -> np.ndarray:
        # Nearly all the time goes here: single precision, in blocks that stay in the processor's cache.
        design, weights = self.design.T.astype(np.float32), self.weights.astype(np.float32)
        # With t the logit, log(1 + exp(t)) = t / 2 + |t| / 2 + log(1 + exp(-|t|)), which cannot overflow.
        total = draws @ (self.design.T @ (self.weights * (self.y - 0.5)))
        for block in blocks(len(draws), len(weights)):
            size = np.abs(draws[block].astype(np.float32) @ design)
            total[block] -= (0.5 * size + np.log(1 + np.exp(-np.minimum(size, 30)))) @ weights
        return total


@dataclass(frozen=True)
class Posterior:
    parameters: np.ndarray
    group_sd: np.ndarray
    weights: np.ndarray

    @property
    def effective_draws(self) -> float:
        return float(1 / (self.weights**2).sum())


@dataclass(frozen=True)
class _Proposal:
    root: float
    mean: np.ndarray
    covariance: np.ndarray
    prior_precision: np.ndarray
    log_prior_mass: float
    log_mass: float


def blocks(count: int, width: int) -> list[slice]:
    """Slices of `count` rows that each hold about 100,000 cells."""
    step = max(1, 100_000 // width)
    return [slice(start, start + step) for start in range(0, count, step)]


def sample_posterior(model: Model, rng: np.random.Generator, most_draws: int) -> Posterior:
    proposals = _proposals(model)
    # Flattened a little, so that a standard deviation which the approximation underrates is still tried.
    shares = softmax([0.8 * proposal.log_mass for proposal in proposals])
    draw_count = np.clip(ROWS_TIMES_DRAWS / len(model.y), FEWEST_DRAWS, most_draws)
    pair_counts = np.ceil(shares * draw_count / 2).astype(int)
    batches: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
    for _ in range(MOST_ROUNDS):
        batches += [_draw(model, proposal, count, rng) for proposal, count in zip(proposals, pair_counts, strict=True)]
        parameters, group_sd, log_weights = (np.concatenate(part) for part in zip(*batches, strict=True))
        posterior = Posterior(parameters, group_sd, softmax(log_weights))
        if posterior.effective_draws >= WANTED_EFFECTIVE_DRAWS:
            break
    if posterior.effective_draws < WANTED_EFFECTIVE_DRAWS / 5:
        message = f"The posterior rests on only {posterior.effective_draws:.0f} effective draws."
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return posterior


def _proposals(model: Model) -> list[_Proposal]:
    """One per standard deviation, from near zero up to where the posterior has faded."""
    mean = model.priors(1.0)[0]
    covariance = np.zeros((len(mean), len(mean)))
    proposals: list[_Proposal] = []
    for root in itertools.count(model.root_step / 2, model.root_step):
        proposals.append(_fit_normal(model, root, mean, covariance))
        mean, covariance = proposals[-1].mean, proposals[-1].covariance
        floor = max(proposal.log_mass for proposal in proposals) - NEGLIGIBLE_LOG_MASS
        if not proposals[-1].log_mass >= floor:
            break
    return [proposal for proposal in proposals if proposal.log_mass >= floor]


def _fit_normal(model: Model, root: float, mean: np.ndarray, covariance: np.ndarray) -> _Proposal:
    """Newton steps on the expected log density (Opper and Archambeau 2009), from a nearby solution."""
    design, df = model.design, model.prior_df
    location, scale, is_t = model.priors(root**2)
    for _ in range(100):
        logit_sd = np.sqrt(np.einsum("ij,ij->i", design @ covariance, design))
        logits = design @ mean + _NODES[:, None] * logit_sd
        probability = expit(logits)
        # A Student-t is a normal with a random precision: this is that precision's expected value.
        expected_square = (mean - location) ** 2 + covariance.diagonal()
        precision = np.where(is_t, (df + 1) / (df * scale**2 + expected_square), scale**-2)
        curvature = model.weights * (_NODE_WEIGHTS @ (probability * (1 - probability)))
        gradient = design.T @ (model.weights * (model.y - _NODE_WEIGHTS @ probability)) - precision * (mean - location)
        scaled = design * np.sqrt(curvature)[:, None]
        covariance = np.linalg.inv(scaled.T @ scaled + np.diag(precision))
        move = covariance @ gradient
        # A logit that moves far in one step overshoots.
        mean = mean + move / max(1, np.abs(design @ move).max() / 1.5)
        if gradient @ move < 0.1:
            break
    log_prior_mass = np.log(root) - model.group_sd_rate * root**2
    entropy = np.linalg.slogdet(covariance)[1] / 2
    log_mass = model.log_likelihood(mean[None])[0] + model.log_prior(mean, root**2) + entropy + log_prior_mass
    # What averaging over the fitted normal takes from the density at its mean.
    central = design @ mean
    logits = central + _NODES[:, None] * logit_sd
    log_mass -= model.weights @ (_NODE_WEIGHTS @ np.logaddexp(0, logits) - np.logaddexp(0, central))
    log_mass -= precision @ covariance.diagonal() / 2
    return _Proposal(root, mean, covariance, precision, log_prior_mass, log_mass)


def _draw(
    model: Model, proposal: _Proposal, pair_count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Mirrored pairs of draws, with their standard deviations and log importance weights."""
    group_sd = proposal.root**2
    is_t = model.priors(group_sd)[2]
    # The less the data say about a coefficient, the more of its prior's heavy tails it keeps.
    prior_share = np.minimum(proposal.prior_precision * proposal.covariance.diagonal(), 1)
    df = np.where(is_t, np.minimum(model.prior_df / prior_share, NEARLY_NORMAL_DF), NEARLY_NORMAL_DF)
    noise = rng.standard_t(df, (pair_count, len(df)))
    factor = np.linalg.cholesky(proposal.covariance)
    log_density = -(np.log1p(noise**2 / df) @ (df + 1)) / 2
    log_density -= (betaln(0.5, df / 2) + np.log(df) / 2 + np.log(factor.diagonal())).sum()
    offsets = noise @ factor.T
    parameters = proposal.mean + np.concatenate([offsets, -offsets])
    log_posterior = model.log_likelihood(parameters) + model.log_prior(parameters, group_sd) + proposal.log_prior_mass
    log_weights = log_posterior - np.tile(log_density, 2) - np.log(pair_count)
    # A grid point stands for its whole cell.
    roots = proposal.root + model.root_step * rng.uniform(-0.5, 0.5, len(parameters))
    return parameters, roots**2, log_weights
