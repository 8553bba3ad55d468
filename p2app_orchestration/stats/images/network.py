"""The network of Cha et al. (2017): two convolution layers, then two locally connected ones, of 16 kernels each.

A locally connected layer is a convolution whose kernels differ from place to place. Needs the extra `images`.
"""

from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
import optax
from scipy.special import expit, logit
from sklearn.utils import Tags, check_random_state, gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from p2app_orchestration.stats.two_classes import TwoClassEstimator, both_columns, encode_classes

KERNEL_COUNT = 16
BAND_COUNT = 8
BATCH_SIZE = 32
MAX_SHIFT = 3
# Seeing each image more often than this, a network learns it by heart.
MAX_PASSES, MIN_STEPS = 40, 100
# The convolution layers shrink an image this many times, and each later layer trims a place off every edge.
SHRINKAGE = 8
MIN_SIDE = 5 * SHRINKAGE
# How fast a place's own kernels and the output learn, relative to the shared kernels.
LOCAL_PACE, OUTPUT_PACE = 0.1, 3.0
# A mean response below this counts as none.
RESPONSE_FLOOR = 0.002


class Weights(NamedTuple):
    kernels: list[Any]
    biases: list[Any]
    # What each place of the last two layers adds to their kernels. Starting from 0 lets a few hundred images suffice.
    local_kernels: list[Any]
    output: Any
    intercept: Any


class ImageNetwork(TwoClassEstimator):
    """Predicts one of two classes from grey, square images: X has the shape (images, side, side).

    It trains `network_count` networks from different starts. Each of their `steps` sees 32 images, varied at random;
    few images get fewer steps. A prediction is the mean log-odds over the networks and an image's flips and turns.
    """

    def __init__(
        self, steps: int = 800, network_count: int = 2, learning_rate: float = 0.01, random_state: int | None = 0
    ) -> None:
        self.steps = steps
        self.network_count = network_count
        self.learning_rate = learning_rate
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Brightness may be on any scale, as long as all images share it."""
        X, y = validate_data(self, X, y, allow_nd=True, dtype=np.float32)
        _check_shape(X)
        self.classes_, y = encode_classes(y)
        random = check_random_state(self.random_state)
        self.brightnesses_, self.bands_ = _choose_bands(X[random.permutation(len(X))[:1000]])
        levels, labels = self._levels(X), y.astype(np.float32)
        self.networks_ = [self._trained(levels, labels, random) for _ in range(self.network_count)]
        return self

    def _trained(self, levels: np.ndarray, labels: np.ndarray, random: np.random.RandomState) -> Weights:
        weights = _first_weights(levels.shape[1], len(self.bands_), logit(labels.mean()), random)
        state = _OPTIMIZER.init(weights)
        steps = min(self.steps, max(MAX_PASSES * len(levels) // BATCH_SIZE, MIN_STEPS))
        for rate in self.learning_rate * _rise_and_fall(steps):
            rows = random.randint(len(levels), size=BATCH_SIZE)
            batch = np.stack([_varied(levels[row], random) for row in rows])
            weights, state = _train_once(weights, state, batch, self.bands_, labels[rows], rate)
        return jax.device_get(weights)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each of `classes_`."""
        check_is_fitted(self)
        X = validate_data(self, X, allow_nd=True, dtype=np.float32, reset=False)
        _check_shape(X)
        log_odds = np.empty(len(X))
        for rows in gen_batches(len(X), BATCH_SIZE):
            # JAX compiles anew for each size of batch, so the last one is filled up.
            batch = np.resize(self._levels(X[rows]), (BATCH_SIZE, *X.shape[1:]))
            views = [_log_odds(net, _turned(batch, way), self.bands_) for net in self.networks_ for way in range(8)]
            log_odds[rows] = np.mean(views, axis=0)[: rows.stop - rows.start]
        return both_columns(expit(log_odds))

    def _levels(self, images: np.ndarray) -> np.ndarray:
        """Each pixel's position among `brightnesses_`."""
        return np.interp(images, self.brightnesses_, np.arange(len(self.brightnesses_))).astype(np.float32)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


def _check_shape(images: np.ndarray) -> None:
    side = images.shape[1]
    if images.shape[1:] != (side, side) or side < MIN_SIDE or side % SHRINKAGE:
        raise ValueError(
            f"Expected the shape (images, side, side), with a side of {MIN_SIDE} or more that divides by "
            f"{SHRINKAGE}; got {images.shape}."
        )


