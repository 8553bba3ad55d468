"""Crossed random effects by expectation propagation, at a cost linear in the rows.

A row's latent value is a weighted sum of the effects that it belongs to, and each kind of effect has a Normal prior
whose variance is estimated. Each membership keeps the message that its row sends to its effect. Taking that message
out gives the effect as the other rows alone would estimate it, so leave-one-out values cost nothing.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

# A kind's variance starts here, and is pulled back here with the force of this many well-measured effects.
PRIOR_VARIANCE = 0.15
PRIOR_EFFECT_COUNT = 3.0
DAMPING = 0.7


class _Kind:
    """The effects of one kind, and the messages of their memberships."""

    def __init__(self, memberships: pd.DataFrame, row_count: int) -> None:
        self.memberships = memberships
        self.row_count = row_count
        self.rows = memberships.row.to_numpy()
        self.weights = memberships.weight.to_numpy()
        self.effects, self.levels = pd.factorize(memberships.level)
        self.variance = PRIOR_VARIANCE
        self.sent_precision = np.zeros(len(memberships))
        self.sent_shift = np.zeros(len(memberships))
        self._gather()

    def _gather(self) -> None:
        self.precision = 1 / self.variance + np.bincount(self.effects, self.sent_precision)
        self.shift = np.bincount(self.effects, self.sent_shift)
        self.cavity_variance = 1 / (self.precision[self.effects] - self.sent_precision)
        self.cavity_mean = (self.shift[self.effects] - self.sent_shift) * self.cavity_variance
        self.row_mean = np.bincount(self.rows, self.weights * self.cavity_mean, self.row_count)
        self.row_variance = np.bincount(self.rows, self.weights**2 * self.cavity_variance, self.row_count)

    def update(self, slope: np.ndarray, curvature: np.ndarray) -> None:
        bend = self.weights**2 * curvature[self.rows]
        scale = 1 / (1 - bend * self.cavity_variance)
        self.sent_precision += DAMPING * (bend * scale - self.sent_precision)
        self.sent_shift += DAMPING * (
            (self.weights * slope[self.rows] + bend * self.cavity_mean) * scale - self.sent_shift
        )
        # MacKay's fixed point for the variance converges far faster than EM's when most effects have few rows.
        measured = np.sum(1 - 1 / (self.precision * self.variance))
        spread = np.sum((self.shift / self.precision) ** 2)
        self.variance = (spread + PRIOR_EFFECT_COUNT * PRIOR_VARIANCE) / (measured + PRIOR_EFFECT_COUNT)
        self._gather()


class EffectPropagation:
    """Fits effects to `memberships` (row, key, kind, level, weight); `row` counts from 0 and `key` names the row."""

    def __init__(self, memberships: pd.DataFrame, row_count: int) -> None:
        self._row_count = row_count
        self._kinds = {str(kind): _Kind(members, row_count) for kind, members in memberships.groupby("kind")}

    @property
    def variances(self) -> np.ndarray:
        return np.array([kind.variance for kind in self._kinds.values()])

    def leave_one_out(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and variance of each row's latent value, from the other rows alone."""
        zeros = np.zeros(self._row_count)
        kinds = self._kinds.values()
        return sum((kind.row_mean for kind in kinds), zeros), sum((kind.row_variance for kind in kinds), zeros)

    def update(self, slope: np.ndarray, curvature: np.ndarray) -> None:
        """One sweep, given the slope and negative curvature of each row's log evidence in its leave-one-out mean."""
        mean, variance = self.leave_one_out()
        curvature = np.clip(curvature, 0, 0.9 / np.maximum(variance, 1e-9))
        site_precision = curvature / (1 - variance * curvature)
        site_shift = (slope + mean * curvature) / (1 - variance * curvature)
        # Kinds take turns, or nested ones would each absorb the same residual.
        for kind in self._kinds.values():
            mean, variance = self.leave_one_out()
            shrinkage = 1 / (1 + variance * site_precision)
            kind.update((site_shift - site_precision * mean) * shrinkage, site_precision * shrinkage)

    def result(self) -> "PooledEffects":
        kinds = self._kinds.items()
        effects = [
            pd.DataFrame({"kind": name, "level": kind.levels, "precision": kind.precision, "shift": kind.shift})
            for name, kind in kinds
        ]
        messages = [
            kind.memberships[["key", "kind", "level"]].assign(
                sent_precision=kind.sent_precision, sent_shift=kind.sent_shift
            )
            for _, kind in kinds
        ]
        variances = {name: float(kind.variance) for name, kind in kinds}
        return PooledEffects(variances, pd.concat(effects, ignore_index=True), pd.concat(messages, ignore_index=True))


@dataclass(frozen=True)
class PooledEffects:
    variances: dict[str, float]
    effects: pd.DataFrame
    messages: pd.DataFrame

    def estimate(self, memberships: pd.DataFrame) -> pd.DataFrame:
        """Each membership's share of its row's latent value (`mean`, `variance`), without the row's own evidence.

        A level that was never seen has its prior: a mean of zero and its kind's variance.
        """
        sent = self.messages[self.messages.key.isin(memberships.key)]
        rows = memberships.merge(self.effects, on=["kind", "level"], how="left", validate="many_to_one").merge(
            sent, on=["key", "kind", "level"], how="left", validate="many_to_one"
        )
        prior = 1 / rows.kind.map(self.variances).astype(float)
        precision = rows.precision.fillna(prior) - rows.sent_precision.fillna(0)
        return rows[memberships.columns].assign(
            mean=(rows.weight * (rows["shift"].fillna(0) - rows.sent_shift.fillna(0)) / precision).fillna(0),
            variance=(rows.weight**2 / precision).fillna(0),
            is_seen=rows.precision.notna(),
        )
