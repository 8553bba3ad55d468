"""The top team's ensemble and its four post-processing rules."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit

from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.settings.top_team import PostProcessingSettings

ENSEMBLE_WEIGHTS = {"xgboost_1": 0.25, "xgboost_2": 0.25, "bayesian_regression": 0.5}
# Turns a certainty into 80%: the team doubted that these data justify more.
HIGH_DAMPING = 1.65
# Log-loss gives little for being right below this, and takes much for being wrong.
FLOOR = 0.001


def average_members(members: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The weighted mean probability, on the rows (pairs, or folds and pairs) that every member predicts."""
    weighted = [
        members[name].set_index(sorted(members[name].columns.drop("probability"))).probability * weight
        for name, weight in ENSEMBLE_WEIGHTS.items()
    ]
    return pd.concat(weighted, axis=1, join="inner").sum(axis=1).rename("probability").reset_index()


def post_process(
    ensemble: pd.DataFrame, pairs: pd.DataFrame, cutoff: Cutoff, rules: PostProcessingSettings
) -> pd.DataFrame:
    """Applies the rules in order. `pairs` gives each pair's `year` and `is_oncology`."""
    rows = ensemble.merge(pairs[["pair_id", "year", "is_oncology"]], on="pair_id", validate="one_to_one")
    p = rows.probability.to_numpy(dtype=float, copy=True)
    years_left = cutoff.snapshot.year - rows.year.to_numpy()
    if rules.cap_last_years:
        scaled = np.minimum(p, np.maximum(rules.previous_year_floor, p * rules.previous_year_ceiling))
        p = np.select([years_left == 0, years_left == 1], [np.minimum(p, rules.snapshot_year_ceiling), scaled], p)
    if rules.lift_phase3_pairs:
        for is_oncology, rate in ((True, rules.phase3_rate_oncology), (False, rules.phase3_rate_other)):
            group = ((rows.year < cutoff.year - 1) & (rows.is_oncology == is_oncology)).to_numpy()
            if group.any():
                p[group] = (p[group] + _shifted_to_mean(p[group], rate)) / 2
    if rules.damp_high:
        p = np.where(p > 0.5, 0.5 + (p - 0.5) / HIGH_DAMPING, p)
    if rules.raise_low:
        p = np.maximum(p, np.where(years_left == 0, min(rules.snapshot_year_ceiling, FLOOR), FLOOR))
    return rows[["pair_id"]].assign(probability=p)


def _shifted_to_mean(probabilities: np.ndarray, mean: float) -> np.ndarray:
    logits = logit(np.clip(probabilities, 1e-12, 1 - 1e-12))
    return expit(logits + brentq(lambda shift: expit(logits + shift).mean() - mean, -80, 80))
