"""Scores the forecasts that were really published, and the experts' overrides, against what has happened since.

A backtest is made after the fact, so only live forecasts count. Each is judged on the time that has passed: a pair's
chance is that of approval by today, and a pair that is still open is a plain "no".
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from p2app_orchestration.analyst.overrides import PAIR
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.schema.cutoff import DAYS_PER_YEAR, Cutoff
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.stats.scores import score
from p2app_orchestration.storage.home_records import HomeRecords

MODEL, EXPERTS, SAME_PAIRS = "The model", "Experts", "The model, on the experts' pairs"
COLUMNS = [
    "forecast_date",
    "forecaster",
    "years_passed",
    "pair_count",
    "expected",
    "observed",
    "brier",
    "skill",
    "note",
]
# A forecast of which the extract knows fewer pairs was about something else.
LEAST_KNOWN_SHARE = 0.5


def score_published(
    records: HomeRecords, overrides: pd.DataFrame, pairs: pd.DataFrame, cutoff: Cutoff, is_simulated: bool
) -> pd.DataFrame:
    """A row per earlier live forecast, and two more for the overrides that were given while it was the latest.

    `cutoff` is the last day that the extract covers.
    """
    today = pd.Timestamp(cutoff.date)
    came = (pairs.is_approved == 1) & (pairs.outcome_date <= today)
    approvals, superseded_on = pairs.outcome_date.where(came).set_axis(pd.MultiIndex.from_frame(pairs[PAIR])), today
    # An expert who wrote after the pair's outcome foresaw nothing, and cannot take back a miss either.
    decided = overrides[PAIR].merge(pairs[[*PAIR, "outcome_date"]], how="left").outcome_date.fillna(today)
    overrides, rows = overrides.assign(is_late=overrides.date.to_numpy() >= decided.to_numpy()), []
    # Whatever its date says, an override is no older than the forecast that the home held when it was entered.
    seen_until = overrides[["seen_until", "entered_with"]].max(axis=1)
    for year, published in reversed(records.live_forecasts):
        with records.opened(year, published) as folder:
            result = StoredResult.at(folder)
            day = pd.Timestamp(result.cutoff.date)
            years = (today - day).days / DAYS_PER_YEAR
            if result.is_simulated != is_simulated or years <= 0:
                continue
            given = overrides[seen_until.between(day, superseded_on, "left")]
            try:
                rows += [(day, *row) for row in _scores(_chances_by(result, years), approvals, given, years)]
            except InputError:
                rows.append((day, MODEL, years, *[np.nan] * 5, "Not scored: its stored tables are damaged."))
            superseded_on = day
    return pd.DataFrame(rows, columns=COLUMNS)


def _chances_by(result: StoredResult, years: float) -> pd.DataFrame:
    """Per pair: `prob_approval`, and the `share` of it that was to come within so many years."""
    table = result.read(
        "forecast/forecast", ["pair_id", *PAIR, "prob_approval", "prob_approval_3y", "prob_approval_5y"]
    )
    if result.has_whole_pipeline:
        curves = result.read("forecast/by_year").set_index("pair_id").loc[table.pair_id].to_numpy()
        knots = list(range(1, curves.shape[1] + 1))
    else:
        curves = (
            table[["prob_approval_3y", "prob_approval_5y", "prob_approval"]].div(table.prob_approval, axis=0).to_numpy()
        )
        knots = [3, 5, 20]
    weights = [np.interp(years, [0, *knots], unit) for unit in np.eye(len(knots) + 1)[1:]]
    return table.assign(share=curves @ weights).set_index(PAIR)


def _scores(forecast: pd.DataFrame, approvals: pd.Series, overrides: pd.DataFrame, years: float) -> Iterator[tuple]:
    known = forecast[forecast.index.isin(approvals.index)]
    if len(known) < LEAST_KNOWN_SHARE * len(forecast):
        yield (MODEL, years, *[np.nan] * 5, "Not scored: the extract lacks most of its pairs.")
        return
    known = known.assign(came=approvals.reindex(known.index).notna().astype(float))
    note = f"{len(forecast) - len(known):,} of its pairs are no longer in the extract." * (len(known) < len(forecast))
    experts = overrides[~overrides.is_late].drop_duplicates(PAIR, keep="last").set_index(PAIR).probability.dropna()
    judged = known.join(experts, how="inner")
    if late_count := overrides.is_late.sum():
        note = f"{note} Overrides not scored, being dated after their outcome or this extract: {late_count:,}.".strip()
    for forecaster, rows, column in (
        (MODEL, known, "prob_approval"),
        (EXPERTS, judged, "probability"),
        (SAME_PAIRS, judged, "prob_approval"),
    ):
        if len(rows):
            scores = score(rows.came.to_numpy(), (rows[column] * rows.share).to_numpy(dtype=float), np.ones(len(rows)))
            yield (
                forecaster,
                years,
                len(rows),
                *(scores[name] for name in COLUMNS[4:-1]),
                note * (forecaster == MODEL),
            )
