"""The log-loss of a model's settings, on its team's folds or in a rehearsal. Neither sees an outcome of the holdout."""

from collections.abc import Callable

from p2app_orchestration.challenge.rehearsal.fresh_fits import RehearsedRecipes, log_loss_per_trial
from p2app_orchestration.challenge.rehearsal.task import prepare_rehearsal, years_back_for
from p2app_orchestration.challenge.second_team.model import DeepBooster
from p2app_orchestration.challenge.second_team.post_processing import pool_and_clip
from p2app_orchestration.challenge.top_team.boosters import TrialBooster
from p2app_orchestration.challenge.top_team.folds import last_split
from p2app_orchestration.challenge.tuning.request import Request, no_rehearsal
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.settings.run import Settings
from p2app_orchestration.stats.boosting import cross_validate
from p2app_orchestration.storage.sql import Tables

Scorer = Callable[[Settings], float]
# Gives a stage's tables by its name.
Load = Callable[[str], Tables]

REHEARSAL_STAGES = ("known_extract", "known_features", "histories", "drug_hindsight")
FOLD_STAGES = {
    "xgboost_1": ("top_team_features", "cv_folds"),
    "xgboost_2": ("top_team_features", "cv_folds"),
    "second_team": ("second_team_features", "second_team_folds"),
}
# The top team searched at a high learning rate, which needs fewer rounds, and lowered it for the final models.
SEARCH_ETA = 0.1


def stages_read_by(request: Request) -> tuple[str, ...]:
    return REHEARSAL_STAGES if request.score == "rehearsal" else FOLD_STAGES[request.model]


def scorer_for(request: Request, load: Load, cutoff: Cutoff, seed: int) -> Scorer:
    inputs = [load(name) for name in stages_read_by(request)]
    if request.score == "rehearsal":
        known, described, histories, hindsight = inputs
        rehearsal = prepare_rehearsal(known, described, histories, hindsight["drugs"], cutoff, years_back_for(cutoff))
        if rehearsal is None:
            raise no_rehearsal(cutoff)
        return _in_rehearsal(request.model, RehearsedRecipes(rehearsal, seed))
    features, folds = inputs
    if request.model == "second_team":
        return _second_team_on_folds(features, folds)
    return _booster_on_folds(request, features, folds, cutoff)


def _in_rehearsal(model: str, recipes: RehearsedRecipes) -> Scorer:
    """The whole recipe is scored: a booster with its ensemble, and either recipe with its post-processing."""

    def score(settings: Settings) -> float:
        is_second = model == "second_team"
        pairs = recipes.second_team(settings.second_team) if is_second else recipes.top_team(settings.top_team)
        return log_loss_per_trial(recipes.rehearsal.answers, pairs)

    return score


def _booster_on_folds(request: Request, features: Tables, folds: Tables, cutoff: Cutoff) -> Scorer:
    used = last_split(folds["folds"]) if request.model == "xgboost_2" else folds["folds"]

    def score(settings: Settings) -> float:
        if "eta" not in request.vary:
            settings = request.settings_with(settings, {"eta": SEARCH_ETA})
        recipe = settings.top_team
        booster = TrialBooster(features, getattr(recipe, request.model), cutoff.year, recipe.training, settings.seed)
        return cross_validate(booster.problem, list(booster.validation_masks(used).values())).log_loss

    return score


def _second_team_on_folds(features: Tables, folds: Tables) -> Scorer:
    by_pair = features["rows"].groupby("pair_id", as_index=False).is_approved
    answers = by_pair.agg(is_approved="first", trial_count="size")

    def score(settings: Settings) -> float:
        recipe = settings.second_team
        trials = DeepBooster(features, recipe.model, settings.seed).predict_out_of_fold(folds["folds"])
        return log_loss_per_trial(answers, pool_and_clip(trials, recipe.post_processing))

    return score
