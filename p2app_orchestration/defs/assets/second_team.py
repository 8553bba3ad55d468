"""The runner-up's recipe: features normalized by year and pruned, one deep booster, and its post-processing."""

from p2app_orchestration.challenge.second_team.features.selection import build_second_team_features, feature_figures
from p2app_orchestration.challenge.second_team.folds import assign_second_team_folds
from p2app_orchestration.challenge.second_team.model import DeepBooster
from p2app_orchestration.challenge.second_team.post_processing import finish_holdout, pool_and_clip
from p2app_orchestration.defs.checks import no_pair_is_on_both_sides_of_a_fold, probabilities_are_in_range
from p2app_orchestration.defs.stages import stage
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.settings.second_team import (
    SecondTeamFeatureSettings,
    SecondTeamModelSettings,
    SecondTeamPostProcessingSettings,
    SecondTeamValidationSettings,
)
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.store import Outputs


@stage("second_team", figures=feature_figures)
def second_team_features(submission_features: Tables, settings: SecondTeamFeatureSettings, seed: int) -> Outputs:
    """The second team's predictors per trial, after elimination, and why each candidate was kept or dropped."""
    return build_second_team_features(submission_features["recipe_table"], settings, seed)


@stage("second_team", checks=(no_pair_is_on_both_sides_of_a_fold,))
def second_team_folds(
    second_team_features: Tables, validation: SecondTeamValidationSettings, cutoff: Cutoff, seed: int
) -> Outputs:
    """Each training pair's role in five folds, or in one of the past against the future."""
    return {"folds": assign_second_team_folds(second_team_features["rows"], validation.scheme, cutoff.year, seed)}


@stage("second_team", checks=(probabilities_are_in_range,))
def second_team(
    second_team_features: Tables,
    second_team_folds: Tables,
    model: SecondTeamModelSettings,
    rules: SecondTeamPostProcessingSettings,
    cutoff: Cutoff,
    seed: int,
) -> Outputs:
    """The recipe's out-of-fold and holdout probabilities per pair."""
    booster = DeepBooster(second_team_features, model, seed)
    return {
        "holdout": finish_holdout(booster.predict_holdout(), cutoff, rules),
        "out_of_fold": pool_and_clip(booster.predict_out_of_fold(second_team_folds["folds"]), rules),
    }
