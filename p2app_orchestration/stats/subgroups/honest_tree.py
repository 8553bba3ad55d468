"""A tree of subgroups with honest splitting: one half of the rows draws the groups, the other measures them."""

from collections.abc import Hashable, Iterator

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.linear_model import RidgeCV
from sklearn.tree import DecisionTreeRegressor

from p2app_orchestration.stats.clusters import random_half
from p2app_orchestration.stats.subgroups.treatment_effects import MIN_CELL_SIZE, Comparison, LeastSquares

MIN_LEAF_SHARE = 0.1

# Per covariate, the cuts that a leaf lies above and up to.
_Bounds = dict[Hashable, tuple[str | None, str | None]]


def honest_tree(
    comparison: Comparison, level: float = 0.95, max_depth: int = 2, seed: int = 0
) -> tuple[pd.DataFrame, np.ndarray]:
    """The leaves for the first endpoint, and each row's position among them.

    A leaf has its `rule` and `share` of all rows; its `treated_count` and `control_count` in the measuring half; its
    `effect` with `low` and `high`, which hold for all leaves at once; and the `p_value`, adjusted for the number of
    leaves, of its difference from the average of the leaves. With too few rows of an arm it has no estimate.
    """
    is_drawing = random_half(comparison.clusters, seed, strata=comparison.treatment)
    rules, masks = zip(*_draw(comparison, is_drawing, max_depth, seed), strict=True)
    membership = np.column_stack(masks)
    leaves = _measure(comparison, membership, ~is_drawing, level)
    leaves.insert(0, "rule", rules)
    return leaves, membership.argmax(axis=1)


def _draw(comparison: Comparison, rows: np.ndarray, max_depth: int, seed: int) -> Iterator[tuple[str, np.ndarray]]:
    """Each leaf's rule and rows. The tree minimises Nie and Wager's R-loss, which discounts what covariates predict."""
    everyone = np.ones(len(rows), dtype=bool)
    names = comparison.modifiers.columns
    if names.empty:
        yield "All rows", everyone
        return
    covariates, scaled = comparison.covariates[names], comparison.standardized.to_numpy()[rows]
    outcome, arm = (
        target - RidgeCV(np.logspace(-1, 5, 13)).fit(scaled, target).predict(scaled)
        for target in (stats.zscore(comparison.outcomes.iloc[:, 0].to_numpy())[rows], comparison.treatment[rows])
    )
    arm[arm == 0] = 1e-9
    tree = DecisionTreeRegressor(
        max_depth=max_depth,
        min_samples_leaf=4 * MIN_CELL_SIZE,
        min_weight_fraction_leaf=MIN_LEAF_SHARE,
        random_state=seed,
    )
    # Ranks keep their order in the tree's single precision, whatever the unit.
    ranks = covariates.rank(method="dense").to_numpy()
    nodes = tree.fit(ranks[rows], outcome / arm, sample_weight=arm**2).tree_
    losses = nodes.impurity * nodes.weighted_n_node_samples
    gains = losses - losses[nodes.children_left] - losses[nodes.children_right]
    # The first split is always measured. A later one must gain more than the best of ten cuts per covariate would
    # by chance, since every leaf costs the others precision.
    chance_gain = 2 * np.log(10 * len(names)) * outcome.var()

    def descend(node: int, bounds: _Bounds, inside: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        if nodes.children_left[node] < 0 or (bounds and gains[node] < chance_gain):
            yield (
                " and ".join(_condition(covariates[name], *ends) for name, ends in bounds.items()) or "All rows",
                inside,
            )
            return
        name, is_low = names[nodes.feature[node]], ranks[:, nodes.feature[node]] <= nodes.threshold[node]
        (above, up_to), cut = bounds.get(name, (None, None)), _shortest_cut(covariates[name], is_low)
        yield from descend(nodes.children_left[node], bounds | {name: (above, cut)}, inside & is_low)
        yield from descend(nodes.children_right[node], bounds | {name: (cut, up_to)}, inside & ~is_low)

    yield from descend(0, {}, everyone)


def _shortest_cut(values: pd.Series, is_low: np.ndarray) -> str:
    """The number with the fewest digits that divides the rows as a split does."""
    below, above = values[is_low].max(), values[~is_low].min()
    roundings = (float(f"{(below + above) / 2:.{digits}g}") for digits in range(1, 16))
    is_whole = (values % 1 == 0).all()
    return f"{below if is_whole else next((cut for cut in roundings if below <= cut < above), below):.15g}"


def _condition(values: pd.Series, above: str | None, up_to: str | None) -> str:
    if set(values) == {0, 1}:
        return str(values.name) if above else f"not ({values.name})"
    if above and up_to:
        return f"{above} < {values.name} ≤ {up_to}"
    return f"{values.name} > {above}" if above else f"{values.name} ≤ {up_to}"


def _measure(comparison: Comparison, membership: np.ndarray, rows: np.ndarray, level: float) -> pd.DataFrame:
    inside, is_treated = membership[rows], comparison.treatment[rows, None] == 1
    treated_count, control_count = (inside & is_treated).sum(axis=0), (inside & ~is_treated).sum(axis=0)
    leaves = pd.DataFrame(
        {"share": membership.mean(axis=0), "treated_count": treated_count, "control_count": control_count}
    )
    design = np.column_stack([inside & is_treated, inside, comparison.standardized.to_numpy()[rows]])
    fit = LeastSquares(design, comparison.outcomes.to_numpy()[rows, :1], comparison.clusters[rows])
    contrasts = np.eye(design.shape[1])[: len(leaves)]
    effect, error = (column[:, 0] for column in fit.estimate(contrasts))
    is_measured = (np.minimum(treated_count, control_count) >= MIN_CELL_SIZE) & ~np.isnan(effect)
    measured_count = max(is_measured.sum(), 1)
    margin = stats.t.isf((1 - level) / 2 / measured_count, fit.degrees_of_freedom) * error
    p_values = np.full(len(leaves), np.nan)
    if measured_count > 1:
        average = np.average(contrasts, axis=0, weights=leaves.share * is_measured)
        gap, gap_error = (column[:, 0] for column in fit.estimate(contrasts - average))
        # Two leaves differ from their average together: that is one test.
        test_count = 1 if measured_count == 2 else measured_count
        p_values = np.minimum(2 * test_count * stats.t.sf(np.abs(gap) / gap_error, fit.degrees_of_freedom), 1)
    estimates = pd.DataFrame({"effect": effect, "low": effect - margin, "high": effect + margin, "p_value": p_values})
    return leaves.join(estimates[is_measured])
