"""Logistic regression with fractional labels, an offset and a Normal prior per coefficient.

scikit-learn's solvers take none of the three, and cost more to call than these small problems cost to solve.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lu_factor, lu_solve
from scipy.special import expit

MAX_STEPS = 50
TOLERANCE = 1e-6
# Far from the optimum a full Newton step can overshoot, so no row's logit moves by more than this at once.
MAX_LOGIT_CHANGE = 4.0
STEPS_PER_HESSIAN = 5


def fit_penalized_logistic(
    design: np.ndarray,
    labels: np.ndarray,
    precision: np.ndarray | float,
    weights: np.ndarray | float = 1.0,
    offset: np.ndarray | float = 0.0,
    start: np.ndarray | None = None,
    tolerance: float = TOLERANCE,
) -> np.ndarray:
    """The posterior mode under independent Normal(0, 1 / precision) priors. It stops after a step below `tolerance`."""
    # With few columns, products are several times faster when each column is contiguous.
    design = np.asfortranarray(design)
    coefficients = np.zeros(design.shape[1]) if start is None else start
    for _ in range(MAX_STEPS):
        fitted = expit(design @ coefficients + offset)
        gradient = design.T @ (weights * (labels - fitted)) - precision * coefficients
        step = bounded_step(design, information(design, weights * fitted * (1 - fitted), precision), gradient)
        coefficients = coefficients + step
        if np.abs(step).max(initial=0) < tolerance:
            break
    return coefficients


def information(design: np.ndarray, curvature: np.ndarray, precision: np.ndarray | float) -> np.ndarray:
    """The negative Hessian of the log posterior, given each row's curvature.

    A single-precision design halves the cost where the Hessian only steers a step, and does not move the optimum.
    """
    scaled = design * np.sqrt(curvature, dtype=design.dtype)[:, None]
    return scaled.T @ scaled + precision * np.eye(design.shape[1])


def bounded_step(design: np.ndarray, hessian: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """A Newton step, shortened if it would move a row's linear predictor too far."""
    step = np.linalg.solve(hessian, gradient)
    return step / max(1.0, np.abs(design @ step).max(initial=0) / MAX_LOGIT_CHANGE)


class RepeatedNewton:
    """Newton steps inside EM. The Hessian costs most and soon changes little, so it serves for several steps."""

    def __init__(self) -> None:
        self._steps = 0

    def step(self, hessian: Callable[[], np.ndarray], gradient: np.ndarray) -> np.ndarray:
        if self._steps < STEPS_PER_HESSIAN or self._steps % STEPS_PER_HESSIAN == 0:
            self._factors = lu_factor(hessian())
        self._steps += 1
        return lu_solve(self._factors, gradient)


def log_losses(labels: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """Each row's log-loss; labels may be fractional."""
    return np.logaddexp(0, logits) - labels * logits
