"""The second team's insights: what a random forest relies on, how features drift, and the sponsor clusters."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from p2app_orchestration.challenge.analyses.findings import Findings
from p2app_orchestration.challenge.recipe_table import build_recipe_table
from p2app_orchestration.challenge.second_team.features.normalization import (
    RANK_SUFFIX,
    Z_SUFFIX,
    normalize_by_year,
    pooled_years,
)
from p2app_orchestration.challenge.second_team.features.numbers import GIVEN_NUMBERS, is_low_yield_sponsor
from p2app_orchestration.challenge.second_team.features.selection import build_second_team_features
from p2app_orchestration.features.word_counts import TEXT_COLUMNS
from p2app_orchestration.schema.settings.second_team import SecondTeamFeatureSettings
from p2app_orchestration.stats.forests.forest_insights import (
    feature_importances,
    feature_pairs,
    fit_forest,
    split_rates,
)
from p2app_orchestration.storage.sql import Tables

TOP_FEATURES, SPLIT_PAIRS, STORED_PAIRS = 10, 4, 200
# A rate among fewer pairs is mostly chance.
MIN_CELL_PAIRS = 30
# A year's quartiles need this many trials.
MIN_YEAR_TRIALS = 10
# With fewer results on record, the sponsors' clusters would show who reports, not who succeeds.
MIN_KNOWN_RESULT_SHARE = 0.1


@dataclass(frozen=True)
class Insights(Findings):
    pair_count: int
    trial_count: int
    approval_rate: float
    # Of the sponsors' earlier phase 2 trials: the share known to be positive or negative.
    known_result_share: float
    # Each trial's sponsors' record and cluster; None if there are no clusters to show.
    sponsor_points: pd.DataFrame | None


def find_insights(known: Tables, hindsight: pd.DataFrame, settings: SecondTeamFeatureSettings, seed: int) -> Insights:
    """From the training pairs alone, and without the drugs' countries and media, which follow from success."""
    no_holdout = {name: rows.head(0) for name, rows in known.items()}
    table = build_recipe_table(known, no_holdout, hindsight).assign(countries=None, media=None)
    features = build_second_team_features(table, settings, seed)
    # On all trials, the forest would learn to recognize the few pairs that have dozens.
    drawn = features["rows"].sample(frac=1, random_state=seed).drop_duplicates("pair_id")
    tables = read_forest(features["matrix"].loc[drawn.index], drawn.is_approved.astype(int), seed)
    sources = features["catalogue"].set_index("feature").source
    tables["importance"]["source"] = tables["importance"].feature.map(sources)
    tables["drift"] = drift_by_year(table)
    known_share, points = sponsor_records(table)
    if points is not None:
        tables["sponsor_clusters"] = _sponsor_clusters(points)
    return Insights(tables, len(drawn), len(table), drawn.is_approved.mean(), known_share, points)


def read_forest(matrix: pd.DataFrame, labels: pd.Series, seed: int) -> Tables:
    """`importance`, parent-child `pairs`, and the rates that the best of each separate: `splits`, `pair_splits`."""
    forest = fit_forest(matrix, labels, random_state=seed)
    importance, pairs = feature_importances(forest), feature_pairs(forest).head(STORED_PAIRS)
    with np.errstate(invalid="ignore", divide="ignore"):
        importance["correlation"] = importance.feature.map(matrix.corrwith(labels))
    singles = [[name] for name in importance.feature.head(TOP_FEATURES)]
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
        cells = split_rates(matrix, labels, names, MIN_CELL_PAIRS)
        for place, name in zip(("first", "second"), names, strict=False):
            sides = _sides(matrix[name], cells[f"{place}_threshold"].iloc[0])
            cells[place], cells[f"{place}_side"] = name, np.where(cells[f"{place}_is_above"], sides[1], sides[0])
        parts.append(cells)
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame({"first": []}, dtype="str")


def _sides(values: pd.Series, threshold: float) -> tuple[str, str]:
    """Words for the values up to a threshold, and for those above it."""
    if str(values.name).endswith((Z_SUFFIX, RANK_SUFFIX)) or str(values.name).startswith(tuple(TEXT_COLUMNS.values())):
        return "lower", "higher"  # these have no unit that a reader knows
    if values.isin([0, 1]).all():
        return "no", "yes"
    if "share" in str(values.name):
        shown = f"{100 * threshold:.3g}%"
    else:
        # Among whole numbers, 2008.5 divides as 2008 does.
        is_whole = abs(threshold) >= 100 or not values.between(np.floor(threshold), threshold, "right").any()
        shown = f"{np.floor(threshold):.0f}" if is_whole else f"{threshold:.3g}"
    return f"up to {shown}", f"over {shown}"


def sponsor_records(table: pd.DataFrame) -> tuple[float, pd.DataFrame | None]:
    """The share of the sponsors' earlier trials with a known result and, if that allows clusters, each trial's."""
    results = table.sponsor_phase2_positive.sum() + table.sponsor_phase2_negative.sum()
    known_share = results / max(table.sponsor_phase2_trials.sum(), 1)
    points = table[["sponsor_phase2_trials", "sponsor_phase2_positive", "is_approved"]].assign(
        cluster=np.where(is_low_yield_sponsor(table), "lower", "upper")
    )[table.sponsor_phase2_trials > 0]
    return known_share, points if known_share >= MIN_KNOWN_RESULT_SHARE and points.cluster.nunique() == 2 else None


def _sponsor_clusters(points: pd.DataFrame) -> pd.DataFrame:
    clusters = points.groupby("cluster")
    return pd.DataFrame(
        {
            "trial_count": clusters.size(),
            "positive_share": clusters.sponsor_phase2_positive.sum() / clusters.sponsor_phase2_trials.sum(),
            "approval_rate": clusters.is_approved.mean(),
        }
    ).reset_index()
