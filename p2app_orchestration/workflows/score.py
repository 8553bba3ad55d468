"""Scores your own pairs with the model of a published result. Needs no Dagster."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from p2app_orchestration.schema.results import FORECAST_COLUMNS, PROBABILITY, PROBABILITY_CHANGE, ResultColumn
from p2app_orchestration.warehouse.home import DEFAULT_HOME
from p2app_orchestration.workflows.scoring.assets import Assets, Notes
from p2app_orchestration.workflows.scoring.describe import describe_assets
from p2app_orchestration.workflows.scoring.forecasts import Forecasts, forecast_assets, forecast_features
from p2app_orchestration.workflows.scoring.pairs import KEY
from p2app_orchestration.workflows.scoring.sheet import Sheet, read_sheet
from p2app_orchestration.workflows.scoring.stored import StoredResult
from p2app_orchestration.workflows.scoring.trials import gather_assets
from p2app_orchestration.workflows.scoring.what_ifs import apply_what_ifs, parse_what_ifs

SCORE_COLUMNS = FORECAST_COLUMNS | {
    column.name: column
    for column in (
        ResultColumn("prob_before", "number", "prob_approval without the what-if.", unit=PROBABILITY, heading="Before"),
        ResultColumn("prob_change", "number", "After less before.", unit=PROBABILITY_CHANGE, heading="Change"),
        ResultColumn("what_if", "text", "The changes that the numbers assume.", heading="What-if"),
        ResultColumn("as_of_date", "date", "The day that the years to approval count from.", heading="As of"),
        ResultColumn("notes", "text", "What was new or not stated, or why there is no number.", heading="Notes"),
    )
}


@dataclass(frozen=True)
class Scores:
    # One row per pair, indexed by asset.
    table: pd.DataFrame
    assets: Assets
    forecasts: Forecasts


def score(
    pairs: pd.DataFrame,
    home: Path | str = DEFAULT_HOME,
    *,
    cutoff: int | None = None,
    what_if: Mapping[str, Any] | None = None,
    date_order: str | None = None,
) -> pd.DataFrame:
    """One row per pair, in the order of first mention, with the columns of forecast.csv, `as_of_date` and `notes`.

    `pairs` has the columns of the score sheet: `drug` and `indication` alone for a pair of the extract, or a row for
    each trial. `cutoff` is a year that `p2app run` has published in `home`; by default the latest. `what_if`, such as
    `{"phase3": "started"}`, changes every pair and adds `prob_before`, `prob_change` and `what_if`. `date_order` is
    "day-first" or "month-first", for dates given as text such as 03/04/2018.

    A pair that was resolved by the cutoff, or had finished no phase 2 trial, has no numbers and a note that says why.
    Raises `InputError` for bad input, and if no pair has a forecast. `pairs` is left as it is.
    """
    if not isinstance(pairs, pd.DataFrame):
        raise TypeError(f"Expected the pairs as a pandas DataFrame, got {type(pairs).__name__}.")
    result = StoredResult.open(home, cutoff)
    sheet = read_sheet(pairs, result.cutoff.snapshot, date_order)
    for warning in sheet.warnings:
        warnings.warn(warning, stacklevel=2)
    return score_sheet(sheet, result, what_if).table.reset_index(drop=True)


def score_sheet(sheet: Sheet, result: StoredResult, what_if: Mapping[str, Any] | None = None) -> Scores:
    changes, notes = parse_what_ifs(what_if or {}), Notes()
    assets = gather_assets(sheet, result, notes)
    before = None
    if changes:
        before = _probabilities(assets, result)
        assets = apply_what_ifs(assets, changes, result)
    forecasts = forecast_assets(assets, result, notes)
    pairs = assets.pairs
    table = pairs[[*KEY, "drug", "indication"]].join(forecasts.table.drop(columns=["pair_id", *KEY]))
    if what_if:
        position = table.columns.get_loc("prob_approval") + 1
        table.insert(position, "prob_before", before)
        table.insert(position + 1, "prob_change", (table.prob_approval - table.prob_before).round(6))
        table["what_if"] = "; ".join(f"{name}={value}" for name, value in what_if.items())
        notes.add(table.index[table.prob_change == 0], "The what-if changes nothing that the model reads of this pair.")
    table = table.astype({"likely_approval_year": "Int64"})
    table = table.assign(as_of_date=pairs.as_of_date, notes=notes.of(pairs.index))
    return Scores(table.assign(data="simulated") if result.is_simulated else table, assets, forecasts)


def _probabilities(assets: Assets, result: StoredResult) -> pd.Series:
    """Empty where it takes the what-if, such as a first readout, to give a pair a forecast."""
    features = describe_assets(assets, result, Notes())
    return pd.Series(dtype=float) if features.empty else forecast_features(features, result).table.prob_approval
