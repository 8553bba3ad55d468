"""The models in the rehearsal of a run. To save time, they borrow rounds, pooling and features from the true cutoff."""

from collections.abc import Mapping

import pandas as pd

from p2app_orchestration.challenge.base_rate import predict_base_rate
from p2app_orchestration.challenge.blend import side_by_side
from p2app_orchestration.challenge.cure.cases import Cases
from p2app_orchestration.challenge.cure.model import SCORING_TOLERANCE, CureModel
from p2app_orchestration.challenge.rehearsal.task import BOOSTERS, Rehearsal
from p2app_orchestration.challenge.second_team.features.candidates import build_candidates
from p2app_orchestration.challenge.second_team.features.selection import kept_features, with_features
from p2app_orchestration.challenge.second_team.model import DeepBooster
from p2app_orchestration.challenge.second_team.post_processing import finish_holdout
from p2app_orchestration.challenge.top_team.bayesian import PairRegression
from p2app_orchestration.challenge.top_team.boosters import TrialBooster
from p2app_orchestration.challenge.top_team.features import build_top_team_features
from p2app_orchestration.challenge.top_team.post_processing import average_members, post_process
from p2app_orchestration.schema.settings.second_team import SecondTeamSettings
from p2app_orchestration.schema.settings.top_team import TopTeamSettings
from p2app_orchestration.storage.sql import Tables


def rehearse_models(
    rehearsal: Rehearsal,
    fits: Mapping[str, pd.DataFrame],
    catalogue: pd.DataFrame,
    top_team: TopTeamSettings,
    second_team: SecondTeamSettings,
    seed: int,
) -> pd.DataFrame:
    """The rehearsal's answers, with a column of probabilities for each model."""
    models = _top_team(rehearsal, fits, top_team, seed) | rehearse_own_models(rehearsal)
    models["second_team"] = _second_team(rehearsal, catalogue, second_team, seed)
    return rehearsal.answers.join(side_by_side(models), on="pair_id", validate="one_to_one")


def rehearse_own_models(rehearsal: Rehearsal) -> Tables:
    """Holdout probabilities of the cure model and the base rate."""
    known, holdout = (Cases.of(pairs, rehearsal.cutoff) for pairs in (rehearsal.known_pairs, rehearsal.holdout_pairs))
    return {
        "cure_model": CureModel(rehearsal.cutoff, SCORING_TOLERANCE).fit(known).predict_resolved(holdout),
        "base_rate": predict_base_rate(rehearsal.recipe_table),
    }


def _second_team(
    rehearsal: Rehearsal, catalogue: pd.DataFrame, settings: SecondTeamSettings, seed: int
) -> pd.DataFrame:
    """Holdout probabilities of the recipe, on the features that `catalogue` keeps."""
    candidates = build_candidates(rehearsal.recipe_table, settings.features.imputation)
    trials = DeepBooster(with_features(candidates, kept_features(catalogue)), settings.model, seed).predict_holdout()
    return finish_holdout(trials, rehearsal.cutoff, settings.post_processing)


def _top_team(rehearsal: Rehearsal, fits: Mapping[str, pd.DataFrame], settings: TopTeamSettings, seed: int) -> Tables:
    """Holdout probabilities of the recipe and its three models. `fits` holds each booster's rounds and pooling."""
    cutoff, features = rehearsal.cutoff, build_top_team_features(rehearsal.recipe_table)
    training = settings.training
    models = {
        name: TrialBooster(features, getattr(settings, name), cutoff.year, training, seed).refit(fits[name])["holdout"]
        for name in BOOSTERS
    }
    models["bayesian_regression"] = PairRegression(features["pairs"], cutoff, training, seed).rehearse()
    recipe = post_process(average_members(models), features["pairs"], cutoff, settings.post_processing)
    return models | {"top_team": recipe}
