"""Predictions against what happened: the only readers of `later_outcomes` and `later_approvals`."""

from typing import Any

import numpy as np
import pandas as pd

from p2app_orchestration.challenge.blend import blend
from p2app_orchestration.challenge.rehearsal.task import answers_for
from p2app_orchestration.challenge.submission import holdout_table
from p2app_orchestration.cohort.known import later_pipeline_outcomes_at
from p2app_orchestration.defs.result_files import csv_bytes
from p2app_orchestration.defs.stages import EveryCutoff, stage
from p2app_orchestration.forecast.backtests import compare_tasks, gather_backtests, score_tasks
from p2app_orchestration.forecast.metrics import metrics_json
from p2app_orchestration.forecast.outcomes import judge_forecast, label_predictions
from p2app_orchestration.project import Provenance
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.published_rates import ALL_AREAS
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.store import Outputs


def _headline(output: Tables) -> dict[str, Any]:
    scores = output["scores"]
    rows = scores[(scores.therapeutic_area == ALL_AREAS) & (scores.model != "base_rate")]
    names = {"prob_approval": "p2app", "plain": "plain model"}
    return {
        f"{row.task.removeprefix('forecast_')} {measure}, {names[row.model]}": round(getattr(row, measure), 3)
        for row in rows.itertuples()
        for measure in ("skill", "expected", "observed")
        if np.isfinite(getattr(row, measure)) and (measure, row.model) != ("observed", "plain")
    }


def _holdout_figures(output: Tables) -> dict[str, Any]:
    scores = output["scores"]
    rows = scores[(scores.task == "holdout") & (scores.level == "row") & (scores.therapeutic_area == ALL_AREAS)]
    return {f"challenge's holdout log-loss of {row.model}": round(row.log_loss, 4) for row in rows.itertuples()}


@stage("evaluation")
def later_approvals(filtered_pairs: Tables, cutoff: Cutoff) -> Outputs:
    """What befell the whole pipeline after the cutoff, and until when the extract saw it. No prediction reads this."""
    ends = [pd.Timestamp(cutoff.snapshot), *filtered_pairs["doubts"].complete_until.dropna()]
    return {
        "outcomes": later_pipeline_outcomes_at(filtered_pairs, cutoff),
        "seen": pd.DataFrame({"until": [min(ends)]}),
    }


@stage("evaluation", figures=_headline)
def forecast_backtest(
    forecast: Tables, forecast_model: Tables, later_approvals: Tables, cutoff: Cutoff, seed: int
) -> Outputs:
    """The forecast and a plain model against the approvals that came, on the horizons that have passed."""
    if cutoff.is_presplit:
        return {}
    judged = judge_forecast(
        forecast["forecast"],
        forecast_model["baselines"],
        later_approvals["outcomes"],
        pd.Timestamp(cutoff.date),
        later_approvals["seen"].until.item(),
    )
    return {"scores": score_tasks(judged["labelled"]), "differences": compare_tasks(judged["labelled"], seed)} | judged


@stage("evaluation", figures=lambda output: _headline({"scores": output["forecast_scores"]}) | _holdout_figures(output))
def metrics(
    super_learner: Tables,
    submission: Tables,
    rehearsal: Tables,
    forecast_backtest: Tables,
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
    labelled = pd.concat(tasks, ignore_index=True)
    scores = score_tasks(labelled)
    forecast_scores = forecast_backtest.get("scores", scores.head(0))
    holdout = holdout_table(holdout_pairs["holdout_rows"], super_learner["holdout"], outcomes)
    return {
        "scores": scores,
        "differences": compare_tasks(labelled, seed),
        "forecast_scores": forecast_scores,
        "labelled": labelled,
        "holdout.csv": csv_bytes(holdout, is_simulated=provenance.is_simulated),
        "metrics.json": metrics_json(
            [forecast_scores, scores],
            weights,
            provenance.as_dict(cutoff) | {"submitted_rows": len(submission["submission"])},
        ),
    }


@stage("evaluation")
def backtests(forecast_backtest: EveryCutoff, metrics: EveryCutoff, is_simulated: bool, seed: int) -> Outputs:
    """Scores over all cutoffs made from this extract and these settings, with bootstrap intervals by drug."""
    if not (metrics or forecast_backtest):
        raise InputError("No cutoff has metrics from this extract, code and settings yet. Materialize one first.")
    tables = gather_backtests(forecast_backtest, metrics, seed)
    return tables | {
        f"backtest_{name}.csv": csv_bytes(table, is_simulated=is_simulated) for name, table in tables.items()
    }
