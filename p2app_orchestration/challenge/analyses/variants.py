"""The choices that the teams made, each with its alternative and what the paper says of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from p2app_orchestration.challenge.rehearsal.fresh_fits import RehearsedRecipes
from p2app_orchestration.challenge.second_team.features.candidates import build_candidates
from p2app_orchestration.challenge.second_team.features.selection import kept_features, with_features
from p2app_orchestration.challenge.second_team.folds import assign_second_team_folds
from p2app_orchestration.challenge.second_team.model import DeepBooster
from p2app_orchestration.challenge.second_team.post_processing import finish_holdout
from p2app_orchestration.challenge.top_team.post_processing import average_members
from p2app_orchestration.schema.settings.changes import changed, section_values
from p2app_orchestration.schema.settings.run import Settings

Predict = Callable[[RehearsedRecipes, Settings], pd.DataFrame]
TOP, SECOND = "top_team", "second_team"
HELPED, NO_DIFFERENCE, UNTESTED = "helped", "made little difference", "was not tested alone"


@dataclass(frozen=True)
class Variant:
    recipe: str
    alternative: str
    # What the team's own choice did, by the paper.
    paper: str
    as_published: Predict
    otherwise: Predict
    # The line of a settings file that takes the alternative, if there is one.
    setting: str = ""


def _setting(alternative: str, paper: str, path: str, value: Any) -> Variant:
    """Sets the team's value, which is the default, against another. All else stays as the user has it."""
    section, _, name = path.rpartition(".")
    recipe = section.partition(".")[0]

    def at(chosen: Any) -> Predict:
        return lambda recipes, settings: getattr(recipes, recipe)(
            getattr(changed(settings, section, {name: chosen}), recipe)
        )

    spelled = str(value).lower() if not isinstance(value, str) else f'"{value}"'
    published = section_values(Settings(), section)[name]
    return Variant(recipe, alternative, paper, at(published), at(value), f"{path} = {spelled}")


def _top_team(recipes: RehearsedRecipes, settings: Settings) -> pd.DataFrame:
    return recipes.top_team(settings.top_team)


def _second_team(recipes: RehearsedRecipes, settings: Settings) -> pd.DataFrame:
    return recipes.second_team(settings.second_team)


def _boosters_alone(recipes: RehearsedRecipes, settings: Settings) -> pd.DataFrame:
    members = recipes.top_team_members(settings.top_team)
    first, second = (members[name].set_index("pair_id") for name in ("xgboost_1", "xgboost_2"))
    ensemble = average_members(members | {"bayesian_regression": ((first + second) / 2).reset_index()})
    return recipes.post_processed(ensemble, settings.top_team.post_processing)


def _trees_chosen_by(scheme: str) -> Predict:
    """A validation scheme changes predictions only through what it chooses: here, the number of trees."""

    def predict(recipes: RehearsedRecipes, settings: Settings) -> pd.DataFrame:
        features = recipes.second_team_features(settings.second_team.features)
        folds = assign_second_team_folds(features["rows"], scheme, recipes.rehearsal.cutoff.year, recipes.seed)
        trees = DeepBooster(features, settings.second_team.model, recipes.seed).best_trees(folds)
        return _second_team(recipes, changed(settings, "second_team.model", {"trees": trees}))

    return predict


def _on_features(choose: Callable[[pd.DataFrame], pd.Series]) -> Predict:
    """`choose` gets the catalogue's kept features, and names those to use."""

    def predict(recipes: RehearsedRecipes, settings: Settings) -> pd.DataFrame:
        recipe, rehearsal = settings.second_team, recipes.rehearsal
        catalogue = recipes.second_team_features(recipe.features)["catalogue"]
        names = choose(catalogue[catalogue.feature.isin(kept_features(catalogue))]).tolist()
        features = with_features(build_candidates(rehearsal.recipe_table, recipe.features.imputation), names)
        trials = DeepBooster(features, recipe.model, recipes.seed).predict_holdout()
        return finish_holdout(trials, rehearsal.cutoff, recipe.post_processing)

    return predict


VARIANTS = (
    _setting("Keep the early years", HELPED, "top_team.training.discard_early_years", False),
    _setting("No CBPS weights", UNTESTED, "top_team.training.use_cbps_weights", False),
    Variant(TOP, "No Bayesian model", HELPED, _top_team, _boosters_alone),
    _setting("No cap on the last two years", HELPED, "top_team.post_processing.cap_last_years", False),
    _setting("No lift for pairs in phase 3", UNTESTED, "top_team.post_processing.lift_phase3_pairs", False),
    _setting("No damping above one half", UNTESTED, "top_team.post_processing.damp_high", False),
    _setting("No floor of 0.1%", UNTESTED, "top_team.post_processing.raise_low", False),
    Variant(
        SECOND,
        "Validate on the future, not five folds",
        HELPED,
        _trees_chosen_by("five_fold"),
        _trees_chosen_by("past_against_future"),
    ),
    _setting("Weigh a pair's m trials 1, not 1/m", NO_DIFFERENCE, "second_team.model.trial_weights", "equal"),
    _setting("Weigh them 1/√m, not 1/m", NO_DIFFERENCE, "second_team.model.trial_weights", "inverse_sqrt"),
    _setting("Impute by XGBoost, not the mean", NO_DIFFERENCE, "second_team.features.imputation", "xgboost"),
    Variant(SECOND, "No normalization by year", UNTESTED, _second_team, _on_features(lambda kept: kept.family)),
    Variant(
        SECOND,
        "No text features",
        NO_DIFFERENCE,
        _second_team,
        _on_features(lambda kept: kept.feature[kept.source != "text"]),
    ),
    _setting("Mean of a pair's trials, not maximum", UNTESTED, "second_team.post_processing.over_trials", "mean"),
    _setting("No clipping to 1–99%", HELPED, "second_team.post_processing.clip", 0),
    _setting("No late-year correction", HELPED, "second_team.post_processing.correct_late_years", False),
)
