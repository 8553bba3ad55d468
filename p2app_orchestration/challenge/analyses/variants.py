"""The choices that the teams made, each with its alternative and what the paper says of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from p2app_orchestration.challenge.rehearsal.fresh_fits import RehearsedRecipes, enough_folds
from p2app_orchestration.challenge.second_team.features.selection import kept_features, with_features
from p2app_orchestration.challenge.second_team.folds import assign_second_team_folds
from p2app_orchestration.challenge.second_team.model import DeepBooster
from p2app_orchestration.challenge.second_team.post_processing import finish_holdout
from p2app_orchestration.challenge.top_team.post_processing import average_members
from p2app_orchestration.schema.settings.changes import changed, section_values
from p2app_orchestration.schema.settings.run import Settings

Predict = Callable[[RehearsedRecipes, Settings], pd.DataFrame]
TOP, SECOND = "top_team", "second_team"
HELPED, NO_DIFFERENCE, UNTESTED = "helped", "little difference", "not tested alone"


@dataclass(frozen=True)
class Variant:
    recipe: str
    # What the team did, and what is tried in its place.
    choice: str
    alternative: str
    # What the team's own choice did, by the paper.
    paper: str
    as_published: Predict
    otherwise: Predict
    # The line of a settings file that takes the alternative, if there is one.
    setting: str = ""


def _setting(choice: str, alternative: str, paper: str, path: str, value: Any) -> Variant:
    """Sets the team's value, which is the default, against another. All else stays as the user has it."""
    section, _, name = path.rpartition(".")
    recipe = section.partition(".")[0]

    def at(chosen: Any) -> Predict:
        return lambda recipes, settings: getattr(recipes, recipe)(
            getattr(changed(settings, section, {name: chosen}), recipe)
        )

    spelled = str(value).lower() if not isinstance(value, str) else f'"{value}"'
    published = section_values(Settings(), section)[name]
    return Variant(recipe, choice, alternative, paper, at(published), at(value), f"{path} = {spelled}")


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
        folds = enough_folds(
            assign_second_team_folds(features["rows"], scheme, recipes.rehearsal.cutoff.year, recipes.seed)
        )
        trees = recipes.deep_booster(settings.second_team.features, settings.second_team.model).best_trees(folds)
        return _second_team(recipes, changed(settings, "second_team.model", {"trees": trees}))

    return predict


def _on_features(choose: Callable[[pd.DataFrame], pd.Series]) -> Predict:
    """`choose` gets the catalogue's kept features, and names those to use."""

    def predict(recipes: RehearsedRecipes, settings: Settings) -> pd.DataFrame:
        recipe, rehearsal = settings.second_team, recipes.rehearsal
        catalogue = recipes.second_team_features(recipe.features)["catalogue"]
        names = choose(catalogue[catalogue.feature.isin(kept_features(catalogue))]).tolist()
        features = with_features(recipes.candidates(recipe.features.imputation), names)
        trials = DeepBooster(features, recipe.model, recipes.seed).predict_holdout()
        return finish_holdout(trials, rehearsal.cutoff, recipe.post_processing)

    return predict


VARIANTS = (
    _setting("Discarding the early years", "keeping them", HELPED, "top_team.training.discard_early_years", False),
    _setting(
        "Weighting pairs like the holdout (CBPS)",
        "equal weights",
        UNTESTED,
        "top_team.training.use_cbps_weights",
        False,
    ),
    Variant(TOP, "Adding the Bayesian model", "the boosters alone", HELPED, _top_team, _boosters_alone),
    _setting("Capping the last two years", "no cap", HELPED, "top_team.post_processing.cap_last_years", False),
    _setting("Lifting pairs in phase 3", "no lift", UNTESTED, "top_team.post_processing.lift_phase3_pairs", False),
    _setting("Damping chances above one half", "no damping", UNTESTED, "top_team.post_processing.damp_high", False),
    _setting("A floor of 0.1%", "no floor", UNTESTED, "top_team.post_processing.raise_low", False),
    Variant(
        SECOND,
        "Validating on random folds",
        "validating on the latest years",
        HELPED,
        _trees_chosen_by("five_fold"),
        _trees_chosen_by("past_against_future"),
    ),
    _setting(
        "Weights of 1/m for a pair's m trials",
        "weights of 1",
        NO_DIFFERENCE,
        "second_team.model.trial_weights",
        "equal",
    ),
    _setting(
        "Weights of 1/m for a pair's m trials",
        "weights of 1/√m",
        NO_DIFFERENCE,
        "second_team.model.trial_weights",
        "inverse_sqrt",
    ),
    _setting(
        "Filling gaps with the mean",
        "filling them by XGBoost",
        NO_DIFFERENCE,
        "second_team.features.imputation",
        "xgboost",
    ),
    Variant(
        SECOND, "Normalizing by year", "raw numbers", UNTESTED, _second_team, _on_features(lambda kept: kept.family)
    ),
    Variant(
        SECOND,
        "Using words of the texts",
        "no words",
        NO_DIFFERENCE,
        _second_team,
        _on_features(lambda kept: kept.feature[kept.source != "text"]),
    ),
    _setting(
        "Taking a pair's best trial",
        "the mean of its trials",
        UNTESTED,
        "second_team.post_processing.over_trials",
        "mean",
    ),
    _setting("Clipping to 1–99%", "no clipping", HELPED, "second_team.post_processing.clip", 0),
    _setting(
        "Correcting the last two years",
        "no correction",
        HELPED,
        "second_team.post_processing.correct_late_years",
        False,
    ),
)
