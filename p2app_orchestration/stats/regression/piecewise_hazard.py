"""A proportional hazards model of waiting times in days, with a smooth piecewise constant baseline.

Databases often date events by rule, so that many waits are exactly equal. Each such wait gets a bin of its own.
"""

import numpy as np

from p2app_orchestration.stats.regression.penalized_logistic import RepeatedNewton, information

BIN_COUNT = 24
# A wait shared by this share of events, give or take a leap day, is a spike and not part of the smooth curve.
SPIKE_SHARE = 0.08
MIN_SPIKE_EVENTS = 5
# Prior precisions of the log hazard's level, of its first and second differences, and of a spike's height.
LEVEL_PRECISION = 0.01
SLOPE_PRECISION = 1.0
BEND_PRECISION = 8.0
SPIKE_PRECISION = 0.01
# Without any event, the baseline stays at one event in this many days.
PRIOR_WAIT_DAYS = 1000.0


class PiecewiseHazard:
    """Fitted one Newton step at a time, since it serves inside EM, where the rows' weights keep changing."""

    def __init__(self, design: np.ndarray, days: np.ndarray, is_event: np.ndarray, coefficient_sd: float) -> None:
        spikes = _find_spikes(days[is_event])
        grid = np.linspace(0, np.sqrt(max(days.max(initial=0), BIN_COUNT**2)), BIN_COUNT + 1)[:-1] ** 2
        self._edges = np.unique(np.concatenate([grid, np.maximum(spikes - 1, 0), spikes + 2]))
        self._widths = np.diff(self._edges, append=np.inf)
        in_spike = (self._edges[:, None] >= spikes - 1) & (self._edges[:, None] < spikes + 2)
        self._basis = np.hstack([np.eye(BIN_COUNT)[np.searchsorted(grid, self._edges, side="right") - 1], in_spike])
        self._penalty = _baseline_penalty(len(spikes))
        self._precision = coefficient_sd**-2
        self._design, self._rough_design = design, design.astype(np.float32)
        # An event happens in the middle of its day.
        self._exposure = self._exposure_until(days + 0.5)
        self._event_bins = np.searchsorted(self._edges, days, side="right") - 1
        self._is_event = is_event
        self._baseline = np.zeros(self._basis.shape[1])
        self._newton = RepeatedNewton()
        self.coefficients = np.zeros(design.shape[1])

    def step(self, weights: np.ndarray) -> None:
        """Improves the baseline and then the coefficients, with rows weighted."""
        events = weights * self._is_event
        risk = weights * np.exp(self._design @ self.coefficients)
        observed = np.bincount(self._event_bins, events, len(self._edges))
        at_risk = risk @ self._exposure
        for _ in range(3):
            expected = at_risk * self._hazards()
            gradient = self._basis.T @ (observed - expected) - self._penalty @ self._baseline
            step = np.linalg.solve(information(self._basis, expected, 0) + self._penalty, gradient)
            self._baseline += np.clip(step, -1.5, 1.5)
        expected = risk * (self._exposure @ self._hazards())
        gradient = self._design.T @ (events - expected) - self._precision * self.coefficients
        step = self._newton.step(lambda: information(self._rough_design, expected, self._precision), gradient)
        self.coefficients += np.clip(step, -0.2, 0.2)

    def fitted_survival(self) -> np.ndarray:
        """The probability that each fitted row waits longer than it was seen to."""
        return np.exp(-(self._exposure @ self._hazards()) * np.exp(self._design @ self.coefficients))

    def survival(self, design: np.ndarray, days: np.ndarray) -> np.ndarray:
        """The probability of no event up to the end of day `days`; 1 for a day before the start."""
        return np.exp(-(self._exposure_until(days + 1) @ self._hazards()) * np.exp(design @ self.coefficients))

    def _hazards(self) -> np.ndarray:
        return np.exp(self._basis @ self._baseline) / PRIOR_WAIT_DAYS

    def _exposure_until(self, days: np.ndarray) -> np.ndarray:
        return np.clip(days[:, None] - self._edges, 0, self._widths)


def _find_spikes(event_days: np.ndarray) -> np.ndarray:
    spikes: list[float] = []
    values, counts = np.unique(event_days, return_counts=True)
    for index in np.argsort(-counts, kind="stable")[: int(1 / SPIKE_SHARE)]:
        near_count = counts[np.abs(values - values[index]) <= 1].sum()
        is_new = all(abs(values[index] - spike) > 2 for spike in spikes)
        if is_new and near_count >= max(MIN_SPIKE_EVENTS, SPIKE_SHARE * len(event_days)):
            spikes.append(values[index])
    return np.array(spikes)


def _baseline_penalty(spike_count: int) -> np.ndarray:
    identity = np.eye(BIN_COUNT)
    slope, bend = np.diff(identity, axis=0), np.diff(identity, n=2, axis=0)
    penalty = SPIKE_PRECISION * np.eye(BIN_COUNT + spike_count)
    penalty[:BIN_COUNT, :BIN_COUNT] = (
        LEVEL_PRECISION * identity + SLOPE_PRECISION * slope.T @ slope + BEND_PRECISION * bend.T @ bend
    )
    return penalty
