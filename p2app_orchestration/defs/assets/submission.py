"""The cure model and the baseline, the rehearsal, the super learner over all models, and the submission."""

import pandas as pd

from p2app_orchestration.challenge.base_rate import cross_validate_base_rate, predict_base_rate
from p2app_orchestration.challenge.blend import blend_members
from p2app_orchestration.challenge.cure.model import cure_predictions
from p2app_orchestration.challenge.rehearsal.borrowed_fits import rehearse_models
from p2app_orchestration.challenge.rehearsal.task import prepare_rehearsal, years_back_for
from p2app_orchestration.challenge.submission import submission_table
from p2app_orchestration.challenge.top_team.folds import last_split
from p2app_orchestration.defs.checks import keys_are_unique, probabilities_are_in_range
from p2app_orchestration.defs.stages import stage
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.settings.second_team import SecondTeamSettings
from p2app_orchestration.schema.settings.top_team import TopTeamSettings
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.store import Outputs
from p2app_orchestration.tables.spreadsheet_text import result_csv


@stage("cure_model", checks=(probabilities_are_in_range,))
def cure_model(submission_features: Tables, cv_folds: Tables, cutoff: Cutoff) -> Outputs:
    """The mixture cure model: a pair's course and its timing, given that it was resolved before the snapshot."""
    known, holdout = submission_features["known_pairs"], submission_features["holdout_pairs"]
    return cure_predictions(known, holdout, last_split(cv_folds["folds"]), cutoff)


@stage("cure_model", checks=(probabilities_are_in_range,))
def base_rate(top_team_features: Tables, cv_folds: Tables) -> Outputs:
    """The training rate, which every model must beat."""
    trials = top_team_features["rows"]
    return {"holdout": predict_base_rate(trials), "out_of_fold": cross_validate_base_rate(trials, cv_folds["folds"])}


@stage("submission", figures=lambda output: {"rehearsed pairs": len(output["predictions"])})
def rehearsal(
    known_extract: Tables,
    known_features: Tables,
    histories: Tables,
    drug_hindsight: Tables,
    xgboost_1: Tables,
    xgboost_2: Tables,
    second_team_features: Tables,
    top_team_settings: TopTeamSettings,
    second_team_settings: SecondTeamSettings,
    cutoff: Cutoff,
    seed: int,
) -> Outputs:
    """Every model's predictions for the same task a few years earlier, with the outcomes known by the cutoff.

    It has no rows at the live cutoff, which has no holdout to blend for, or where there is too little to rehearse on.
    """
    arguments = (known_extract, known_features, histories, drug_hindsight["drugs"], cutoff, years_back_for(cutoff))
    prepared = None if cutoff.is_live else prepare_rehearsal(*arguments)
    if prepared is None:
        return {"predictions": pd.DataFrame({"pair_id": []}, dtype=int)}
    fits = {"xgboost_1": xgboost_1["fit"], "xgboost_2": xgboost_2["fit"]}
    catalogue = second_team_features["catalogue"]
    return {"predictions": rehearse_models(prepared, fits, catalogue, top_team_settings, second_team_settings, seed)}


@stage(
    "submission",
    checks=(probabilities_are_in_range,),
    figures=lambda output: {f"weight of {row.model}": round(row.weight, 3) for row in output["weights"].itertuples()},
)
def super_learner(
    rehearsal: Tables,
    cure_model: Tables,
    top_team: Tables,
    second_team: Tables,
    xgboost_1: Tables,
    xgboost_2: Tables,
    bayesian_regression: Tables,
    base_rate: Tables,
) -> Outputs:
    """Non-negative weights fitted in the rehearsal, and every model's predictions beside their blend."""
    members = {
        "top_team": top_team,
        "second_team": second_team,
        "base_rate": base_rate,
        "cure_model": cure_model,
        "xgboost_1": xgboost_1,
        "xgboost_2": xgboost_2,
        "bayesian_regression": bayesian_regression,
    }
    return blend_members(members, rehearsal["predictions"])


@stage("submission", checks=(keys_are_unique, probabilities_are_in_range))
def submission(super_learner: Tables, holdout_pairs: Tables) -> Outputs:
    """submission.csv: the blend, for each usable trial of a holdout pair."""
    table = submission_table(holdout_pairs["holdout_rows"], super_learner["holdout"])
    return {"submission": table, "submission.csv": result_csv(table)}
