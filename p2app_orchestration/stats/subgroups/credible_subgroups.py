"""Bayesian credible subgroup pairs (Schnell et al. 2017): who surely benefits, and who possibly does."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches

from p2app_orchestration.stats.subgroups.treatment_effects import Comparison, LeastSquares

DRAW_COUNT = 2000


@dataclass(frozen=True)
class SubgroupPair:
    """With the stated probability, every row of `exclusive` benefits, and every row that benefits is in `inclusive`."""

    exclusive: np.ndarray
    inclusive: np.ndarray


@dataclass(frozen=True)
class CredibleBand:
    """Each row's effect on each endpoint, between ends that hold for all rows and endpoints at once.

    Every pair read from one band therefore holds together with every other. Higher outcomes are better.
    """

    effect: pd.DataFrame
    low: pd.DataFrame
    high: pd.DataFrame

    def superior(self, *endpoints: Hashable) -> SubgroupPair:
        """Where the treatment is better on all of these endpoints; by default, on every one."""
        return self.non_inferior(dict.fromkeys(endpoints or self.effect.columns, 0.0))

    def non_inferior(self, margins: Mapping[Hashable, float]) -> SubgroupPair:
        """Where it is worse by less than the margin on each of these endpoints. A margin of 0 asks for superiority."""
        if not all(margin >= 0 for margin in margins.values()):
            raise ValueError(f"Expected margins of at least 0, got {dict(margins)}.")
        endpoints, limits = list(margins), -np.array(list(margins.values()))
        low, high = self.low[endpoints].to_numpy(), self.high[endpoints].to_numpy()
        return SubgroupPair(exclusive=(low > limits).all(axis=1), inclusive=(high > limits).all(axis=1))


def credible_band(comparison: Comparison, level: float = 0.95, seed: int = 0) -> CredibleBand:
    """The band for effects that are linear in the covariates, over the covariate values of the rows.

    The posterior is the large-sample one under a flat prior: a multivariate t with the sandwich covariance, which
    carries the correlation between endpoints. A row whose kind occurs in one arm only has infinite ends.
    """
    if not 0 < level < 1:
        raise ValueError(f"Expected a level between 0 and 1, got {level}.")
    profiles = np.column_stack([np.ones(len(comparison.treatment)), comparison.modifiers])
    baseline = comparison.main_terms()[:, :-1]
    design = np.column_stack([profiles * comparison.treatment[:, None], baseline])
    fit = LeastSquares(design, comparison.outcomes.to_numpy(), comparison.clusters)
    contrasts = np.column_stack([profiles, np.zeros_like(baseline)])
    effect, error = fit.estimate(contrasts)
    is_identified = ~np.isnan(effect[:, 0])
    reach = _critical_value(fit, np.unique(contrasts[is_identified], axis=0), profiles.shape[1], level, seed)
    low, high = effect - reach * error, effect + reach * error
    low[~is_identified], high[~is_identified] = -np.inf, np.inf
    return CredibleBand(*(pd.DataFrame(part, columns=comparison.outcomes.columns) for part in (effect, low, high)))


def _critical_value(fit: LeastSquares, contrasts: np.ndarray, term_count: int, level: float, seed: int) -> float:
    """The posterior quantile of the largest standardized deviation over all contrasts and endpoints."""
    random = np.random.default_rng(seed)
    influence = fit.influence[:, :term_count]
    root = np.linalg.qr(influence.reshape(len(influence), -1), mode="r")
    draws = (random.standard_normal((DRAW_COUNT, len(root))) @ root).reshape(DRAW_COUNT, term_count, -1)
    spread = np.sqrt(fit.sandwich_variances(contrasts))
    spread[spread <= 1e-6 * spread.max(axis=0, initial=0)] = np.inf  # no variance, so no deviation
    largest = np.zeros(DRAW_COUNT)
    for rows in gen_batches(len(contrasts), 500) if len(contrasts) else ():
        for endpoint, scale in enumerate(spread[rows].T):
            directions = contrasts[rows, :term_count] / scale[:, None]
            largest = np.maximum(largest, np.abs(draws[:, :, endpoint] @ directions.T).max(axis=1))
    heavy_tails = np.sqrt(fit.degrees_of_freedom / random.chisquare(fit.degrees_of_freedom, DRAW_COUNT))
    return float(np.quantile(largest * heavy_tails, level))
