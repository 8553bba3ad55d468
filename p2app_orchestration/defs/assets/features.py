"""Histories, features and folds."""

from p2app_orchestration.challenge.recipe_table import build_recipe_table, with_hindsight
from p2app_orchestration.challenge.top_team.features import FAMILIES, build_top_team_features
from p2app_orchestration.challenge.top_team.folds import assign_folds
from p2app_orchestration.defs import checks
from p2app_orchestration.defs.stages import stage
from p2app_orchestration.features.cases import describe_holdout_pairs, describe_known_pairs
from p2app_orchestration.features.histories import build_histories
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.store import Outputs


@stage("features", kind="duckdb", checks=(checks.nothing_is_dated_after_the_cutoff,))
def histories(known_extract: Tables, cutoff: Cutoff) -> Outputs:
    """Running counts of trials and outcomes per sponsor, investigator, drug, mechanism and indication."""
    return build_histories(known_extract)


@stage("features", kind="duckdb", checks=(checks.nothing_is_dated_after_the_cutoff,))
def known_features(known_extract: Tables, histories: Tables, cutoff: Cutoff) -> Outputs:
    """Training and open pairs, each described at its prediction date."""
    return describe_known_pairs(known_extract, histories, cutoff)


@stage("features", kind="duckdb", checks=(checks.keys_are_unique,))
def submission_features(
    known_features: Tables, holdout_pairs: Tables, histories: Tables, drug_hindsight: Tables, cutoff: Cutoff
) -> Outputs:
    """What the submission's models see: holdout pairs described like the training pairs, and hindsight for both."""
    holdout, hindsight = describe_holdout_pairs(holdout_pairs, histories, cutoff), drug_hindsight["drugs"]
    return {
        "recipe_table": build_recipe_table(known_features, holdout, hindsight),
        "known_pairs": with_hindsight(known_features["pair_features"], hindsight),
        "holdout_pairs": with_hindsight(holdout["pair_features"], hindsight),
    }


@stage("features", figures=lambda _: {family: ", ".join(names) for family, names in FAMILIES.items()})
def top_team_features(submission_features: Tables) -> Outputs:
    """The top team's predictors, per trial and per pair."""
    return build_top_team_features(submission_features["recipe_table"])


@stage("features", checks=(checks.no_pair_is_on_both_sides_of_a_fold, checks.only_training_pairs_are_in_folds))
def cv_folds(top_team_features: Tables, cutoff: Cutoff, seed: int) -> Outputs:
    """Each training pair's role in each of the 26 folds."""
    pairs = top_team_features["pairs"]
    return {"folds": assign_folds(pairs[~pairs.is_holdout], cutoff.year, seed)}
