"""The cure model and the baseline, for the submission."""

from p2app_orchestration.challenge.base_rate import cross_validate_base_rate, predict_base_rate
from p2app_orchestration.challenge.cure.model import CureModel, cross_validate_cure
from p2app_orchestration.challenge.top_team.folds import last_split
from p2app_orchestration.defs.checks import probabilities_are_in_range
from p2app_orchestration.defs.stages import stage
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.store import Outputs


@stage("cure_model", checks=(probabilities_are_in_range,))
def cure_model(submission_features: Tables, cv_folds: Tables, cutoff: Cutoff) -> Outputs:
    """The mixture cure model: a pair's course and its timing, given that it was resolved before the snapshot."""
    known, holdout = submission_features["known_pairs"], submission_features["holdout_pairs"]
    return {
        "holdout": CureModel(cutoff, uses_hindsight=True).fit(known).predict_resolved(holdout),
        "out_of_fold": cross_validate_cure(known, last_split(cv_folds["folds"]), cutoff),
    }


@stage("cure_model", checks=(probabilities_are_in_range,))
def base_rate(top_team_features: Tables, cv_folds: Tables) -> Outputs:
    """The training rate, which every model must beat."""
    trials = top_team_features["rows"]
    return {"holdout": predict_base_rate(trials), "out_of_fold": cross_validate_base_rate(trials, cv_folds["folds"])}
