"""The super learner's blend of all models, which is `prob_approval` in the submission."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from p2app_orchestration.stats.ensemble.weights import NonNegativeStack
from p2app_orchestration.storage.sql import Tables

# Where a rehearsal is small or impossible, the model that knows about time leads. Other members start at zero.
PRIOR_WEIGHTS = {"cure_model": 0.85, "top_team": 0.15}
# The precision of that prior: a standard deviation of 0.14 per weight.
PRIOR_STRENGTH = 50.0
# Records are wrong often enough that no outcome is surer than this.
LIMITS = (0.001, 0.99)


def side_by_side(members: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """A column per member, indexed by the pairs that all predict. A pair in several folds gets its mean."""
    columns = {name: rows.groupby("pair_id").probability.mean() for name, rows in members.items()}
    return pd.concat(columns, axis=1, join="inner").rename_axis("pair_id")


def fit_weights(rehearsed: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Each member's weight, from a rehearsal's predictions and `is_approved`; the prior if it has no rows."""
    prior = np.array([PRIOR_WEIGHTS.get(name, 0.0) for name in names])
    weights = prior
    if len(rehearsed):
        stack = NonNegativeStack(prior_weights=prior, prior_strength=PRIOR_STRENGTH)
        weights = stack.fit(rehearsed[names].clip(*LIMITS), rehearsed.is_approved.astype(int)).weights_
    return pd.DataFrame({"model": names, "weight": weights, "prior_weight": prior})


def blend(predictions: pd.DataFrame, weights: pd.DataFrame) -> np.ndarray:
    """The weighted mean of the members' columns, on the logit scale."""
    members = predictions[weights.model].clip(*LIMITS).to_numpy(dtype=float)
    return expit(logit(members) @ weights.weight.to_numpy())


def blend_members(members: Mapping[str, Tables], rehearsed: pd.DataFrame) -> Tables:
    """The `weights`, and the members' `holdout` and `out_of_fold` predictions beside their blend."""
    weights, tables = fit_weights(rehearsed, list(members)), {}
    for part in ("holdout", "out_of_fold"):
        predictions = side_by_side({name: member[part] for name, member in members.items()})
        predictions.insert(0, "prob_approval", blend(predictions, weights))
        tables[part] = predictions.reset_index()
    return tables | {"weights": weights}
