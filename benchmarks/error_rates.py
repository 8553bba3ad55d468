"""Simulations with a known truth, which measure how often screening and subgroups are wrong. `slides` runs them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri

from p2app_orchestration.stats.screening.marginal_tests import marginal_tests
from p2app_orchestration.stats.screening.selection import learn_and_confirm, select
from p2app_orchestration.stats.subgroups.analysis import find_subgroups


def false_share(picked: np.ndarray, is_true: np.ndarray) -> float:
    return (picked & ~is_true).sum() / max(picked.sum(), 1)


def correlated_numbers(random: np.random.Generator) -> tuple:
    """100 rows; 500 columns in blocks of ten with correlation 0.5; one block is real."""
    y, is_true = np.arange(100) % 2, np.arange(500) < 10
    X = (random.normal(size=(100, 500)) + random.normal(size=(100, 50)).repeat(10, axis=1)) / np.sqrt(2)
    return X + 0.8 * np.outer(y, is_true), y, None, is_true


def rare_indicators(random: np.random.Generator, cluster_size: int = 1) -> tuple:
    """1,500 clusters whose rows share 2,000 rare indicators and half of their luck; 10 indicators are real."""
    rates = np.concatenate([np.full(10, 0.03), np.geomspace(0.001, 0.03, 1990)])
    counts = random.binomial(1500, rates)
    cells = random.integers(1500, size=counts.sum()), np.repeat(np.arange(2000), counts)
    carried = (sparse.csr_array((np.ones(counts.sum()), cells), shape=(1500, 2000)) > 0).astype(float)
    clusters, is_true = np.repeat(np.arange(1500), random.geometric(1 / cluster_size, 1500)), np.arange(2000) < 10
    luck = (random.normal(size=1500)[clusters] + random.normal(size=len(clusters))) / np.sqrt(2)
    X = carried[clusters]
    return X, X @ is_true + luck > ndtri(0.92), clusters, is_true


def fdr(repeats: int = 150) -> pd.DataFrame:
    """At a nominal 10%: the mean share of picks that are false, and the share of real columns that are found."""
    settings = {
        "correlated numbers": correlated_numbers,
        "rare indicators": rare_indicators,
        "rare indicators, clustered": lambda random: rare_indicators(random, cluster_size=3),
    }
    rows = []
    for name, draw in settings.items():
        for seed in range(repeats):
            X, y, clusters, is_true = draw(np.random.default_rng(seed))
            table = learn_and_confirm(X, y, clusters=clusters).table.sort_index()
            picks = {"Benjamini-Hochberg": table.q_value <= 0.1, "learn and confirm": table.is_confirmed}
            if name.endswith("clustered"):
                picks["Benjamini-Hochberg, clusters ignored"] = select(
                    marginal_tests(X, y).p_value, "benjamini_hochberg"
                )
            rows += [
                {"data": name, "rule": rule, "false": false_share(picked, is_true), "found": picked[is_true].mean()}
                for rule, picked in picks.items()
            ]
    by_rule = pd.DataFrame(rows).groupby(["data", "rule"], sort=False)
    return by_rule.mean().assign(**{"standard error of false": by_rule.false.sem()})


@dataclass(frozen=True)
class Trial:
    """Two correlated endpoints on four covariates. The first's effect is `base + slope * x0`, the second's 0."""

    size: int = 400
    is_binary: bool = False
    base: float = 0.2
    slope: float = 0.0
    cluster_size: int = 1
    is_confounded: bool = False

    def errors(self, seed: int) -> dict[str, bool]:
        """What one simulated trial's analysis claims, and where it is wrong."""
        random = np.random.default_rng(seed)
        clusters = np.arange(self.size) // self.cluster_size

        def shared(values: np.ndarray) -> np.ndarray:
            return values[clusters]

        X = np.column_stack(
            [
                shared(random.uniform(-1, 1, self.size)),
                random.normal(size=self.size),
                shared(random.random(self.size) < 0.5),
                random.random(self.size) < 0.15,
            ]
        )
        is_treated = shared(random.random(self.size)) < (0.4 + 0.25 * X[:, 0] if self.is_confounded else 0.5)
        effects = np.column_stack([self.base + self.slope * X[:, 0], np.zeros(self.size)])
        means = (0.3 + 0.1 * X[:, 0] + 0.1 * X[:, 2])[:, None] + effects * is_treated[:, None]
        noise = (shared(random.normal(size=(self.size, 1))) + random.normal(size=(self.size, 2))) / np.sqrt(2)
        # The treated arm is noisier, which a classical test would not allow for.
        outcomes = noise < ndtri(means) if self.is_binary else means + noise * (0.4 + 0.2 * is_treated[:, None])
        found = find_subgroups(X, outcomes, is_treated, clusters, seed=seed)
        claims = [(found.band.superior(0), effects[:, 0] > 0), (found.band.superior(1), effects[:, 1] > 0)]
        claims.append((found.band.non_inferior({0: 0.1}), effects[:, 0] > -0.1))
        return {
            "interaction found": found.effect_varies,
            "subgroup claimed": found.leaves.is_claimed.any(),
            "band misses": ((found.band.low > effects) | (found.band.high < effects)).any(axis=None),
            "a pair is wrong": any((p.exclusive & ~truth).any() or (truth & ~p.inclusive).any() for p, truth in claims),
        }

    def rates(self, repeats: int) -> pd.Series:
        return pd.DataFrame(self.errors(seed) for seed in range(repeats)).mean()


def subgroups(repeats: int = 200) -> pd.DataFrame:
    """At a level of 95%: the share of simulated trials with each finding."""
    trials = {
        "constant, numeric, 100 rows": Trial(size=100),
        "constant, binary, 400 rows": Trial(is_binary=True),
        "constant, binary, confounded, 100 clusters of 4": Trial(is_binary=True, cluster_size=4, is_confounded=True),
        "varying, numeric, 400 rows": Trial(base=0.1, slope=0.5),
        "varying, binary, 800 rows": Trial(size=800, is_binary=True, base=0.1, slope=0.28),
    }
    return pd.DataFrame({name: trial.rates(repeats) for name, trial in trials.items()}).T.rename_axis("effect")
