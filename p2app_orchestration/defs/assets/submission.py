"""The rehearsal, the super learner over all models, and the submission."""

import pandas as pd

from p2app_orchestration.challenge.blend import blend, fit_weights, side_by_side
from p2app_orchestration.challenge.rehearsal.borrowed_fits import (
    rehearse_own_models,
    rehearse_second_team,
    rehearse_top_team,
)
from p2app_orchestration.challenge.rehearsal.task import prepare_rehearsal, years_back_for
from p2app_orchestration.challenge.submission import submission_table
from p2app_orchestration.defs.checks import keys_are_unique, probabilities_are_in_range
from p2app_orchestration.defs.result_files import csv_bytes
from p2app_orchestration.defs.stages import stage
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.settings.second_team import SecondTeamSettings
from p2app_orchestration.schema.settings.top_team import TopTeamSettings
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.store import Outputs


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
    models = rehearse_top_team(prepared, fits, top_team_settings, seed) | rehearse_own_models(prepared)
    models |= rehearse_second_team(prepared, second_team_features["catalogue"], second_team_settings, seed)
    return {"predictions": prepared.answers.join(side_by_side(models), on="pair_id", validate="one_to_one")}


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
    weights = fit_weights(rehearsal["predictions"], list(members))
    tables = {}
    for part in ("holdout", "out_of_fold"):
        predictions = side_by_side({name: member[part] for name, member in members.items()})
        predictions.insert(0, "prob_approval", blend(predictions, weights))
        tables[part] = predictions.reset_index()
    return tables | {"weights": weights}


@stage("submission", checks=(keys_are_unique, probabilities_are_in_range))
def submission(super_learner: Tables, holdout_pairs: Tables) -> Outputs:
    """submission.csv: the blend, for each usable trial of a holdout pair."""
    table = submission_table(holdout_pairs["holdout_rows"], super_learner["holdout"])
    return {"submission": table, "submission.csv": csv_bytes(table)}
