"""What a random forest relies on: single features, parent-child pairs, and the outcome rates that they separate."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.ensemble import RandomForestClassifier

MOST_THRESHOLDS = 200
# More rows for each tree hardly change what the forest as a whole relies on.
MAX_ROWS_PER_TREE = 8000


def fit_forest(X: pd.DataFrame, y: ArrayLike, n_estimators: int = 200, random_state: int = 0) -> RandomForestClassifier:
    """A forest to read rather than to predict with: its leaves are large enough that few splits are noise."""
    leaf = int(np.clip(len(X) // 100, 1, 20))
    rows = MAX_ROWS_PER_TREE if len(X) > MAX_ROWS_PER_TREE else None
    forest = RandomForestClassifier(n_estimators, min_samples_leaf=leaf, max_samples=rows, random_state=random_state)
    return forest.fit(X, y)


def feature_importances(forest: RandomForestClassifier) -> pd.DataFrame:
    """A row per feature, best first: `feature`, `importance` (its share of the gain) and `split_count`."""
    used = np.concatenate([tree.tree_.feature for tree in forest.estimators_])
    table = pd.DataFrame(
        {
            "feature": forest.feature_names_in_,
            "importance": forest.feature_importances_,
            "split_count": np.bincount(used[used >= 0], minlength=forest.n_features_in_),
        }
    )
    return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def feature_pairs(forest: RandomForestClassifier) -> pd.DataFrame:
    """A row per two features of which one splits directly below the other, in either order, best first.

    `first` and `second` name them, `count` is how often they meet and `tree_share` in what share of the trees.
    `mean_gain` is the lower split's fall in impurity, that is, what it adds to the upper one; `importance` is the sum
    of those as a share of the forest's gain. Two strong features rank high even if their effects only add up.
    """
    edges, total_gain = [], 0.0
    for number, estimator in enumerate(forest.estimators_):
        tree = estimator.tree_
        left, right, is_split = tree.children_left, tree.children_right, tree.feature >= 0
        impurity = tree.impurity * tree.weighted_n_node_samples
        gain = np.where(is_split, impurity - impurity[left] - impurity[right], 0)
        total_gain += gain.sum()
        parent, child = np.tile(np.flatnonzero(is_split), 2), np.r_[left[is_split], right[is_split]]
        first, second = np.sort([tree.feature[parent], tree.feature[child]], axis=0)
        edge = pd.DataFrame({"first": first, "second": second, "tree": number, "gain": gain[child]})
        edges.append(edge[is_split[child] & (first != second)])
    pairs = (
        pd.concat(edges)
        .groupby(["first", "second"], as_index=False)
        .agg(count=("gain", "size"), tree_share=("tree", "nunique"), mean_gain=("gain", "mean"))
    )
    pairs["tree_share"] /= len(forest.estimators_)
    pairs["importance"] = pairs["count"] * pairs["mean_gain"] / total_gain
    for column in ("first", "second"):
        pairs[column] = forest.feature_names_in_[pairs[column]]
    return pairs.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def split_rates(X: pd.DataFrame, y: ArrayLike, features: Sequence[str], min_rows: int = 1) -> pd.DataFrame:
    """The rate of a 0/1 outcome on each side of one feature's best split, or in the four cells of two features'.

    Two features' thresholds are chosen together, by Gini impurity, among those that leave the fewest cells under
    `min_rows`. Rows that lack a value are left out. Columns:
    `first_threshold` and `first_is_above` (likewise `second_`), `rows`, `share`, and `rate` (NaN in an empty cell).

    >>> split_rates(pd.DataFrame({"age": [1, 2, 3, 5]}), [0, 0, 0, 1], ["age"])
       first_threshold  first_is_above  rows  share  rate
    0              4.0           False     3   0.75   0.0
    1              4.0            True     1   0.25   1.0
    """
    if isinstance(features, str) or len(features) not in (1, 2):
        raise ValueError(f"Expected a list of one or two features, got {features!r}.")
    values, outcome = X[list(features)].to_numpy(dtype=float, na_value=np.nan), np.asarray(y, dtype=float)
    if outcome.shape != (len(X),) or not np.isin(outcome, (0, 1)).all():
        raise ValueError(f"Expected {len(X)} outcomes of 0 or 1.")
    is_known = ~np.isnan(values).any(axis=1)
    values, outcome = values[is_known], outcome[is_known]
    thresholds = [_thresholds(column) for column in values.T]
    rows, positives = (_cell_totals(values, thresholds, weights) for weights in (np.ones(len(outcome)), outcome))
    # The larger this sum over the cells, the lower their Gini impurity.
    purity = (positives**2 / np.maximum(rows, 1)).sum(axis=0)
    small_cells = (rows < min_rows).sum(axis=0)
    best = np.unravel_index(np.where(small_cells == small_cells.min(), purity, -1).argmax(), purity.shape)

    table = pd.DataFrame(index=range(len(rows)))
    sides = np.array(list(itertools.product([False, True], repeat=len(features)))).T
    for name, candidates, position, side in zip(("first", "second"), thresholds, best, sides, strict=False):
        table[f"{name}_threshold"], table[f"{name}_is_above"] = candidates[position], side
    cells: Any = (slice(None), *best)
    table["rows"] = rows[cells].astype(int)
    return table.assign(share=table["rows"] / len(outcome), rate=positives[cells] / table["rows"])


def _thresholds(values: np.ndarray) -> np.ndarray:
    """Midpoints between neighbouring values, at evenly spaced quantiles if there are many."""
    distinct = np.unique(values)
    if len(distinct) < 2:
        return distinct if len(distinct) else np.zeros(1)
    below = np.arange(len(distinct) - 1)
    if len(below) > MOST_THRESHOLDS:
        quantiles = np.quantile(values, np.linspace(0, 1, MOST_THRESHOLDS + 2)[1:-1], method="lower")
        below = np.unique(np.searchsorted(distinct, quantiles).clip(max=below[-1]))
    return (distinct[below] + distinct[below + 1]) / 2


def _cell_totals(values: np.ndarray, thresholds: list[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """The weight in each cell (first axis) for each choice of thresholds (an axis per feature)."""
    histogram = np.zeros([len(candidates) + 1 for candidates in thresholds])
    np.add.at(histogram, tuple(map(np.searchsorted, thresholds, values.T)), weights)
    cells = [histogram]
    for axis in range(len(thresholds)):
        running = [np.split(cell.cumsum(axis), [-1], axis) for cell in cells]
        cells = [side for below, total in running for side in (below, total - below)]
    return np.array(cells)
