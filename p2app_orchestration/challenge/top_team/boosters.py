"""One of the top team's XGBoost models: cross-validated on trials, refitted, and pooled to pairs."""

import numpy as np
import pandas as pd
import xgboost as xgb

from p2app_orchestration.challenge.top_team.pooling import (
    SUMMARIES,
    fit_pooling,
    pooled_probabilities,
    summarise_logits,
)
from p2app_orchestration.challenge.top_team.years import BOOSTER_START, training_rows, year_weights
from p2app_orchestration.challenge.validation import masks_by_fold
from p2app_orchestration.schema.settings.top_team import BoosterSettings, TrainingSettings
from p2app_orchestration.stats.boosting import BoostingProblem, cross_validate, predict_logits, sparse_matrix
from p2app_orchestration.storage.sql import Tables

# The refit sees more rows than any fold did.
REFIT_ROUNDS_FACTOR = 1.1


class TrialBooster:
    """`features` are the top team's; `booster` says which of its two models this is."""

    def __init__(
        self, features: Tables, booster: BoosterSettings, cutoff_year: int, settings: TrainingSettings, seed: int
    ) -> None:
        rows, matrix = features["rows"], sparse_matrix(features["matrix"])
        is_training = training_rows(rows, BOOSTER_START, cutoff_year, settings)
        self._names = features["matrix"].columns
        self._holdout, self._holdout_matrix = rows[rows.is_holdout], matrix[rows.is_holdout.to_numpy()]
        self._training = rows[is_training]
        self.problem = BoostingProblem(
            matrix[is_training],
            self._training.is_approved.to_numpy(),
            year_weights(self._training, cutoff_year),
            booster.model_dump(),
            seed,
        )

    def validation_masks(self, folds: pd.DataFrame) -> dict[int, np.ndarray]:
        """Per fold, which training rows validate. A fold with no rows on one side is left out."""
        masks = masks_by_fold(self._training, folds)
        return {fold: mask for fold, mask in masks.items() if 0 < mask.sum() < len(mask)}

    def run(self, folds: pd.DataFrame) -> Tables:
        """`out_of_fold` and `holdout` probabilities per pair, the `fit` (rounds, pooling) and `importance`."""
        masks = self.validation_masks(folds)
        validation = cross_validate(self.problem, list(masks.values()))
        trials = pd.concat(
            self._training.loc[mask, ["pair_id", "is_approved"]].assign(fold=fold, logit=logits)
            for (fold, mask), logits in zip(masks.items(), validation.logits, strict=True)
        )
        summaries = summarise_logits(trials, ["fold", "pair_id", "is_approved"])
        pooling = fit_pooling(summaries, summaries.is_approved.to_numpy(), self.problem.seed)
        fit = pd.DataFrame([pooling], columns=SUMMARIES).assign(
            rounds=round(REFIT_ROUNDS_FACTOR * validation.rounds), trial_log_loss=validation.log_loss
        )
        out_of_fold = summaries[["fold", "pair_id"]].assign(probability=pooled_probabilities(summaries, pooling))
        return self.refit(fit) | {"out_of_fold": out_of_fold}

    def refit(self, fit: pd.DataFrame) -> Tables:
        """Trains on all training rows with given rounds and pooling, as a rehearsal does."""
        model = self.problem.fit(int(fit.rounds.item()))
        trials = self._holdout[["pair_id"]].assign(logit=predict_logits(model, self._holdout_matrix))
        summaries = summarise_logits(trials, ["pair_id"])
        probabilities = pooled_probabilities(summaries, fit[SUMMARIES].to_numpy()[0])
        return {
            "holdout": summaries[["pair_id"]].assign(probability=probabilities),
            "fit": fit,
            "importance": self._importance(model),
        }

    def _importance(self, model: xgb.Booster) -> pd.DataFrame:
        kinds = {"gain": "total_gain", "cover": "total_cover", "frequency": "weight"}
        totals = pd.DataFrame(
            {name: model.get_score(importance_type=kind) for name, kind in kinds.items()}, dtype=float
        )
        totals.insert(0, "feature", self._names[[int(key.removeprefix("f")) for key in totals.index]])
        totals[list(kinds)] /= totals[list(kinds)].sum()
        return totals.sort_values("gain", ascending=False, kind="stable").reset_index(drop=True)


def booster_figures(fitted: Tables) -> dict[str, object]:
    return {
        "rounds": int(fitted["fit"].rounds.item()),
        "cross-validated log-loss per trial": fitted["fit"].trial_log_loss.item(),
        "top features": "; ".join(fitted["importance"].feature.head(5)),
    }
