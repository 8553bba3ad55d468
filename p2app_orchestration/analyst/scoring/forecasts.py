"""Runs the stored model on assets, and points out what it has never seen."""

from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from p2app_orchestration.analyst.scoring.assets import Assets, Notes
from p2app_orchestration.analyst.scoring.blanks import NO_SPONSOR
from p2app_orchestration.analyst.scoring.describe import describe_assets
from p2app_orchestration.analyst.scoring.names import MAX_SEARCHES, did_you_mean
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.forecast.landmark import Description, LandmarkModel
from p2app_orchestration.forecast.table import forecast_table
from p2app_orchestration.schema.columns import LIST_SEPARATOR
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.extract_links import is_among
from p2app_orchestration.tables.reader.problems import ROWS_SHOWN, quoted


@dataclass(frozen=True)
class Forecasts:
    """The assets that have a forecast. All parts have the same rows, and the frames are indexed by asset."""

    model: LandmarkModel
    features: pd.DataFrame
    seen: Description
    table: pd.DataFrame
    contributions: pd.DataFrame


def forecast_assets(assets: Assets, result: StoredResult, notes: Notes) -> Forecasts:
    features = describe_assets(assets, result, notes)
    if features.empty:
        pairs = assets.pairs.head(ROWS_SHOWN)
        causes = zip(pairs.drug, pairs.indication, notes.of(pairs.index), strict=True)
        raise InputError("\n".join(f"{quoted(drug)} in {quoted(disease)}: {cause}" for drug, disease, cause in causes))
    forecasts = forecast_features(features, result)
    _note_unseen(features, forecasts, result, notes)
    _note_diseases(assets.pairs.loc[features.index], features, forecasts.model, result, notes)
    return forecasts


def forecast_features(features: pd.DataFrame, result: StoredResult) -> Forecasts:
    rows = features.reset_index(drop=True)
    model = result.model(rows)
    seen = model.describer.describe(rows)
    contributions = model.contributions(seen)
    calibration = result.model_tables["calibration"]
    table = forecast_table(rows, model.forecast(seen, rows.as_of_date), contributions, calibration).sort_index()
    return Forecasts(model, features, seen, table.set_axis(features.index), contributions.set_axis(features.index))


def _note_unseen(features: pd.DataFrame, forecasts: Forecasts, result: StoredResult, notes: Notes) -> None:
    effects = forecasts.seen.effects
    for kind in ("sponsor", "mechanism"):
        unseen = effects[(effects.kind == kind) & ~effects.is_seen & (effects.level != NO_SPONSOR)]
        if unseen.empty:
            continue
        # A name may be in the extract though no pair of it has taught the model anything yet.
        table = result.sponsor_cells if kind == "sponsor" else result.read("known_extract/drugs", ["mechanisms"])
        known = _spellings(table[f"{kind}s"])
        typed = {name.lower(): name for name in _spellings(features[f"{kind}s"])}
        strangers = pd.Series(unseen.level.unique(), dtype="str")
        texts = {}
        for position, level in enumerate(strangers[~is_among(strangers, known.str.lower())]):
            name = typed.get(level, level)
            hint = did_you_mean(name, known) if position < MAX_SEARCHES else ""
            texts[level] = f"The {kind} {quoted(name)} is new to the extract, so it has no record.{hint}"
        notes.add_each(unseen.level.map(texts).set_axis(features.index[unseen.row]).dropna())


def _spellings(cells: pd.Series) -> pd.Series:
    members = pc.list_flatten(pc.split_pattern(pa.array(cells.astype("str").dropna()), LIST_SEPARATOR))
    return pd.Series(pc.unique(members), dtype="str")


def _note_diseases(
    pairs: pd.DataFrame, features: pd.DataFrame, model: LandmarkModel, result: StoredResult, notes: Notes
) -> None:
    new = pairs.indication[pairs.is_new_indication]
    hints = {name: result.indications.suggestion(name) for name in new.unique()[:MAX_SEARCHES]}
    text = "The indication is new to the extract, so it has no record."
    notes.add_each(new.map(lambda name: text + hints.get(name, "")))
    groups = model.describer.benchmarks.index[1:]
    notes.add(
        new.index[~features.disease_group[new.index].isin(groups)],
        f"Its benchmark is that of all pairs, unless disease_group is one of: {'; '.join(groups)}.",
    )
    for name in ("therapeutic_area", "disease_group"):
        is_overruled = pairs[name].notna() & (pairs[name].str.lower() != features[name].str.lower())
        notes.add(pairs.index[is_overruled], f"The {name} is the extract's for this indication, not the sheet's.")
