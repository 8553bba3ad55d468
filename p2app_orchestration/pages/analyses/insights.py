"""The second team's insights: what a random forest relies on, how features drift, and the sponsor clusters."""

import numpy as np
import pandas as pd

from p2app_orchestration.challenge.recipe_table import build_recipe_table
from p2app_orchestration.challenge.second_team.features.normalization import normalize_by_year, pooled_years
from p2app_orchestration.challenge.second_team.features.numbers import GIVEN_NUMBERS, is_low_yield_sponsor
from p2app_orchestration.challenge.second_team.features.selection import build_second_team_features
from p2app_orchestration.pages.analyses.page import section
from p2app_orchestration.pages.figures import drift, forest_insights
from p2app_orchestration.schema.settings.second_team import SecondTeamFeatureSettings
from p2app_orchestration.stats.forests.forest_insights import (
    feature_importances,
    feature_pairs,
    fit_forest,
    split_rates,
)
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.store import Outputs

TOP_FEATURES, SPLIT_FEATURES, SPLIT_PAIRS, STORED_PAIRS = 10, 6, 4, 200
# A year's quartiles need this many trials.
MIN_YEAR_TRIALS = 10


def run_insights(known: Tables, hindsight: pd.DataFrame, settings: SecondTeamFeatureSettings, seed: int) -> Outputs:
    """From the training pairs alone, and without the drugs' countries and media, which follow from success."""
    no_holdout = {name: rows.head(0) for name, rows in known.items()}
    table = build_recipe_table(known, no_holdout, hindsight).assign(countries=None, media=None)
    features = build_second_team_features(table, settings, seed)
    # On all trials, the forest would learn to recognize the few pairs that have dozens.
    drawn = features["rows"].sample(frac=1, random_state=seed).drop_duplicates("pair_id")
    tables = read_forest(features["matrix"].loc[drawn.index], drawn.is_approved.astype(int), seed)
    sources = features["catalogue"].set_index("feature").source
    tables["importance"]["source"] = tables["importance"].feature.map(sources)
    tables |= {"drift": drift_by_year(table), "sponsor_clusters": _sponsor_clusters(table)}
    top, rate = tables["importance"].head(TOP_FEATURES), drawn.is_approved.mean()
    points = table.assign(is_low_yield=is_low_yield_sponsor(table))
    return tables | section(
        "insights",
        **tables,
        rate=rate,
        trial_counts=table.groupby("pair_id").size(),
        importance_figure=forest_insights.importance_figure(top),
        network_figure=forest_insights.network_figure(tables["importance"], tables["pairs"], TOP_FEATURES),
        splits_figure=forest_insights.splits_figure(tables["splits"], rate),
        pair_splits_figure=forest_insights.pair_splits_figure(tables["pair_splits"]),
        drift_figure=drift.drift_figure(tables["drift"]),
        sponsor_figure=drift.sponsor_figure(points) if points.is_low_yield.any() else None,
    )


def read_forest(matrix: pd.DataFrame, labels: pd.Series, seed: int) -> Tables:
    """`importance`, parent-child `pairs`, and the rates that the best of each separate: `splits`, `pair_splits`."""
    forest = fit_forest(matrix, labels, random_state=seed)
    importance, pairs = feature_importances(forest), feature_pairs(forest).head(STORED_PAIRS)
    with np.errstate(invalid="ignore", divide="ignore"):
        importance["correlation"] = importance.feature.map(matrix.corrwith(labels))
    singles = [[name] for name in importance.feature.head(SPLIT_FEATURES)]
    doubles = pairs[["first", "second"]].head(SPLIT_PAIRS).to_numpy().tolist()
    splits, pair_splits = (_splits(matrix, labels, chosen) for chosen in (singles, doubles))
    return {"importance": importance, "pairs": pairs, "splits": splits, "pair_splits": pair_splits}


def drift_by_year(table: pd.DataFrame) -> pd.DataFrame:
    """Yearly quartiles, raw and normalized, of the trials' duration and of the given number that drifts most."""
    years = pooled_years(table.year)
    numbers = table[list(GIVEN_NUMBERS)].astype(float)[years.groupby(years).transform("size") >= MIN_YEAR_TRIALS]
    numbers = numbers.loc[:, numbers.nunique() > 2]
    parts = []
    if years[numbers.index].nunique() > 1 and numbers.shape[1]:
        trends = numbers.rank().corrwith(years.rank()).abs().dropna().sort_values(ascending=False, kind="stable")
        for name in sorted(trends.index, key=lambda name: name != "duration_days")[:2]:
            raw = numbers[[name]].dropna()
            versions = (raw, *normalize_by_year(raw, years[raw.index]))
            for version, values in zip(("raw", "z", "rank"), versions, strict=True):
                quartiles = values.iloc[:, 0].groupby(years).quantile([0.25, 0.5, 0.75]).unstack()
                parts += [(name, version, int(year), *row) for year, *row in quartiles.itertuples()]
    return pd.DataFrame(parts, columns=["feature", "version", "year", "lower_quartile", "median", "upper_quartile"])


def _splits(matrix: pd.DataFrame, labels: pd.Series, chosen: list[list[str]]) -> pd.DataFrame:
    parts = []
    for names in chosen:
        cells = split_rates(matrix, labels, names)
        for place, name in zip(("first", "second"), names, strict=False):
            threshold = cells[f"{place}_threshold"].iloc[0]
            # Rounding a year's 2008.5 must not move 2009 to the other side.
            shown = f"{np.floor(threshold):.0f}" if abs(threshold) >= 100 else f"{threshold:.3g}"
            sides = ("no", "yes") if matrix[name].isin([0, 1]).all() else (f"≤ {shown}", f"> {shown}")
            cells[place], cells[f"{place}_side"] = name, np.where(cells[f"{place}_is_above"], sides[1], sides[0])
        parts.append(cells)
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame({"first": []}, dtype="str")


def _sponsor_clusters(table: pd.DataFrame) -> pd.DataFrame:
    rows = table.assign(cluster=np.where(is_low_yield_sponsor(table), "lower", "upper"))
    clusters = rows[rows.sponsor_phase2_trials > 0].groupby("cluster")
    return pd.DataFrame(
        {
            "trial_count": clusters.size(),
            "positive_share": clusters.sponsor_phase2_positive.sum() / clusters.sponsor_phase2_trials.sum(),
            "approval_rate": clusters.is_approved.mean(),
        }
    ).reset_index()
