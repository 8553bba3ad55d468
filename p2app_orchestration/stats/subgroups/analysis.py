"""A whole subgroup analysis, in the order that guards against chance: the interaction test comes first."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from p2app_orchestration.stats.subgroups.credible_subgroups import CredibleBand, credible_band
from p2app_orchestration.stats.subgroups.honest_tree import honest_tree
from p2app_orchestration.stats.subgroups.interaction import InteractionTest, average_effects, interaction_test
from p2app_orchestration.stats.subgroups.treatment_effects import Comparison


@dataclass(frozen=True)
class Subgroups:
    """What `find_subgroups` found.

    `leaves` are those of `honest_tree`, plus `is_claimed`. `pairs` has a row per claim and endpoint, with the shares
    of rows for which it holds `surely`, is `undecided`, and holds `surely_not`.
    """

    comparison: Comparison
    level: float
    average: pd.DataFrame
    interaction: InteractionTest
    leaves: pd.DataFrame
    leaf_of_row: np.ndarray
    band: CredibleBand
    pairs: pd.DataFrame

    @property
    def effect_varies(self) -> bool:
        """Whether the interaction test rejects a constant effect."""
        return self.interaction.p_value <= 1 - self.level

    @property
    def is_binary(self) -> bool:
        """Whether the first endpoint's effects are differences in rates."""
        return set(self.comparison.outcomes.iloc[:, 0].abs()) == {0, 1}


def find_subgroups(
    X: Any,
    outcomes: Any,
    treatment: ArrayLike,
    clusters: ArrayLike | None = None,
    level: float = 0.95,
    margins: Mapping[Hashable, float] | None = None,
    seed: int = 0,
) -> Subgroups:
    """Where a treatment (0 or 1) goes with higher outcomes. It is association unless the treatment was randomized.

    X holds a few covariates. `outcomes` is a vector or a frame of endpoints, the main one first. `margins` gives
    endpoints their non-inferiority margins. A leaf is claimed only if the interaction test rejects a constant effect
    and the leaf differs from the average on rows that had no part in drawing it.
    """
    comparison = Comparison.of(X, outcomes, treatment, clusters)
    band = credible_band(comparison, level, seed)
    average = average_effects(comparison, level)
    interaction = interaction_test(comparison)
    leaves, leaf_of_row = honest_tree(comparison, level, seed=seed)
    leaves["is_claimed"] = (interaction.p_value <= 1 - level) & (leaves.p_value <= 1 - level)
    return Subgroups(comparison, level, average, interaction, leaves, leaf_of_row, band, _pairs(band, margins or {}))


def _pairs(band: CredibleBand, margins: Mapping[Hashable, float]) -> pd.DataFrame:
    endpoints = band.effect.columns
    if unknown := [endpoint for endpoint in margins if endpoint not in endpoints]:
        raise ValueError(f"Expected margins for the endpoints {endpoints.tolist()}, got one for {unknown}.")
    claims = [(endpoint, "superior", band.superior(endpoint)) for endpoint in endpoints]
    claims += [
        (endpoint, f"non-inferior (margin {margin:g})", band.non_inferior({endpoint: margin}))
        for endpoint, margin in margins.items()
    ]
    if len(endpoints) > 1:
        claims.append(("All endpoints", "superior", band.superior()))
        if margins:
            both = band.non_inferior(dict.fromkeys(endpoints, 0.0) | dict(margins))
            claims.append(("All endpoints", "non-inferior where there is a margin, else superior", both))
    return pd.DataFrame(
        {
            "endpoint": endpoint,
            "claim": claim,
            "surely": pair.exclusive.mean(),
            "undecided": (pair.inclusive & ~pair.exclusive).mean(),
            "surely_not": (~pair.inclusive).mean(),
        }
        for endpoint, claim, pair in claims
    )
