"""Sets predictions beside what happened, in one long table: a row per task, model and pair."""

import pandas as pd

from p2app_orchestration.challenge.blend import blend
from p2app_orchestration.challenge.rehearsal.task import answers_for
from p2app_orchestration.forecast.calls import CONFORMAL_LEVEL
from p2app_orchestration.schema.cutoff import FORECAST_HORIZONS
from p2app_orchestration.storage.sql import Tables

COLUMNS = ["task", "model", "pair_id", "drug_id", "therapeutic_area", "row_count", "outcome", "probability"]


def label_predictions(task: str, predictions: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """`predictions` has pair_id and a column per model. A pair whose `is_approved` is missing is left out."""
    facts = pairs.dropna(subset="is_approved").rename(columns={"is_approved": "outcome", "trial_count": "row_count"})
    stacked = predictions.melt("pair_id", var_name="model", value_name="probability").astype({"model": "str"})
    return stacked.merge(facts[COLUMNS[2:-1]], on="pair_id", validate="many_to_one").assign(task=task)[COLUMNS]


def label_challenge(blended: Tables, rehearsed: pd.DataFrame, features: Tables, later: pd.DataFrame) -> pd.DataFrame:
    """Every model's predictions and their blend: on the holdout, out of fold, and in the rehearsal if there was one."""
    tasks = [
        label_predictions("holdout", blended["holdout"], answers_for(features["holdout_pairs"], later)),
        label_predictions("cross_validation", blended["out_of_fold"], features["known_pairs"]),
    ]
    if len(rehearsed):
        weights = blended["weights"]
        predictions = rehearsed[["pair_id", *weights.model]].assign(prob_approval=blend(rehearsed, weights))
        tasks.append(label_predictions("rehearsal", predictions, rehearsed))
    return pd.concat(tasks, ignore_index=True)


def judge_forecast(
    forecast: pd.DataFrame, baselines: pd.DataFrame, later: pd.DataFrame, day: pd.Timestamp, seen_until: pd.Timestamp
) -> Tables:
    """The forecast of `day` against the `later` outcomes, on each horizon that has been seen to its end.

    By then a pair still open is a plain "no". `unforeseen` counts the approvals of pairs that had no number.
    """
    pairs = forecast.merge(later[["pair_id", "is_approved", "outcome_date"]], how="left", validate="one_to_one")
    labelled, unforeseen = [], []
    for years in FORECAST_HORIZONS:
        end = day + pd.DateOffset(years=years)
        if end > seen_until:
            continue
        approved = later.pair_id[(later.is_approved == 1) & (later.outcome_date <= end)]
        models = pairs[["pair_id", f"prob_approval_{years}y"]].merge(baselines.filter(regex=f"pair_id|_{years}y"))
        models.columns = models.columns.str.removesuffix(f"_{years}y")
        answers = pairs.assign(is_approved=pairs.pair_id.isin(approved).astype(float), trial_count=1)
        labelled.append(label_predictions(f"forecast_{years}y", models, answers))
        unforeseen.append((years, len(approved), (~approved.isin(pairs.pair_id)).sum()))
    return {
        "labelled": pd.concat(labelled, ignore_index=True) if labelled else pd.DataFrame(columns=COLUMNS),
        "unforeseen": pd.DataFrame(unforeseen, columns=["years", "approval_count", "without_number_count"], dtype=int),
        **_sets_and_calls(pairs),
    }


def _sets_and_calls(pairs: pd.DataFrame) -> Tables:
    """Among the pairs resolved since, by outcome: how many sets held it, and how many calls were right.

    `promised` is the share of right calls that the forecast's own chances implied.
    """
    coverage, calls = [], []
    for outcome, label, call in (("approved", 1, "go"), ("failed", 0, "no-go")):
        resolved = pairs[pairs.is_approved == label]
        if len(resolved):
            chances = pairs.prob_approval if label else 1 - pairs.prob_approval
            promised = chances[pairs.decision == call].sum() / chances.sum()
            coverage.append(
                (outcome, len(resolved), resolved.conformal_set.str.contains(outcome).sum(), CONFORMAL_LEVEL)
            )
            calls.append((outcome, len(resolved), (resolved.decision == call).sum(), promised))
    return {
        "coverage": pd.DataFrame(coverage, columns=["outcome", "count", "covered", "level"]),
        "calls": pd.DataFrame(calls, columns=["outcome", "count", "right", "promised"]),
    }
