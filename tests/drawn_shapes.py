"""Images for the network's tests."""

from importlib.util import find_spec

import numpy as np

from tests.requirements import required


def require_images_extra():
    required(find_spec("jax") and find_spec("optax"), 'the extra is missing: pip install ".[images]"')


def discs_and_rings(count, side=64, seed=0):
    """8-bit images and whether each is a ring. Both kinds have the same areas and brightnesses."""
    random = np.random.default_rng(seed)
    is_ring = np.arange(count) % 2 == 1
    down, across, radius = random.uniform([0.4, 0.4, 0.1], [0.6, 0.6, 0.18], (count, 3)).T[..., None, None] * side
    distances = (np.arange(side)[:, None] - down) ** 2 + (np.arange(side) - across) ** 2
    hole = 1.5 * radius**2 * is_ring[:, None, None]
    is_inside = (hole <= distances) & (distances < hole + radius**2)
    return (is_inside * random.integers(100, 256, is_inside.shape)).astype(np.uint8), is_ring
