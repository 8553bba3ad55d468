"""Predictions against what happened: the only readers of `later_outcomes` and `later_approvals`."""

import pandas as pd

from p2app_orchestration.challenge.submission import holdout_table
from p2app_orchestration.cohort.known import later_pipeline_at
from p2app_orchestration.defs.stages import EveryCutoff, stage
from p2app_orchestration.forecast.backtests import compare_tasks, gather_backtests, score_tasks
from p2app_orchestration.forecast.metrics import forecast_figures, holdout_figures, metrics_json
from p2app_orchestration.forecast.outcomes import judge_forecast, label_challenge
from p2app_orchestration.project import Provenance
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.store import Outputs
from p2app_orchestration.tables.spreadsheet_text import result_csv


@stage("evaluation")
def later_approvals(filtered_pairs: Tables, cutoff: Cutoff) -> Outputs:
    """What befell the whole pipeline after the cutoff, and until when the extract saw it. No prediction reads this."""
    return later_pipeline_at(filtered_pairs, cutoff)


@stage("evaluation", figures=lambda output: forecast_figures(output["scores"]))
def forecast_backtest(
    forecast: Tables, forecast_model: Tables, later_approvals: Tables, cutoff: Cutoff, seed: int
) -> Outputs:
    """The forecast and a plain model against the approvals that came, on the horizons that have passed."""
    if cutoff.is_presplit:
        return {}
    day, until = pd.Timestamp(cutoff.date), later_approvals["seen"].until.item()
    judged = judge_forecast(forecast["forecast"], forecast_model["baselines"], later_approvals["outcomes"], day, until)
    return {"scores": score_tasks(judged["labelled"]), "differences": compare_tasks(judged["labelled"], seed)} | judged


@stage(
    "evaluation", figures=lambda output: forecast_figures(output["forecast_scores"]) | holdout_figures(output["scores"])
)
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
    outcomes = later_outcomes["outcomes"]
    labelled = label_challenge(super_learner, rehearsal["predictions"], submission_features, outcomes)
    scores = score_tasks(labelled)
    forecast_scores = forecast_backtest.get("scores", scores.head(0))
    holdout = holdout_table(holdout_pairs["holdout_rows"], super_learner["holdout"], outcomes)
    about = provenance.as_dict(cutoff) | {"submitted_rows": len(submission["submission"])}
    return {
        "scores": scores,
        "differences": compare_tasks(labelled, seed),
        "forecast_scores": forecast_scores,
        "labelled": labelled,
        "holdout.csv": result_csv(holdout, is_simulated=provenance.is_simulated),
        "metrics.json": metrics_json([forecast_scores, scores], super_learner["weights"], about),
    }


@stage("evaluation")
def backtests(forecast_backtest: EveryCutoff, metrics: EveryCutoff, is_simulated: bool, seed: int) -> Outputs:
    """Scores over all cutoffs made from this extract and these settings, with bootstrap intervals by drug."""
    if not (metrics or forecast_backtest):
        raise InputError("No cutoff has metrics from this extract, code and settings yet. Materialize one first.")
    tables = gather_backtests(forecast_backtest, metrics, seed)
    return tables | {
        f"backtest_{name}.csv": result_csv(table, is_simulated=is_simulated) for name, table in tables.items()
    }
