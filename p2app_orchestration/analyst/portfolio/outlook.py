"""How many of a portfolio's pairs will be approved, by when, and what that is worth.

Expected values are exact sums. Ranges come from draws, in which each pair has one score that says how far it gets.
"""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
from scipy.special import ndtri

from p2app_orchestration.analyst.portfolio.holdings import AMOUNTS, Holdings
from p2app_orchestration.analyst.portfolio.value import Valuation
from p2app_orchestration.stats.dependent_events import draw_scores

# How closely the scores of two pairs go together: of any two, since the forecast's level may be off, and more for each
# thing that they share. With these, 90% ranges hold the truth about that often on simulated industries.
CORRELATIONS = {"all": 0.012, "drug_id": 0.12, "mechanisms": 0.05, "owner": 0.02, "indication_id": 0.02}
# A large portfolio's totals are smooth, and need fewer draws.
MOST_DRAWS, FEWEST_DRAWS, MOST_CELLS = 20_000, 2_000, 40_000_000
YEARS = 10
EVER = "ever"
QUANTILES = {"low": 0.05, "median": 0.5, "high": 0.95}


@dataclass(frozen=True)
class Worth:
    valuation: Valuation
    # In each draw: the approved pairs' values as given, and the net present value.
    values: np.ndarray
    net_values: np.ndarray


@dataclass(frozen=True)
class Portfolio:
    # With `risk_adjusted_value`, `rnpv` and its parts, and `share_of_risk`, if any amount was given.
    pairs: pd.DataFrame
    left_out: pd.DataFrame
    # A row for each of the first YEARS anniversaries of the cutoff date, and one for EVER.
    by_year: pd.DataFrame
    # The probability of each number of approvals (rows) by each of those dates (columns).
    distribution: pd.DataFrame
    # The standard deviation of the eventual number, and what it would be if pairs were independent.
    spread: float
    independent_spread: float
    draw_count: int
    worth: Worth | None

    @property
    def rows(self) -> pd.DataFrame:
        """All of its pairs, those without a number last."""
        unscored = self.left_out[self.left_out.is_held].filter(list(self.pairs))
        return pd.concat([self.pairs, unscored], ignore_index=True) if len(unscored) else self.pairs


def groups_of(pairs: pd.DataFrame) -> list[np.ndarray]:
    """For each of CORRELATIONS. A pair whose owner or mechanism is unknown shares it only with its own drug."""
    labels = pairs.assign(all="").reindex(columns=list(CORRELATIONS)).astype("str")
    return [pd.factorize(labels[name].fillna("drug " + labels.drug_id))[0] for name in CORRELATIONS]


def outlook_of(holdings: Holdings, day: date, discount_rate: float, seed: int = 0) -> Portfolio:
    pairs, valuation = holdings.pairs, Valuation.of(holdings, day, discount_rate)
    draw_count = int(np.clip(MOST_CELLS // len(pairs), FEWEST_DRAWS, MOST_DRAWS))
    approvals, values, net_values, risks = _draw(holdings, valuation, draw_count, np.random.default_rng(seed))

    days = [pd.Timestamp(day) + pd.DateOffset(years=year) for year in range(1, YEARS + 1)]
    labels = [*(f"{day:%Y-%m-%d}" for day in days), EVER]
    chances = valuation.chance[:, None] * holdings.timing[:, [*range(YEARS), -1]]
    quantiles = np.quantile(approvals, list(QUANTILES.values()), axis=0, method="inverted_cdf")
    by_year = pd.DataFrame(
        {"by": labels, "expected": chances.sum(axis=0), **dict(zip(QUANTILES, quantiles, strict=True))}
    ).assign(prob_at_least_one=(approvals > 0).mean(axis=0))
    shares = [np.bincount(column, minlength=approvals.max() + 1) / draw_count for column in approvals.T]
    distribution = pd.DataFrame(dict(zip(labels, shares, strict=True))).rename_axis("approvals")

    worth = Worth(valuation, values, net_values) if pairs[AMOUNTS].notna().any(axis=None) else None
    if worth:
        by_year["risk_adjusted_value"] = valuation.value @ chances
        pairs = pairs.assign(
            risk_adjusted_value=pairs.value * pairs.prob_approval, **valuation.per_pair(), share_of_risk=risks
        )
    spreads = float(approvals[:, -1].std()), float(np.sqrt(valuation.chance @ (1 - valuation.chance)))
    pairs = pairs if worth else pairs.drop(columns=AMOUNTS)
    return Portfolio(pairs, holdings.left_out, by_year, distribution, *spreads, draw_count, worth)


def _draw(
    holdings: Holdings, valuation: Valuation, draw_count: int, random: np.random.Generator
) -> tuple[np.ndarray, ...]:
    """Per draw: the approvals by each date, their values and the net present value. Per pair: its share of the risk."""
    passes, reaches = ndtri(valuation.chance).astype(np.float32), ndtri(valuation.reach).astype(np.float32)
    # All pairs' curves end to end, so that one search finds each approval's year.
    curves = (np.arange(len(passes))[:, None] + holdings.timing).ravel()
    costs, expected = valuation.present_costs.astype(np.float32), valuation.per_pair().rnpv.sum()
    counts, values, net_values, covariances = [], [], [], np.zeros(len(passes))
    for scores in draw_scores(groups_of(holdings.pairs), list(CORRELATIONS.values()), draw_count, random):
        size, (rows, draws) = scores.shape[1], np.nonzero(scores < passes[:, None])
        years = np.searchsorted(curves, rows + random.uniform(1e-9, 1 - 1e-9, len(rows))) % holdings.timing.shape[1]
        cells = draws * (YEARS + 1) + np.minimum(years, YEARS)
        counts.append(np.bincount(cells, minlength=size * (YEARS + 1)).reshape(size, -1))
        values.append(np.bincount(draws, valuation.value[rows], size))
        net = np.zeros_like(scores)
        net[rows, draws] = valuation.value[rows] * valuation.discounts[years]
        for phase in np.flatnonzero(costs.any(axis=0)):
            net -= costs[:, [phase]] * (scores < reaches[:, [phase]])
        net_values.append(net.sum(axis=0, dtype=float))
        covariances += net @ (net_values[-1] - expected).astype(np.float32)
    net_value = np.concatenate(net_values)
    covariances -= valuation.per_pair().rnpv.to_numpy() * (net_value - expected).sum()
    risks = covariances / covariances.sum() if net_value.std() > 0 else np.zeros(len(passes))
    return np.concatenate(counts).cumsum(axis=1), np.concatenate(values), net_value, risks
