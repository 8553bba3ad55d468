"""Scores and model differences from labelled predictions, for one cutoff or several together."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from p2app_orchestration.schema.published_rates import ALL_AREAS
from p2app_orchestration.stats import bootstrap
from p2app_orchestration.stats.scores import score
from p2app_orchestration.storage.sql import Tables

ALL_CUTOFFS = "all"
# These are scored on pairs resolved before the cutoff, so they are no backtest.
VALIDATION_TASKS = ("cross_validation", "rehearsal")
SCORE_COLUMNS = ["task", "model", "level", "therapeutic_area", *score(np.ones(1), np.ones(1), np.ones(1))]


def score_tasks(labelled: pd.DataFrame) -> pd.DataFrame:
    """One row per task, model, level (`row` weighs a pair by its trials; `pair` does not) and area."""
    rows = []
    for (task, model), group in labelled.groupby(["task", "model"], sort=False):
        outcomes, probabilities, row_counts = group[["outcome", "probability", "row_count"]].to_numpy(dtype=float).T
        levels = {"pair": np.ones(len(group))} | ({} if str(task).startswith("forecast") else {"row": row_counts})
        areas = {ALL_AREAS: np.arange(len(group))}
        if task not in VALIDATION_TASKS:
            areas |= group.groupby("therapeutic_area").indices
        rows += [
            (task, model, level, area, *score(outcomes[part], probabilities[part], weights[part]).values())
            for level, weights in levels.items()
            for area, part in areas.items()
        ]
    return pd.DataFrame(rows, columns=SCORE_COLUMNS)


def compare_tasks(labelled: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Per backtest task, each model less `prob_approval`: per row on the holdout, per pair for forecasts."""
    tables = [pd.DataFrame(columns=["task", *bootstrap.COLUMNS])]
    for task, group in labelled[~labelled.task.isin(VALIDATION_TASKS)].groupby("task", sort=False):
        keys = [column for column in ("cutoff", "pair_id", "drug_id", "row_count", "outcome") if column in group]
        wide = group.pivot(index=keys, columns="model", values="probability")
        pairs = wide.index.to_frame(index=False)
        outcomes, weights = pairs.outcome.to_numpy(dtype=float), pairs.row_count.to_numpy(dtype=float)
        differences = bootstrap.compare_models(outcomes, wide, pairs.drug_id, weights, "prob_approval", seed)
        tables.append(differences.assign(task=task))
    return pd.concat(tables, ignore_index=True).infer_objects()


def gather_backtests(forecasts: Mapping[int, Tables], holdouts: Mapping[int, Tables], seed: int) -> Tables:
    """Every cutoff's tables in one, and the `scores` and `differences` over all cutoffs pooled."""
    parts = [(str(year), tables) for by_year in (forecasts, holdouts) for year, tables in sorted(by_year.items())]
    gathered = {}
    for name in ("labelled", "scores", "differences", "coverage", "calls", "unforeseen"):
        tables = [tables[name].assign(cutoff=year) for year, tables in parts if name in tables]
        blank = tables[:1] or [pd.DataFrame(columns=["cutoff"])]
        table = pd.concat([table for table in tables if len(table)] or blank, ignore_index=True)
        is_backtest = ~table.task.isin(VALIDATION_TASKS) if "task" in table else slice(None)
        gathered[name] = table.loc[is_backtest, ["cutoff", *table.columns.drop("cutoff")]].reset_index(drop=True)
    labelled = gathered.pop("labelled")
    repeated = labelled[labelled.groupby("task").cutoff.transform("nunique") > 1]
    if len(repeated):
        for name, pooled in (("scores", score_tasks(repeated)), ("differences", compare_tasks(repeated, seed))):
            gathered[name] = pd.concat([gathered[name], pooled.assign(cutoff=ALL_CUTOFFS)], ignore_index=True)
    return {name: table.infer_objects() for name, table in gathered.items()}
