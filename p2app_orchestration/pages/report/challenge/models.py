"""The submission's models: their scores, weights and agreement, and what they learned."""

from typing import Any

import numpy as np
import pandas as pd

from p2app_orchestration.pages.figures.backtests import backtest_figures
from p2app_orchestration.pages.figures.canvas import titled
from p2app_orchestration.pages.report.challenge.feature_names import feature_in_words
from p2app_orchestration.pages.report.challenge.inputs import ChallengeInputs
from p2app_orchestration.schema.published_rates import ALL_AREAS
from p2app_orchestration.stats.ensemble.operating_point import balanced_operating_point, rates_at
from p2app_orchestration.storage.sql import Tables

BLEND = "prob_approval"
TOP_FEATURE_COUNT = 12
# Any other model is shown under its own name.
MODEL_LABELS = {
    BLEND: "The blend",
    "top_team": "Top team's recipe",
    "second_team": "Second team's recipe",
    "xgboost_1": "XGBoost 1",
    "xgboost_2": "XGBoost 2",
}
ODDS_TICKS = (0.001, 0.01, 0.1, 0.25, 0.5, 1, 2, 4, 10, 100, 1000)


def label_of(model: str) -> str:
    return MODEL_LABELS.get(model, model.replace("_", " ").capitalize())


def models_section(inputs: ChallengeInputs) -> dict[str, Any]:
    """Scores are of the nearest holdout with outcomes; with none, of this cutoff's cross-validation."""
    holdout = inputs.nearest_labelled("holdout")
    year, labelled = holdout or inputs.nearest_labelled("cross_validation") or (inputs.cutoff.year, None)
    task = "holdout" if holdout else "cross_validation"
    figures = {}
    if labelled is not None:
        recipes = (BLEND, "top_team", "second_team")
        title = titled(f"holdout of {year}" if holdout else "cross-validation", inputs.is_simulated)
        figures = backtest_figures({label_of(name): labelled[labelled.model == name] for name in recipes}, title)
    weights = inputs.super_learner["weights"].sort_values("weight", ascending=False, kind="stable")
    is_holdout_compared = len(inputs.super_learner["holdout"]) > 2
    return {
        "year": year,
        "has_holdout": holdout is not None,
        "scores": _scores(inputs.metrics[year], task),
        "over_cutoffs": _over_cutoffs(inputs.metrics),
        "figures": figures,
        "point": blend_operating_point(inputs.metrics[year]["labelled"]),
        "weights": weights.assign(model=weights.model.map(label_of)),
        "was_rehearsed": (inputs.metrics[inputs.cutoff.year]["scores"].task == "rehearsal").any(),
        "is_holdout_compared": is_holdout_compared,
        "correlations": _correlations(inputs.super_learner["holdout" if is_holdout_compared else "out_of_fold"]),
        "odds": {kind: _odds_chart(rows) for kind, rows in inputs.odds_ratios.groupby("kind")},
        "importances": {
            label_of(name): table.assign(feature=table.feature.map(feature_in_words)).head(TOP_FEATURE_COUNT)
            for name, table in inputs.importances.items()
        },
    }


def blend_operating_point(labelled: pd.DataFrame) -> dict[str, Any] | None:
    """The blend's threshold per pair, chosen in the rehearsal or else in cross-validation, and tried on the holdout."""
    tasks = {
        task: rows for task, rows in labelled[labelled.model == BLEND].groupby("task") if rows.outcome.nunique() == 2
    }
    chosen_in = next((task for task in ("rehearsal", "cross_validation") if task in tasks), None)
    if chosen_in is None:
        return None
    threshold = balanced_operating_point(tasks[chosen_in].outcome, tasks[chosen_in].probability).threshold
    labels = {chosen_in: f"{label_of(chosen_in).replace(' ', '-')}, where it was chosen", "holdout": "Holdout"}
    rates = [
        {"task": label, "pair_count": len(rows), **vars(rates_at(rows.outcome, rows.probability, threshold))}
        for task, label in labels.items()
        if (rows := tasks.get(task)) is not None
    ]
    return {"threshold": threshold, "rates": pd.DataFrame(rates)}


def _scores(metrics: Tables, task: str) -> pd.DataFrame:
    scores, differences = metrics["scores"], metrics["differences"]
    overall = scores[(scores.task == task) & (scores.therapeutic_area == ALL_AREAS)]
    rows, pairs = (overall[overall.level == level].set_index("model") for level in ("row", "pair"))
    gaps = differences[(differences.task == task) & (differences.measure == "log_loss")]
    texts = {gap.model: f"{gap.difference:+z.3f} ({gap.lower:+z.3f} to {gap.upper:+z.3f})" for gap in gaps.itertuples()}
    table = rows.assign(pair_log_loss=pairs.log_loss, gap=[texts.get(name, "") for name in rows.index]).reset_index()
    return table.assign(model=table.model.map(label_of)).sort_values("log_loss", kind="stable")


def _over_cutoffs(metrics: dict[int, Tables]) -> pd.DataFrame:
    scores = pd.concat(tables["scores"].assign(cutoff=str(year)) for year, tables in metrics.items())
    rows = scores[(scores.task == "holdout") & (scores.level == "row") & (scores.therapeutic_area == ALL_AREAS)]
    wide = rows.pivot(index="cutoff", columns="model", values="log_loss")[rows.model.unique()]
    return wide.rename(columns=label_of).rename_axis(index="Cutoff").reset_index()


def _correlations(predictions: pd.DataFrame) -> pd.DataFrame:
    # The base rate differs only between folds, and correlates with nothing.
    models = predictions.drop(columns=["pair_id", "base_rate"], errors="ignore")
    return models.rename(columns=label_of).corr()


def _odds_chart(rows: pd.DataFrame) -> dict[str, Any]:
    """Each quantile, and each tick, as a share of the way along a logarithmic axis."""
    quantiles = ["lower_95", "lower_50", "median", "upper_50", "upper_95"]
    if (rows.kind == "disease").all():
        rows = rows.sort_values(["median", "term"], ascending=[False, True])
    logs = np.log(rows[quantiles].clip(ODDS_TICKS[0], ODDS_TICKS[-1]))
    low, high = min(logs.min().min(), np.log(0.45)), max(logs.max().max(), np.log(2.2))
    ticks = [tick for tick in ODDS_TICKS if low <= np.log(tick) <= high]
    if high - low > np.log(100):
        ticks = [tick for tick in ticks if np.log10(tick).is_integer()]
    return {
        "rows": rows.join(((logs - low) / (high - low)).add_suffix("_at")),
        "ticks": {tick: (np.log(tick) - low) / (high - low) for tick in ticks},
    }
