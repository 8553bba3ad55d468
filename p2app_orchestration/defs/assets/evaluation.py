"""Predictions against what happened: the only readers of `later_outcomes`."""

from typing import Any

import pandas as pd

from p2app_orchestration.challenge.blend import blend
from p2app_orchestration.challenge.rehearsal.task import answers_for
from p2app_orchestration.challenge.submission import holdout_table
from p2app_orchestration.defs.result_files import csv_bytes
from p2app_orchestration.defs.stages import EveryCutoff, stage
from p2app_orchestration.forecast.backtests import ALL_AREAS, compare_tasks, gather_backtests, score_tasks
from p2app_orchestration.forecast.metrics import metrics_json
from p2app_orchestration.forecast.outcomes import conformal_coverage, label_forecast, label_predictions
from p2app_orchestration.project import Provenance
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.store import Outputs


def _holdout_figures(output: Tables) -> dict[str, Any]:
    scores = output["scores"]
    rows = scores[(scores.task == "holdout") & (scores.level == "row") & (scores.therapeutic_area == ALL_AREAS)]
    return {f"holdout log-loss of {row.model}": round(row.log_loss, 4) for row in rows.itertuples()}


@stage("evaluation", figures=_holdout_figures)
def metrics(
    super_learner: Tables,
    submission: Tables,
    rehearsal: Tables,
    forecast: Tables,
    landmark_model: Tables,
    submission_features: Tables,
    holdout_pairs: Tables,
    later_outcomes: Tables,
    provenance: Provenance,
    cutoff: Cutoff,
    seed: int,
) -> Outputs:
    """holdout.csv and metrics.json: every model's scores, and the forecast's on the horizons that have passed."""
    outcomes, weights, rehearsed = later_outcomes["outcomes"], super_learner["weights"], rehearsal["predictions"]
    tasks = [
        label_predictions(
            "holdout", super_learner["holdout"], answers_for(submission_features["holdout_pairs"], outcomes)
        ),
        label_predictions("cross_validation", super_learner["out_of_fold"], submission_features["known_pairs"]),
    ]
    if len(rehearsed):
        predictions = rehearsed[["pair_id", *weights.model]].assign(prob_approval=blend(rehearsed, weights))
        tasks.append(label_predictions("rehearsal", predictions, rehearsed))
    coverage = pd.DataFrame({"pair_count": []})
    if forecast and not cutoff.is_live:
        tasks += label_forecast(forecast["forecast"], landmark_model["base_rates"], outcomes, cutoff)
        coverage = conformal_coverage(forecast["forecast"], outcomes)
    labelled = pd.concat(tasks, ignore_index=True)
    scores = score_tasks(labelled)
    holdout = holdout_table(holdout_pairs["holdout_rows"], super_learner["holdout"], outcomes)
    return {
        "scores": scores,
        "differences": compare_tasks(labelled, seed),
        "coverage": coverage,
        "labelled": labelled,
        "holdout.csv": csv_bytes(holdout, provenance),
        "metrics.json": metrics_json(
            scores, weights, provenance.as_dict(cutoff) | {"submitted_rows": len(submission["submission"])}
        ),
    }


@stage("evaluation")
def backtests(metrics: EveryCutoff, provenance: Provenance, seed: int) -> Outputs:
    """Scores over all cutoffs made from this extract and these settings, with bootstrap intervals by drug."""
    if not metrics:
        raise InputError("No cutoff has metrics from this extract, code and settings yet. Materialize one first.")
    tables = gather_backtests(metrics, seed)
    return tables | {f"backtest_{name}.csv": csv_bytes(table, provenance) for name, table in tables.items()}
