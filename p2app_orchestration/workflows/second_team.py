"""The second team's recipe in the rehearsal of a run."""

import pandas as pd

from p2app_orchestration.features.second_team.candidates import build_candidates
from p2app_orchestration.features.second_team.selection import kept_features, with_features
from p2app_orchestration.models.second_team import DeepBooster
from p2app_orchestration.schema.settings.second_team import SecondTeamSettings
from p2app_orchestration.submission.second_team import finish_holdout
from p2app_orchestration.warehouse.sql import Tables
from p2app_orchestration.workflows.rehearse import Rehearsal


def rehearse_second_team(
    rehearsal: Rehearsal, catalogue: pd.DataFrame, settings: SecondTeamSettings, seed: int
) -> Tables:
    """Holdout probabilities of the recipe, on the features that `catalogue` keeps."""
    candidates = build_candidates(rehearsal.recipe_table, settings.features.imputation)
    trials = DeepBooster(with_features(candidates, kept_features(catalogue)), settings.model, seed).predict_holdout()
    return {"second_team": finish_holdout(trials, rehearsal.cutoff, settings.post_processing)}
