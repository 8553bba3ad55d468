"""Our cross-validation of the two XGBoost models against plain `xgboost.cv`, on the same features and folds."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
import xgboost as xgb

from p2app_orchestration import definitions  # noqa: F401  (registers the stages)
from p2app_orchestration.challenge.top_team.boosters import TrialBooster
from p2app_orchestration.challenge.top_team.years import BOOSTER_START, training_rows
from p2app_orchestration.defs.stages import Plan
from p2app_orchestration.project import Project
from p2app_orchestration.schema.settings.run import Settings
from p2app_orchestration.stats.boosting import MAX_ROUNDS, ROUNDS_PER_CHECK, cross_validate


def compare_with_plain(extract: Path, home: Path, year: int) -> pd.DataFrame:
    """Plain is a dense matrix and XGBoost's default bins, on one thread, which is its cheapest in CPU time."""
    plan = Plan(Project.open(extract, home, Settings()), year)
    features, folds = plan.stored("top_team_features").tables(), plan.stored("cv_folds").tables()["folds"]
    settings, figures = Settings().top_team, {}
    dense = features["matrix"][training_rows(features["rows"], BOOSTER_START, year, settings.training)]
    for name in ("xgboost_1", "xgboost_2"):
        started = time.process_time()
        booster = TrialBooster(features, getattr(settings, name), year, settings.training, seed=0)
        masks = list(booster.validation_masks(folds).values())
        ours = cross_validate(booster.problem, masks)
        halfway, problem = time.process_time(), booster.problem
        plain = xgb.cv(
            {"objective": "binary:logistic", "nthread": 1, **problem.parameters},
            xgb.DMatrix(dense.to_numpy(dtype=np.float32), problem.labels, weight=problem.weights, nthread=1),
            MAX_ROUNDS,
            folds=[(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in masks],
            early_stopping_rounds=ROUNDS_PER_CHECK,
        )
        our_seconds, plain_seconds = halfway - started, time.process_time() - halfway
        figures[name] = {
            "our CPU s": our_seconds,
            "plain CPU s": plain_seconds,
            "times faster": plain_seconds / our_seconds,
            "our log-loss": ours.log_loss,
            "plain log-loss": plain["test-logloss-mean"].iloc[-1],
        }
    return pd.DataFrame(figures).T
