"""Expectations over a standard Normal variable."""

import numpy as np


def normal_quadrature(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Gauss-Hermite nodes, and weights that sum to one.

    >>> nodes, weights = normal_quadrature(7)
    >>> [round(float(weights @ nodes**power), 9) for power in (0, 2, 4)]
    [1.0, 1.0, 3.0]
    """
    nodes, weights = np.polynomial.hermite_e.hermegauss(count)
    return nodes, weights / weights.sum()
