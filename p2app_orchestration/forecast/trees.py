"""A second opinion on the next three years, from small boosted trees that read the regression's terms in combination.

The trees are held to the terms' signs, and the two opinions are averaged as odds, so good news still lowers no chance.
"""

import numpy as np
import pandas as pd

from p2app_orchestration.forecast import priors
from p2app_orchestration.forecast.odds_model import OddsModel, years_until
from p2app_orchestration.forecast.terms import SIGN_OF_TERM
from p2app_orchestration.stats.stored_trees import tree_margins, tree_table


def fit_trees(past: pd.DataFrame, model: OddsModel) -> pd.DataFrame:
    """The trees' table, which is empty if there are too few approvals to grow them on."""
    import xgboost

    years = np.minimum(past.years_back.to_numpy(), priors.TREE_YEARS)
    is_approved = years_until(past.approval_date, past) <= years
    if past.pair_id[is_approved].nunique() < priors.PRIOR_PAIRS:
        return pd.DataFrame(columns=["is_root", "column", "threshold", "left", "right", "value"], dtype=int)
    # A case that has been followed for less time has that share of the odds which the regression gives those years.
    odds = model.yearly_odds(past)
    shares = odds[years - 1, np.arange(len(past))] / odds[priors.TREE_YEARS - 1]
    level = np.log(past.weight @ is_approved / (past.weight @ (shares * ~is_approved)))
    rows = xgboost.QuantileDMatrix(
        _inputs(past, model), is_approved, weight=past.weight, base_margin=level + np.log(shares), max_bin=32, nthread=1
    )
    signs = (*(SIGN_OF_TERM[term] for term in model.terms), 1, 0)
    settings = {"objective": "binary:logistic", "max_bin": 32, "nthread": 1, "monotone_constraints": signs}
    nodes = tree_table(xgboost.train(settings | priors.TREE_SETTINGS, rows, priors.TREE_COUNT))
    is_first_tree = nodes.is_root.cumsum() == 1
    return nodes.assign(value=nodes.value + level * is_first_tree)


def with_trees(increments: np.ndarray, states: pd.DataFrame, model: OddsModel, trees: pd.DataFrame) -> np.ndarray:
    """The regression's increments of the odds, with those of the first years scaled to the average of both opinions."""
    if trees.empty:
        return increments
    near, far = np.split(increments, [priors.TREE_YEARS])
    ratio = np.exp(tree_margins(trees, _inputs(states, model))) / near.sum(axis=0)
    return np.vstack([near * (1 + priors.TREE_WEIGHT * (ratio - 1)), far])


def _inputs(states: pd.DataFrame, model: OddsModel) -> np.ndarray:
    # The latest years count as one, so that the trees do not follow a single year's luck.
    years_back = states.years_back.clip(lower=priors.TREE_YEARS)
    return np.column_stack([model.stated(states), states.phase_number, years_back]).astype(np.float32)
