"""How many of a set of pairs will be approved, by when, and what that is worth.

Pairs rise and fall together because the model is unsure of things that they share: the pooled effects of a drug,
mechanism, sponsor or disease, and its own coefficients. Each draw takes all of these once, from the fitted model.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from p2app_orchestration.analyst.scoring.forecasts import Forecasts, forecast_features
from p2app_orchestration.analyst.scoring.names import did_you_mean
from p2app_orchestration.analyst.scoring.scores import score_sheet
from p2app_orchestration.analyst.scoring.sheet import Sheet
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.forecast.landmark import Description, LandmarkModel
from p2app_orchestration.schema.columns import LIST_SEPARATOR
from p2app_orchestration.schema.cutoff import DAYS_PER_YEAR
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.stats.dependent_events import draw_events
from p2app_orchestration.tables.reader.problems import quoted
from p2app_orchestration.tables.reader.spelling import name_key

DRAWS = 20_000
YEARS = 10
EVER = "ever"
QUANTILES = {"low": 0.05, "median": 0.5, "high": 0.95}


@dataclass(frozen=True)
class Portfolio:
    # The scores, with `value` and `risk_adjusted_value` if values were given.
    pairs: pd.DataFrame
    # A row for each of the first YEARS anniversaries of the cutoff date, and one for EVER.
    by_year: pd.DataFrame
    # The probability of each number of approvals (rows) by each of those dates (columns).
    distribution: pd.DataFrame
    # The standard deviation of the eventual number, and what it would be if pairs were independent.
    spread: float
    independent_spread: float
    # The total value of the approved pairs in each draw, if values were given.
    values: np.ndarray | None


def portfolio_of_sheet(sheet: Sheet, result: StoredResult, seed: int = 0) -> Portfolio:
    scores = score_sheet(sheet, result)
    pairs, values = scores.table, scores.assets.pairs.value
    if values.notna().any():
        position = pairs.columns.get_loc("prob_approval") + 1
        pairs.insert(position, "value", values)
        pairs.insert(position + 1, "risk_adjusted_value", values * pairs.prob_approval)
    return simulate_portfolio(pairs, scores.forecasts, result, seed)


def portfolio_of_sponsors(sponsors: Sequence[str], result: StoredResult, seed: int = 0) -> Portfolio:
    """The open pairs in which any of the sponsors ran a phase 2 trial."""
    cells = result.read("forecast/forecast", ["pair_id", "sponsors"]).set_index("pair_id").sponsors
    names = cells.astype("str").str.split(LIST_SEPARATOR, regex=False).explode().dropna()
    keys = names.map({name: name_key(name) for name in names.unique()})
    for sponsor in sponsors:
        if not (keys == name_key(sponsor)).any():
            hint = did_you_mean(sponsor, names.unique())
            raise InputError(f"{quoted(sponsor)} is a phase 2 sponsor of no pair open on {result.cutoff.date}.{hint}")
    pair_ids = keys.index[keys.isin(list(map(name_key, sponsors)))].unique()
    pairs = result.read("forecast/forecast", pair_id=pair_ids)
    features = pairs[["pair_id"]].merge(result.read("forecast/open_pairs", pair_id=pair_ids), on="pair_id")
    pairs = pairs.drop(columns="pair_id").assign(notes="", **({"data": "simulated"} if result.is_simulated else {}))
    return simulate_portfolio(pairs, forecast_features(features, result), result, seed)


def simulate_portfolio(pairs: pd.DataFrame, forecasts: Forecasts, result: StoredResult, seed: int) -> Portfolio:
    probabilities = forecasts.table.prob_approval.to_numpy()
    worth = pairs.value[forecasts.table.index].fillna(0).to_numpy() if "value" in pairs else None
    timing = _timing(forecasts, pd.Timestamp(result.cutoff.date))
    random = np.random.default_rng(seed)
    counts, totals = [], []
    for is_approved in draw_events(probabilities, *shared_shocks(forecasts.model, forecasts.seen), DRAWS, random):
        rows, draws = np.nonzero(is_approved)
        years = (random.random(len(rows), np.float32)[:, None] >= timing[rows]).sum(axis=1)
        size = is_approved.shape[1]
        counts.append(np.bincount(draws * (YEARS + 1) + years, minlength=size * (YEARS + 1)).reshape(size, -1))
        if worth is not None:
            totals.append(np.bincount(draws, worth[rows], size))
    approvals = np.concatenate(counts).cumsum(axis=1)
    values = np.concatenate(totals) if totals else None

    days = [pd.Timestamp(result.cutoff.date) + pd.DateOffset(years=year) for year in range(1, YEARS + 1)]
    labels = [*(f"{day:%Y-%m-%d}" for day in days), EVER]
    chances = probabilities[:, None] * np.column_stack([timing, np.ones(len(timing))])
    quantiles = np.quantile(approvals, list(QUANTILES.values()), axis=0, method="inverted_cdf")
    by_year = pd.DataFrame(
        {"by": labels, "expected": chances.sum(axis=0), **dict(zip(QUANTILES, quantiles, strict=True))}
    ).assign(prob_at_least_one=(approvals > 0).mean(axis=0))
    if worth is not None:
        by_year["risk_adjusted_value"] = worth @ chances
    shares = [np.bincount(column, minlength=approvals.max() + 1) / DRAWS for column in approvals.T]
    distribution = pd.DataFrame(dict(zip(labels, shares, strict=True))).rename_axis("approvals")
    independent = float(np.sqrt(probabilities @ (1 - probabilities)))
    return Portfolio(pairs, by_year, distribution, float(approvals[:, -1].std()), independent, values)


def shared_shocks(model: LandmarkModel, seen: Description) -> tuple[np.ndarray, sparse.csr_matrix]:
    """What one standard deviation of each coefficient direction, and of each pooled effect, adds to each log odds.

    A slope below one discounts the estimates of the pooled effects for their noise. That does not make the effects
    themselves any smaller, so they keep at least the scale on which they were fitted.
    """
    variances, directions = np.linalg.eigh(model.covariance)
    effects = seen.effects
    shocks = effects.groupby(["kind", "level"]).ngroup().to_numpy()
    loadings = model.slopes(seen)[effects.row, -1].clip(min=1) * np.sqrt(effects.variance.to_numpy())
    return (
        seen.design() @ (directions * np.sqrt(variances.clip(min=0))),
        sparse.csr_matrix((loadings, (effects.row, shocks)), shape=(len(seen.scores), shocks.max() + 1)),
    )


def _timing(forecasts: Forecasts, cutoff_date: pd.Timestamp) -> np.ndarray:
    """Per pair and anniversary of the cutoff date: the probability of approval by then, if it is ever approved."""
    curves = np.pad(forecasts.model.approval_by_year(forecasts.seen), ((0, 0), (1, 0)))
    # A pair with later news counts its years from that day.
    delays = (forecasts.features.as_of_date - cutoff_date).dt.days.to_numpy() / DAYS_PER_YEAR
    years = (np.arange(1, YEARS + 1) - delays[:, None]).clip(min=0)
    earlier, later = (np.take_along_axis(curves, years.astype(int) + step, axis=1) for step in (0, 1))
    return earlier + (later - earlier) * (years % 1)
