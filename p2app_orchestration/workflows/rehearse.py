"""A rehearsal: the real task moved back a few years, with the true cutoff as its snapshot.

Cross-validation on resolved pairs favours models that ignore time, so choices between models are made here instead.
Everything in a rehearsal was known on the true cutoff date.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from p2app_orchestration.cohort.known import holdout_at, known_at, later_outcomes_at
from p2app_orchestration.cohort.workable import is_enough
from p2app_orchestration.features.cases import describe_holdout_pairs, describe_known_pairs
from p2app_orchestration.features.recipe_table import build_recipe_table, with_hindsight
from p2app_orchestration.features.top_team import build_top_team_features
from p2app_orchestration.models.base_rate import predict_base_rate
from p2app_orchestration.models.time_to_outcome.cure import CureModel
from p2app_orchestration.models.top_team.bayesian import PairRegression
from p2app_orchestration.models.top_team.boosters import TrialBooster
from p2app_orchestration.schema.cutoff import DAYS_PER_YEAR, Cutoff
from p2app_orchestration.schema.settings.top_team import TopTeamSettings
from p2app_orchestration.submission.top_team import average_members, post_process
from p2app_orchestration.warehouse.sql import Tables

# A rehearsal's holdout is as long as the real one, within these limits.
MIN_YEARS_BACK = 2
MAX_YEARS_BACK = 4
BOOSTERS = ("xgboost_1", "xgboost_2")


@dataclass(frozen=True)
class Rehearsal:
    """The same inputs that the models get at a true cutoff, and the answers."""

    cutoff: Cutoff
    known_pairs: pd.DataFrame
    holdout_pairs: pd.DataFrame
    recipe_table: pd.DataFrame
    # One row per holdout pair: pair_id, drug_id, therapeutic_area, trial_count, is_approved.
    answers: pd.DataFrame


def years_back_for(cutoff: Cutoff) -> int:
    return min(max(round((cutoff.snapshot - cutoff.date).days / DAYS_PER_YEAR), MIN_YEARS_BACK), MAX_YEARS_BACK)


def prepare_rehearsal(
    known: Tables, histories: Tables, hindsight: pd.DataFrame, cutoff: Cutoff, years_back: int
) -> Rehearsal | None:
    """None if outcomes have no dates or there were too few pairs back then.

    `known` and `histories` are those of `cutoff`; running counts are simply read up to the earlier date.
    """
    if cutoff.is_presplit:
        return None
    earlier = cutoff.moved_back(years_back)
    known_then = known_at(known, earlier)
    labels = known_then["known_pairs"].is_approved
    holdout = holdout_at(known, known_then, earlier)
    if not is_enough((labels == 1).sum(), (labels == 0).sum()) or holdout["holdout_rows"].empty:
        return None
    described_known = describe_known_pairs(known_then, histories, earlier)
    described_holdout = describe_holdout_pairs(holdout, histories, earlier)
    return Rehearsal(
        earlier,
        with_hindsight(described_known["pair_features"], hindsight),
        with_hindsight(described_holdout["pair_features"], hindsight),
        build_recipe_table(described_known, described_holdout, hindsight),
        answers_for(described_holdout["pair_features"], later_outcomes_at(known, earlier)),
    )


def answers_for(holdout_pairs: pd.DataFrame, later_outcomes: pd.DataFrame) -> pd.DataFrame:
    pairs = holdout_pairs[["pair_id", "drug_id", "therapeutic_area", "trial_count"]]
    return pairs.merge(later_outcomes[["pair_id", "is_approved"]], on="pair_id", validate="one_to_one")


def rehearse_top_team(
    rehearsal: Rehearsal, fits: Mapping[str, pd.DataFrame], settings: TopTeamSettings, seed: int
) -> Tables:
    """Holdout probabilities of the recipe and its three models. `fits` holds each booster's rounds and pooling."""
    cutoff, features = rehearsal.cutoff, build_top_team_features(rehearsal.recipe_table)
    training = settings.training
    models = {
        name: TrialBooster(features, getattr(settings, name), cutoff.year, training, seed).refit(fits[name])["holdout"]
        for name in BOOSTERS
    }
    models["bayesian_regression"] = PairRegression(features["pairs"], cutoff, training, seed).refit()["holdout"]
    recipe = post_process(average_members(models), features["pairs"], cutoff, settings.post_processing)
    return models | {"top_team": recipe}


def rehearse_own_models(rehearsal: Rehearsal) -> Tables:
    """Holdout probabilities of the cure model and the base rate."""
    cure = CureModel(rehearsal.cutoff, uses_hindsight=True).fit(rehearsal.known_pairs)
    return {
        "cure_model": cure.predict_resolved(rehearsal.holdout_pairs),
        "base_rate": predict_base_rate(rehearsal.recipe_table),
    }
