"""The first step of a subgroup analysis: is there evidence that the effect varies at all?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg, stats

from p2app_orchestration.stats.clusters import cluster_sums
from p2app_orchestration.stats.subgroups.treatment_effects import Comparison, LeastSquares


@dataclass(frozen=True)
class InteractionTest:
    """`p_value` tests a constant effect on the first endpoint.

    `table` has a row per covariate, strongest first: `name`, `z` (positive if the effect grows with it), `p_value`
    and Bonferroni's `adjusted_p_value`.
    """

    p_value: float
    table: pd.DataFrame


def interaction_test(comparison: Comparison) -> InteractionTest:
    """Robust score tests of treatment × covariate terms.

    Half of the level goes to the strongest single covariate and half to all jointly, so the test has power against
    one strong modifier and against many weak ones.
    """
    modifiers = comparison.modifiers
    products = modifiers.to_numpy() * comparison.treatment[:, None]
    targets = np.column_stack([comparison.outcomes.iloc[:, 0], products])
    design = comparison.main_terms()
    leftovers = targets - design @ linalg.lstsq(design, targets, cond=1e-9)[0]
    residuals, products = leftovers[:, :1], leftovers[:, 1:]
    is_testable = (products.std(axis=0) > 1e-8) & (residuals.std() > 1e-8 * targets[:, 0].std())
    products = products[:, is_testable]

    scores = cluster_sums(comparison.clusters) @ (products * residuals)
    z = scores.sum(axis=0) / np.sqrt((scores**2).sum(axis=0))
    p_values = 2 * stats.norm.sf(np.abs(z))
    table = pd.DataFrame({"name": modifiers.columns[is_testable], "z": z, "p_value": p_values})
    table = table.assign(adjusted_p_value=np.minimum(p_values * len(z), 1)).sort_values("p_value", kind="stable")
    if table.empty:
        return InteractionTest(1.0, table)
    inverse, rank = linalg.pinvh(scores.T @ scores, rtol=1e-10, return_rank=True)
    joint = stats.chi2.sf(scores.sum(axis=0) @ inverse @ scores.sum(axis=0), rank)
    strongest = table.adjusted_p_value.min()
    return InteractionTest(float(strongest if len(z) == 1 else min(1, 2 * joint, 2 * strongest)), table)


def average_effects(comparison: Comparison, level: float = 0.95) -> pd.DataFrame:
    """Per endpoint, the `effect` over all rows, adjusted for the covariates, with its interval's `low` and `high`."""
    main_terms = comparison.main_terms()
    design = np.column_stack([main_terms, comparison.modifiers.to_numpy() * comparison.treatment[:, None]])
    for terms in (design, main_terms):
        # Where some kind of row occurs in one arm only, the average is identified under a constant effect alone.
        fit = LeastSquares(terms, comparison.outcomes.to_numpy(), comparison.clusters)
        (effect,), (error,) = fit.estimate(np.eye(terms.shape[1])[[main_terms.shape[1] - 1]])
        if not np.isnan(effect).any():
            margin = stats.t.isf((1 - level) / 2, fit.degrees_of_freedom) * error
            ends = {"low": effect - margin, "high": effect + margin}
            return pd.DataFrame({"endpoint": comparison.outcomes.columns, "effect": effect, **ends})
    raise ValueError("The covariates determine the treatment, so its effect cannot be told from theirs.")
