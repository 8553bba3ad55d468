"""The second team's model: one deep XGBoost on trials."""

from functools import cached_property

import numpy as np
import pandas as pd
import xgboost as xgb
from scipy.special import expit

from p2app_orchestration.challenge.validation import masks_by_fold
from p2app_orchestration.schema.settings.second_team import SecondTeamModelSettings
from p2app_orchestration.stats.boosting import BoostingProblem, cross_validate, predict_logits, sparse_matrix
from p2app_orchestration.storage.sql import Tables

# A trial weighs its pair's number of trials to this power.
WEIGHT_POWERS = {"equal": 0.0, "inverse": -1.0, "inverse_sqrt": -0.5}
# Trees this deep spend their time trying thresholds in small nodes, which have few rows to tell apart.
MAX_BIN = 16


class DeepBooster:
    """`features` are the second team's. Predictions have a row per trial."""

    def __init__(self, features: Tables, settings: SecondTeamModelSettings, seed: int) -> None:
        rows, matrix = features["rows"], sparse_matrix(features["matrix"])
        is_holdout = rows.is_holdout.to_numpy()
        self._holdout, self._holdout_matrix = rows[is_holdout], matrix[is_holdout]
        self._training, self._trees = rows[~is_holdout], settings.trees
        trial_counts = self._training.groupby("pair_id").pair_id.transform("size").to_numpy()
        self.problem = BoostingProblem(
            matrix[~is_holdout],
            self._training.is_approved.to_numpy(),
            trial_counts ** WEIGHT_POWERS[settings.trial_weights],
            settings.model_dump(exclude={"trees", "trial_weights"}),
            seed,
            MAX_BIN,
        )

    def predict_holdout(self, trees: int | None = None) -> pd.DataFrame:
        """From all training rows, with the settings' number of trees or another. No tree is grown twice."""
        trees, logits = trees or self._trees, np.zeros(0)
        if len(self._holdout):
            model, data = self._growing
            for index in range(model.num_boosted_rounds(), trees):
                model.update(data, index)
            logits = predict_logits(model[:trees], self._holdout_matrix)
        return self._holdout[["pair_id", "year"]].assign(probability=expit(logits))

    @cached_property
    def _growing(self) -> tuple[xgb.Booster, xgb.QuantileDMatrix]:
        data = self.problem.quantized(np.ones(len(self._training), dtype=bool))
        return xgb.Booster(self.problem.full_parameters(), [data]), data

    def predict_out_of_fold(self, folds: pd.DataFrame) -> pd.DataFrame:
        """Each fold's validation rows, from the rows outside it."""
        problem, parts = self.problem, []
        _, bins = self._growing
        for fold, mask in masks_by_fold(self._training, folds).items():
            model = xgb.train(problem.full_parameters(), problem.quantized(~mask, bins), self._trees)
            probabilities = expit(predict_logits(model, problem.matrix[mask]))
            parts.append(self._training.loc[mask, ["pair_id"]].assign(fold=fold, probability=probabilities))
        return pd.concat(parts, ignore_index=True)

    def best_trees(self, folds: pd.DataFrame) -> int:
        """The number of trees that these folds favour."""
        return cross_validate(self.problem, list(masks_by_fold(self._training, folds).values())).rounds
