"""Scores your own pairs with the model of a published result. Needs no Dagster."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from p2app_orchestration.analyst.scoring.describe import states_of
from p2app_orchestration.analyst.scoring.names import MAX_SEARCHES, did_you_mean
from p2app_orchestration.analyst.scoring.pairs import KEY, UNPLACED, Notes
from p2app_orchestration.analyst.scoring.sheet import Sheet
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.analyst.scoring.trials import Assets, gather_assets
from p2app_orchestration.analyst.scoring.what_ifs import apply_what_ifs, parse_what_ifs
from p2app_orchestration.forecast.model import Forecast
from p2app_orchestration.forecast.table import PEERS, forecast_table
from p2app_orchestration.schema.columns import LIST_SEPARATOR
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.results import FORECAST_COLUMNS, PROBABILITY, PROBABILITY_CHANGE, ResultColumn
from p2app_orchestration.tables.extract_links import is_among
from p2app_orchestration.tables.reader.problems import ROWS_SHOWN, quoted

SCORE_COLUMNS = FORECAST_COLUMNS | {
    column.name: column
    for column in (
        ResultColumn("prob_before", "number", "prob_approval without the what-if.", unit=PROBABILITY, heading="Before"),
        ResultColumn(
            "prob_started",
            "number",
            "Where the what-if reads out a phase that had not begun: the chance once it has started.",
            unit=PROBABILITY,
            heading="Once started",
        ),
        ResultColumn("prob_change", "number", "After less before.", unit=PROBABILITY_CHANGE, heading="Change"),
        ResultColumn("what_if", "text", "The changes that the numbers assume.", heading="What-if"),
        ResultColumn("as_of_date", "date", "The day that the years to approval count from.", heading="As of"),
        ResultColumn("notes", "text", "What was new or not stated, or why there is no number.", heading="Notes"),
    )
}
# For the notes: a term that is empty only if no trial of the pair states that fact.
_UNSTATED = {
    "planned_size": "patients",
    "sites": "sites",
    "countries": "locations",
    "randomized": "design_keywords",
    "is_antibody": "origins",
    "mechanisms": "mechanisms",
}


@dataclass(frozen=True)
class Scores:
    """All parts are indexed by asset. The first two have every pair of the sheet, and the rest those with a number."""

    table: pd.DataFrame
    pairs: pd.DataFrame
    states: pd.DataFrame
    contributions: pd.DataFrame
    by_year: pd.DataFrame
    # Whether published rates forecast the pair, since the extract cannot speak for its area.
    is_published: pd.Series


def score_sheet(sheet: Sheet, result: StoredResult, what_if: Mapping[str, Any] | None = None) -> Scores:
    model, changes, notes = result.model, parse_what_ifs(what_if or {}), Notes()
    assets = gather_assets(sheet, result, notes)
    pairs = assets.pairs
    is_unplaced = pairs.is_new_indication & (pairs.therapeutic_area == UNPLACED)
    is_published = pairs.is_new & (is_unplaced | ~model.covers(pairs.therapeutic_area))
    states, compared = states_of(assets, result), {}
    if changes:
        compared["prob_before"] = _chances(states, is_published, result)
        led = replace(assets, pairs=pairs.assign(lead_sponsor=states.get("lead_sponsor")))
        assets, started = apply_what_ifs(led, changes, result, notes)
        if len(started.pairs):
            compared["prob_started"] = _chances(states_of(started, result), is_published, result)
        states = states_of(assets, result)
    _note_missing(assets, states, notes)

    forecast = _forecast(states, is_published, result)
    table = _table(pairs, assets.pairs.is_edited, states, forecast, result, notes)
    if what_if:
        compared["prob_change"] = (table.prob_approval - compared["prob_before"]).round(6)
        for position, (name, values) in enumerate(compared.items(), table.columns.get_loc("prob_approval") + 1):
            table.insert(position, name, values)
        table["what_if"] = "; ".join(f"{name}={value}" for name, value in what_if.items())
        notes.add(table.index[table.prob_change == 0], "The what-if does not move this pair's chance of approval.")
    _note_strangers(assets.pairs.loc[states.index], states, is_published[states.index], result, notes)
    table = table.assign(as_of_date=assets.pairs.as_of_date, notes=notes.of(pairs.index))
    return Scores(
        table.assign(data="simulated") if result.is_simulated else table,
        assets.pairs,
        states,
        forecast.contributions,
        forecast.by_year,
        is_published[states.index],
    )


def _forecast(states: pd.DataFrame, is_published: pd.Series, result: StoredResult) -> Forecast:
    """Its parts are indexed as the states are."""
    parts = []
    for uses_published, rows in states.groupby(is_published):
        made = (result.model.published() if uses_published else result.model).forecast(rows.reset_index(drop=True))
        parts.append([part.set_axis(rows.index) for part in (made.numbers, made.contributions, made.by_year)])
    return Forecast(*(pd.concat(each).sort_index() for each in zip(*parts, strict=True)))


def _chances(states: pd.DataFrame, is_published: pd.Series, result: StoredResult) -> pd.Series:
    """Empty where it takes the what-if, such as a first trial, to give a pair a forecast."""
    return pd.Series(dtype=float) if states.empty else _forecast(states, is_published, result).numbers.prob_approval


def _table(
    pairs: pd.DataFrame, is_edited: pd.Series, states: pd.DataFrame, made: Forecast, result: StoredResult, notes: Notes
) -> pd.DataFrame:
    """The columns of forecast.csv, in their order."""
    columns = ["pair_id", "drug_id", *PEERS, "prob_approval", "plain_3y", "owner"]
    published = result.read("forecast/forecast", columns)
    unindexed = replace(made, numbers=made.numbers.reset_index(drop=True))
    table = forecast_table(states, unindexed, peers=published).set_axis(states.index)
    is_left_out = (
        ~(pairs.is_edited | pairs.is_new) & pairs.index.isin(states.index) & ~pairs.pair_id.isin(published.pair_id)
    )
    notes.add(pairs.index[is_left_out], "The pair had been quiet for so long that forecast.csv counts it as failed.")
    owners = published.drop_duplicates("drug_id").set_index("drug_id").owner
    table = pairs[[*KEY, "drug", "indication"]].join(
        table.drop(columns=KEY).astype({"is_past_phase2": "boolean", "peer_rank": "Int64", "peer_count": "Int64"})
    )
    table["plain_3y"] = pairs.pair_id.map(published.set_index("pair_id").plain_3y).mask(is_edited)
    table["owner"] = pairs.drug_id.map(owners).astype("str")
    return table[[name for name in FORECAST_COLUMNS if name in table]]


def _note_missing(assets: Assets, states: pd.DataFrame, notes: Notes) -> None:
    pairs = assets.pairs
    days = pairs.as_of_date[~pairs.is_resolved & ~pairs.index.isin(states.index)]
    notes.add_each(
        days.dt.strftime("The pair had begun no trial of phase 1, 2 or 3 by %Y-%m-%d, so it has no forecast.")
    )
    if states.empty:
        pairs = pairs.head(ROWS_SHOWN)
        causes = zip(pairs.drug, pairs.indication, notes.of(pairs.index), strict=True)
        raise InputError("\n".join(f"{quoted(drug)} in {quoted(disease)}: {cause}" for drug, disease, cause in causes))


def _note_strangers(
    pairs: pd.DataFrame, states: pd.DataFrame, is_published: pd.Series, result: StoredResult, notes: Notes
) -> None:
    """What the extract cannot speak for, and what the sheet leaves open."""
    for asset, area in pairs.therapeutic_area[is_published].items():
        cause = (
            "Its therapeutic_area is not stated" if area == UNPLACED else f"The extract does not cover {quoted(area)}"
        )
        notes.add([asset], f"{cause}, so the number rests on published rates for company programmes.")
    notes.add(
        pairs.index[pairs.is_new & ~is_published & (states.trial_count == states.late_count)],
        "No phase 1 or 2 trial is listed, which lowers the chance. If there were any, list them with their results.",
    )
    blanks = states.loc[pairs.is_new & ~is_published, list(_UNSTATED)].isna()
    for asset, row in zip(blanks.index, blanks.to_numpy(), strict=True):
        if names := [name for name, is_blank in zip(_UNSTATED.values(), row, strict=True) if is_blank]:
            notes.add([asset], f"Not stated, so taken as average: {', '.join(names)}.")

    unseen = pairs.mechanisms[pairs.is_edited].dropna()
    if len(unseen):
        known = _members(result.read("known_extract/drugs", ["mechanisms"]).mechanisms.drop_duplicates())
        typed = _members(unseen)
        typed = typed[~is_among(typed.str.lower(), known.str.lower()).to_numpy()]
        hints = {name: did_you_mean(name, known.unique()) for name in typed.unique()[:MAX_SEARCHES]}
        text = "The mechanism {} is new to the extract, so it has no record.{}"
        notes.add_each(typed.map(lambda name: text.format(quoted(name), hints.get(name, ""))))


def _members(cells: pd.Series) -> pd.Series:
    return cells.dropna().astype("str").str.split(LIST_SEPARATOR, regex=False).explode().astype("str")