def _choose_bands(images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rising brightnesses, and the positions of those that get an input channel: all but the background's.

    Like a radiologist's windows, bands tell one tissue from another. From plain brightness, a network this small
    learns little more than an object's size.
    """
    background = np.quantile(images, 0.5, method="lower")
    if not len(others := images[images != background]):
        raise ValueError("Expected images that show something, got one brightness on every pixel.")
    brightnesses = np.union1d(np.quantile(others, np.linspace(0, 1, BAND_COUNT), method="lower"), [background])
    return brightnesses, np.flatnonzero(brightnesses != background).astype(np.float32)


def _turned(images: np.ndarray, way: int) -> np.ndarray:
    """One of the eight ways to flip and turn a square."""
    return np.rot90(images[..., ::-1] if way >= 4 else images, way, axes=(-2, -1))


def _varied(image: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """Flipped, turned and moved by a few pixels."""
    places = np.arange(len(image))
    down, across = (places + random.randint(-MAX_SHIFT, MAX_SHIFT + 1, (2, 1))).clip(0, places[-1])
    return _turned(image[down][:, across], random.randint(8))


def _rise_and_fall(steps: int) -> np.ndarray:
    """The share of the learning rate at each step: up over the first tenth, then down to 0."""
    return np.interp(np.arange(steps) + 0.5, [0, steps / 10, steps], [0, 1, 0]).astype(np.float32)


def _first_weights(side: int, band_count: int, prior_log_odds: float, random: np.random.RandomState) -> Weights:
    """He's random start, with an output that begins at the classes' shares."""
    window = (3, 3, KERNEL_COUNT, KERNEL_COUNT)
    # A pixel lights about one band, so the first layer sums 4 × 4 inputs however many bands there are.
    first = random.normal(0, np.sqrt(2 / 16), (4, 4, band_count, KERNEL_COUNT))
    later = random.normal(0, np.sqrt(2 / (9 * KERNEL_COUNT)), (3, *window))
    places = (side // SHRINKAGE - 2, side // SHRINKAGE - 4)
    weights = Weights(
        kernels=[first, *later],
        biases=list(np.zeros((4, KERNEL_COUNT))),
        local_kernels=[np.zeros((count, count, *window)) for count in places],
        output=np.zeros(KERNEL_COUNT),
        intercept=np.array(prior_log_odds),
    )
    return jax.tree.map(lambda values: values.astype(np.float32), weights)


def _convolved(maps: jax.Array, kernels: jax.Array, stride: int) -> jax.Array:
    layout = ("NHWC", "HWIO", "NHWC")
    return jax.lax.conv_general_dilated(maps, kernels, (stride, stride), "SAME", dimension_numbers=layout)


def _halved(maps: jax.Array) -> jax.Array:
    half = maps.shape[1] // 2
    return maps.reshape(-1, half, 2, half, 2, KERNEL_COUNT).mean(axis=(2, 4))


def _locally_connected(maps: jax.Array, kernels: jax.Array) -> jax.Array:
    side = len(kernels)
    windows = [maps[:, down : down + side, across : across + side] for down in range(3) for across in range(3)]
    return jnp.einsum("nyxw,yxwk->nyxk", jnp.concatenate(windows, -1), kernels.reshape(side, side, -1, KERNEL_COUNT))


@jax.jit
def _log_odds(weights: Weights, levels: jax.Array, bands: jax.Array) -> jax.Array:
    maps = jax.nn.relu(1 - jnp.abs(levels[..., None] - bands))
    for kernels, biases, stride in zip(weights.kernels[:2], weights.biases[:2], (2, 1), strict=True):
        maps = _halved(jax.nn.relu(_convolved(maps, kernels, stride) + biases))
    for kernels, biases, local in zip(weights.kernels[2:], weights.biases[2:], weights.local_kernels, strict=True):
        maps = jax.nn.relu(_locally_connected(maps, kernels + LOCAL_PACE * local) + biases)
    # With logarithms the output can weigh ratios, such as the share of an object that is bright.
    return OUTPUT_PACE * jnp.log(RESPONSE_FLOOR + maps.mean(axis=(1, 2))) @ weights.output + weights.intercept


# The learning rate is applied afterwards, so that one compiled step serves every schedule.
_OPTIMIZER = optax.adamw(learning_rate=1.0, weight_decay=0.05)


@jax.jit
def _train_once(
    weights: Weights, state: Any, levels: jax.Array, bands: jax.Array, labels: jax.Array, rate: jax.Array
) -> tuple[Weights, Any]:
    def loss(tried: Weights) -> jax.Array:
        return optax.sigmoid_binary_cross_entropy(_log_odds(tried, levels, bands), labels).mean()

    changes, state = _OPTIMIZER.update(jax.grad(loss)(weights), state, weights)
    return jax.tree.map(lambda values, change: values + rate * change, weights, changes), state
