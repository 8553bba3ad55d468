"""Scores your own pairs with the model of a published result. Needs no Dagster."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from p2app_orchestration.analyst.scoring.assets import Assets, Notes
from p2app_orchestration.analyst.scoring.describe import describe_assets
from p2app_orchestration.analyst.scoring.forecasts import Forecasts, forecast_assets, forecast_features
from p2app_orchestration.analyst.scoring.pairs import KEY
from p2app_orchestration.analyst.scoring.sheet import Sheet
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.analyst.scoring.trials import gather_assets
from p2app_orchestration.analyst.scoring.what_ifs import apply_what_ifs, parse_what_ifs
from p2app_orchestration.schema.results import FORECAST_COLUMNS, PROBABILITY, PROBABILITY_CHANGE, ResultColumn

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
