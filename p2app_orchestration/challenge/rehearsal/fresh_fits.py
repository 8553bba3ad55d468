"""The two recipes fitted afresh inside a rehearsal, under any settings. Ablations and tuning are scored on this.

The rehearsal of a run borrows rounds, pooling and features from the true cutoff. Here nothing is borrowed, since what
is borrowed has seen the answers and would favour the settings that it was fitted with.
"""

from functools import cache, cached_property, lru_cache, partial

import numpy as np
import pandas as pd

from p2app_orchestration.challenge.rehearsal.borrowed_fits import rehearse_own_models
from p2app_orchestration.challenge.rehearsal.task import BOOSTERS, Rehearsal
from p2app_orchestration.challenge.second_team.features.candidates import build_candidates
from p2app_orchestration.challenge.second_team.features.selection import select_features
from p2app_orchestration.challenge.second_team.model import DeepBooster
from p2app_orchestration.challenge.second_team.post_processing import finish_holdout
from p2app_orchestration.challenge.top_team.bayesian import PairRegression
from p2app_orchestration.challenge.top_team.boosters import TrialBooster
from p2app_orchestration.challenge.top_team.features import build_top_team_features
from p2app_orchestration.challenge.top_team.folds import assign_folds, last_split
from p2app_orchestration.challenge.top_team.post_processing import average_members, post_process
from p2app_orchestration.schema.settings.run import Settings
from p2app_orchestration.schema.settings.second_team import (
    SecondTeamFeatureSettings,
    SecondTeamModelSettings,
    SecondTeamSettings,
)
from p2app_orchestration.schema.settings.top_team import (
    BoosterSettings,
    PostProcessingSettings,
    TopTeamSettings,
    TrainingSettings,
)
from p2app_orchestration.stats.scores import row_log_losses
from p2app_orchestration.storage.sql import Tables

# Validating on more pairs than this hardly changes the number of trees that is chosen.
ENOUGH_VALIDATION_PAIRS = 5000


def enough_folds(folds: pd.DataFrame) -> pd.DataFrame:
    """The first folds that together validate on enough pairs: all of them, unless the extract is large."""
    sizes = folds.groupby("fold").is_validation.sum()
    return folds[folds.fold.isin(sizes.index[sizes.cumsum() - sizes < ENOUGH_VALIDATION_PAIRS])]


def log_loss_per_trial(answers: pd.DataFrame, pairs: pd.DataFrame) -> float:
    """The challenge's score of pairs' probabilities. `answers` has `is_approved` and `trial_count`."""
    rows = pairs.merge(answers, on="pair_id", validate="many_to_one")
    losses = row_log_losses(rows.is_approved.to_numpy(dtype=float), rows.probability.to_numpy(dtype=float))
    return float(np.average(losses, weights=rows.trial_count))


class RehearsedRecipes:
    """Predictions have a row per holdout pair. A model is fitted once for each value of the settings that it reads."""

    def __init__(self, rehearsal: Rehearsal, seed: int) -> None:
        self.rehearsal, self.seed = rehearsal, seed
        self.candidates = cache(partial(build_candidates, rehearsal.recipe_table))
        self.second_team_features = cache(self._select_features)
        self._booster = cache(self._fit_booster)
        self._bayesian = cache(self._fit_bayesian)
        self._deep_predictions = cache(self._predict_deep)
        # One is kept, since it holds its training data.
        self._deep_booster = lru_cache(maxsize=1)(self._make_deep_booster)

    def members(self, settings: Settings) -> Tables:
        """All of the super learner's."""
        recipes = {"top_team": self.top_team(settings.top_team), "second_team": self.second_team(settings.second_team)}
        return recipes | rehearse_own_models(self.rehearsal) | self.top_team_members(settings.top_team)

    def top_team_members(self, settings: TopTeamSettings) -> Tables:
        # The boosters do not read the CBPS setting, so it must not make them fit again.
        years = TrainingSettings(discard_early_years=settings.training.discard_early_years)
        boosters = {name: self._booster(getattr(settings, name), years) for name in BOOSTERS}
        return boosters | {"bayesian_regression": self._bayesian(settings.training)}

    def top_team(self, settings: TopTeamSettings) -> pd.DataFrame:
        return self.post_processed(average_members(self.top_team_members(settings)), settings.post_processing)

    def post_processed(self, ensemble: pd.DataFrame, rules: PostProcessingSettings) -> pd.DataFrame:
        return post_process(ensemble, self._top_team_features["pairs"], self.rehearsal.cutoff, rules)

    def second_team(self, settings: SecondTeamSettings) -> pd.DataFrame:
        trials = self._deep_predictions(settings.features, settings.model)
        return finish_holdout(trials, self.rehearsal.cutoff, settings.post_processing)

    @cached_property
    def _top_team_features(self) -> Tables:
        return build_top_team_features(self.rehearsal.recipe_table)

    @cached_property
    def _folds(self) -> pd.DataFrame:
        """Only those that span all years. They cost a fifth of all 26 at most, and only set rounds and pooling."""
        pairs = self._top_team_features["pairs"]
        return enough_folds(last_split(assign_folds(pairs[~pairs.is_holdout], self.rehearsal.cutoff.year, self.seed)))

    def _fit_booster(self, booster: BoosterSettings, training: TrainingSettings) -> pd.DataFrame:
        model = TrialBooster(self._top_team_features, booster, self.rehearsal.cutoff.year, training, self.seed)
        return model.run(self._folds)["holdout"]

    def _fit_bayesian(self, training: TrainingSettings) -> pd.DataFrame:
        pairs = self._top_team_features["pairs"]
        return PairRegression(pairs, self.rehearsal.cutoff, training, self.seed).rehearse()

    def _select_features(self, settings: SecondTeamFeatureSettings) -> Tables:
        return select_features(self.candidates(settings.imputation), settings, self.seed)

    def deep_booster(self, features: SecondTeamFeatureSettings, model: SecondTeamModelSettings) -> DeepBooster:
        """The same one for any number of trees."""
        return self._deep_booster(features, model.model_copy(update={"trees": 1}))

    def _make_deep_booster(self, features: SecondTeamFeatureSettings, model: SecondTeamModelSettings) -> DeepBooster:
        return DeepBooster(self.second_team_features(features), model, self.seed)

    def _predict_deep(self, features: SecondTeamFeatureSettings, model: SecondTeamModelSettings) -> pd.DataFrame:
        return self.deep_booster(features, model).predict_holdout(model.trees)
