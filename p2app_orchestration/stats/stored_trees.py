"""Boosted trees as a plain table, which NumPy alone can predict from: XGBoost takes a second to import."""

import json
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from xgboost import Booster

# Rows go down the trees this many at a time, to bound memory.
BATCH = 2000


def tree_table(booster: "Booster") -> pd.DataFrame:
    """A row per node. A value below `threshold` goes to the node `left`. A leaf leads to itself, and has a `value`."""
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    sizes = [len(tree["left_children"]) for tree in trees]
    left, right, column, condition = (
        np.concatenate([tree[key] for tree in trees])
        for key in ("left_children", "right_children", "split_indices", "split_conditions")
    )
    root, node, is_leaf = np.repeat(np.cumsum(sizes) - sizes, sizes), np.arange(sum(sizes)), left < 0
    return pd.DataFrame(
        {
            "is_root": node == root,
            "column": column,
            "threshold": condition.astype(np.float32),
            "left": np.where(is_leaf, node, root + left),
            "right": np.where(is_leaf, node, root + right),
            "value": np.where(is_leaf, condition, 0),
        }
    )


def tree_margins(nodes: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
    """The sum of the leaves that each row reaches. No value may be missing."""
    column, threshold, left, right, value = (nodes[name].to_numpy() for name in nodes.columns[1:])
    margins = np.zeros(len(rows))
    for start in range(0, len(rows), BATCH):
        batch = rows[start : start + BATCH].astype(np.float32)
        reached = np.tile(np.flatnonzero(nodes.is_root), (len(batch), 1))
        while (left[reached] != reached).any():
            goes_left = np.take_along_axis(batch, column[reached], axis=1) < threshold[reached]
            reached = np.where(goes_left, left[reached], right[reached])
        margins[start : start + BATCH] = value[reached].sum(axis=1)
    return margins
