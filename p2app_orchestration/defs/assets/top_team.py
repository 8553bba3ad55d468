"""The winning recipe: three models, their ensemble, and its post-processing."""

from p2app_orchestration.challenge.top_team.bayesian import PairRegression
from p2app_orchestration.challenge.top_team.boosters import TrialBooster, booster_figures
from p2app_orchestration.challenge.top_team.folds import last_split
from p2app_orchestration.challenge.top_team.post_processing import average_members, post_process
from p2app_orchestration.defs.checks import probabilities_are_in_range
from p2app_orchestration.defs.stages import stage
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.settings.top_team import (
    BoosterSettings,
    PostProcessingSettings,
    SecondBoosterSettings,
    TrainingSettings,
)
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.store import Outputs


@stage("top_team", checks=(probabilities_are_in_range,), figures=booster_figures)
def xgboost_1(
    top_team_features: Tables,
    cv_folds: Tables,
    booster: BoosterSettings,
    training: TrainingSettings,
    cutoff: Cutoff,
    seed: int,
) -> Outputs:
    """The deep booster on few features per tree: out-of-fold and holdout predictions, pooled to pairs."""
    return TrialBooster(top_team_features, booster, cutoff.year, training, seed).run(cv_folds["folds"])


@stage("top_team", checks=(probabilities_are_in_range,), figures=booster_figures)
def xgboost_2(
    top_team_features: Tables,
    cv_folds: Tables,
    booster: SecondBoosterSettings,
    training: TrainingSettings,
    cutoff: Cutoff,
    seed: int,
) -> Outputs:
    """The shallower booster on most features: out-of-fold and holdout predictions, pooled to pairs."""
    return TrialBooster(top_team_features, booster, cutoff.year, training, seed).run(cv_folds["folds"])


@stage("top_team", checks=(probabilities_are_in_range,))
def bayesian_regression(
    top_team_features: Tables, cv_folds: Tables, training: TrainingSettings, cutoff: Cutoff, seed: int
) -> Outputs:
    """The hierarchical logistic regression with CBPS weights: predictions and posterior odds ratios."""
    return PairRegression(top_team_features["pairs"], cutoff, training, seed).run(last_split(cv_folds["folds"]))


@stage("top_team", checks=(probabilities_are_in_range,))
def top_team_ensemble(xgboost_1: Tables, xgboost_2: Tables, bayesian_regression: Tables) -> Outputs:
    """A quarter for each booster and a half for the Bayesian model."""
    members = {"xgboost_1": xgboost_1, "xgboost_2": xgboost_2, "bayesian_regression": bayesian_regression}
    return {
        part: average_members({name: tables[part] for name, tables in members.items()})
        for part in ("holdout", "out_of_fold")
    }


@stage("top_team", checks=(probabilities_are_in_range,))
def top_team(
    top_team_ensemble: Tables, top_team_features: Tables, rules: PostProcessingSettings, cutoff: Cutoff
) -> Outputs:
    """The recipe's submission: the ensemble after four rules. They speak of the holdout, so folds go without them."""
    holdout = post_process(top_team_ensemble["holdout"], top_team_features["pairs"], cutoff, rules)
    return {"holdout": holdout, "out_of_fold": top_team_ensemble["out_of_fold"]}
