"""The contents of metrics.json, and the few scores that are shown first."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from p2app_orchestration.forecast.backtests import ALL_AREAS

HINDSIGHT_NOTE = (
    "Holdout, rehearsal and cross-validation scores use the drug's name, countries and media as of the snapshot, "
    "as the challenge's teams did, and so flatter every model but base_rate. Forecast scores do not. Where failures "
    "are inferred from silence, the rule that dates them also gives most of the holdout's labels away."
)


def metrics_json(score_tables: Sequence[pd.DataFrame], weights: pd.DataFrame, provenance: Mapping[str, Any]) -> bytes:
    """`models.MODEL.TASK.per_row` and `.per_pair` hold the measures; one that cannot be had is null."""
    scores = pd.concat([table for table in score_tables if len(table)])
    models: dict[str, Any] = {model: {} for model in ["prob_approval", *weights.model]}
    for row in json.loads(scores[scores.therapeutic_area == ALL_AREAS].to_json(orient="records", double_precision=6)):
        model, task, level, _ = (row.pop(key) for key in ("model", "task", "level", "therapeutic_area"))
        models.setdefault(model, {}).setdefault(task, {})[f"per_{level}"] = row
    document = {
        **provenance,
        "hindsight": HINDSIGHT_NOTE,
        "super_learner_weights": weights.set_index("model").weight.round(6).to_dict(),
        "models": models,
    }
    return (json.dumps(document, indent=2, allow_nan=False) + "\n").encode()


def forecast_figures(scores: pd.DataFrame) -> dict[str, float]:
    rows = scores[(scores.therapeutic_area == ALL_AREAS) & (scores.model != "base_rate")]
    names = {"prob_approval": "p2app", "plain": "plain model"}
    return {
        f"{row.task.removeprefix('forecast_')} {measure}, {names[row.model]}": round(getattr(row, measure), 3)
        for row in rows.itertuples()
        for measure in ("skill", "expected", "observed")
        if np.isfinite(getattr(row, measure)) and (measure, row.model) != ("observed", "plain")
    }


def holdout_figures(scores: pd.DataFrame) -> dict[str, float]:
    rows = scores[(scores.task == "holdout") & (scores.level == "row") & (scores.therapeutic_area == ALL_AREAS)]
    return {f"challenge's holdout log-loss of {row.model}": row.log_loss for row in rows.itertuples()}
