"""Which of four courses a pair takes: with or without phase 3, and then approved or failed.

Three logistic gates decide it. They share one hidden quality per pair, pooled over its drug, mechanisms, sponsors
and disease, and integrated out by quadrature.
"""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
from scipy.linalg import block_diag

from p2app_orchestration.stats.quadrature import normal_quadrature
from p2app_orchestration.stats.regression.penalized_logistic import RepeatedNewton, information

# The courses: fails early, approved early, fails after phase 3, approved after phase 3.
IS_APPROVED = np.array([False, True, False, True])
HAS_PHASE3 = np.array([False, False, True, True])

GATES = ("reaches_phase3", "approved_without_phase3", "approved_with_phase3")
# Per gate: the courses that come to it, and those that pass it.
_COMES = np.array([np.ones(4), ~HAS_PHASE3, HAS_PHASE3], dtype=float)
_PASSES = np.array([HAS_PHASE3, ~HAS_PHASE3 & IS_APPROVED, HAS_PHASE3 & IS_APPROVED], dtype=float)

_NODES, _NODE_WEIGHTS = normal_quadrature(7)

INTERCEPT_SD = 2.0
# A term's effect is what the gates have in common plus each gate's own part, so a gate with few pairs borrows.
SHARED_SD = 0.2
OWN_SD = 0.08
LOADING_SD = 0.3
# The logit that stands for a gate already passed.
CERTAIN = 12.0


@dataclass
class Gates:
    """`coefficients` has a row per gate, the intercept first. `loadings` scale the hidden quality at each gate."""

    coefficients: np.ndarray
    loadings: np.ndarray = field(default_factory=lambda: np.ones(len(GATES)))
    _newton: RepeatedNewton = field(default_factory=RepeatedNewton, init=False, repr=False)

    def logits(self, design: np.ndarray, in_phase3: np.ndarray) -> np.ndarray:
        """Per gate and pair, without the hidden quality."""
        logits = self.coefficients @ design.T
        logits[0, in_phase3] = CERTAIN
        return logits

    def course_probabilities(self, logits: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """Per course and pair, over a hidden quality of this mean and variance."""
        return _NODE_WEIGHTS @ _courses(self._passing(logits, _quality(mean, variance)))

    def improve(
        self,
        design: np.ndarray,
        logits: np.ndarray,
        hidden: tuple[np.ndarray, np.ndarray],
        evidence: np.ndarray,
        visibility: np.ndarray | None,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """One EM step. Returns each pair's prior and posterior by course, and its log evidence's slope and curvature.

        `evidence` is the likelihood of what was seen under each course. `visibility`, if given, is each course's
        probability of being in the data at all.
        """
        mean, variance = hidden
        quality = _quality(mean, variance)
        passing = self._passing(logits, quality)
        prior = _courses(passing) * _NODE_WEIGHTS[:, None]
        posterior = _normalised(prior * evidence[:, None])
        net = posterior if visibility is None else posterior - _normalised(prior * visibility[:, None])

        residuals = np.tensordot(_PASSES, net, 1) - np.tensordot(_COMES, net, 1) * passing
        curvatures = np.tensordot(_COMES, posterior, 1) * passing * (1 - passing)
        self._step_coefficients(design, residuals.sum(axis=1), curvatures.sum(axis=1))
        gradient = (residuals * quality).sum(axis=(1, 2)) - (self.loadings - 1) / LOADING_SD**2
        # The first gate sets the scale of the hidden quality.
        self.loadings[1:] += (gradient / ((curvatures * quality**2).sum(axis=(1, 2)) + LOADING_SD**-2))[1:]

        slope, curvature = _derivatives(posterior.sum(axis=0), variance)
        if visibility is not None:
            unseen = _derivatives((posterior - net).sum(axis=0), variance)
            slope, curvature = slope - unseen[0], curvature - unseen[1]
        return prior.sum(axis=1), posterior.sum(axis=1), slope, curvature

    def _passing(self, logits: np.ndarray, quality: np.ndarray) -> np.ndarray:
        # Several times faster than SciPy's `expit`.
        return 1 / (1 + np.exp(-logits[:, None] - self.loadings[:, None, None] * quality))

    def _step_coefficients(self, design: np.ndarray, residuals: np.ndarray, curvatures: np.ndarray) -> None:
        precision = _prior_precision(design.shape[1])

        def hessian() -> np.ndarray:
            rough_design = design.astype(np.float32)
            return precision + block_diag(*(information(rough_design, curvature, 0) for curvature in curvatures))

        step = self._newton.step(hessian, (residuals @ design).ravel() - precision @ self.coefficients.ravel())
        # No coefficient moves by more than one at once.
        self.coefficients += step.reshape(self.coefficients.shape) / max(1.0, np.abs(step).max())


@cache
def _prior_precision(size: int) -> np.ndarray:
    is_intercept, identity = np.arange(size) == 0, np.eye(len(GATES))
    terms = np.kron(np.linalg.inv(SHARED_SD**2 + OWN_SD**2 * identity), np.diag(~is_intercept))
    return terms + np.kron(identity / INTERCEPT_SD**2, np.diag(is_intercept))


def _quality(mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    return mean + _NODES[:, None] * np.sqrt(variance)


def _courses(passing: np.ndarray) -> np.ndarray:
    phase3, early, late = passing
    return np.stack([(1 - phase3) * (1 - early), (1 - phase3) * early, phase3 * (1 - late), phase3 * late])


def _normalised(joint: np.ndarray) -> np.ndarray:
    return joint / joint.sum(axis=(0, 1))


def _derivatives(node_weights: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slope and negative curvature of a log evidence in the prior mean, from the posterior's moments."""
    first, second = _NODES @ node_weights, _NODES**2 @ node_weights
    return first / np.sqrt(variance), (1 - second + first**2) / variance
