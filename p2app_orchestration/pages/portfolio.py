"""What `p2app portfolio` prints and writes."""

from pathlib import Path

import numpy as np

from p2app_orchestration.analyst.portfolio.outlook import DRAWS, EVER, QUANTILES, Portfolio
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.pages.figures.portfolio import approvals_figure, value_figure
from p2app_orchestration.pages.page import render
from p2app_orchestration.pages.score_files import csv_content
from p2app_orchestration.pages.terminal import aligned, percent
from p2app_orchestration.schema.results import SIMULATED_NOTICE
from p2app_orchestration.storage.home import write_aside

FILES = ("portfolio.html", "by_year.csv", "distribution.csv", "scores.csv")
PAIRS_ON_PAGE = 300


def headlines(portfolio: Portfolio) -> list[str]:
    pairs, ever = portfolio.pairs, portfolio.by_year.iloc[-1]
    is_scored = pairs.prob_approval.notna()
    lines = [
        f"Open pairs: {is_scored.sum():,}. Expected approvals: {ever.expected:,.2f} "
        f"(90% range {ever.low:,} to {ever.high:,}).",
        f"The standard deviation is {portfolio.spread:.2f}; independent pairs would give "
        f"{portfolio.independent_spread:.2f}.",
    ]
    if not is_scored.all():
        lines.append(f"Pairs left out because they have no forecast: {(~is_scored).sum():,}.")
    if portfolio.values is not None:
        low, _, high = np.quantile(portfolio.values, list(QUANTILES.values()), method="inverted_cdf")
        lines.append(
            f"Risk-adjusted total: {ever.risk_adjusted_value:,.2f} (90% range {low:,.2f} to {high:,.2f}), "
            f"of {pairs.value[is_scored].sum():,.2f} if all were approved."
        )
        if unvalued := pairs.value[is_scored].isna().sum():
            lines.append(f"Pairs that have no value, and add nothing to that total: {unvalued:,}.")
    return lines


def year_lines(portfolio: Portfolio) -> list[str]:
    years = portfolio.by_year
    columns = {
        "Approvals by": years.by,
        "Expected": years.expected.map("{:,.2f}".format),
        "Median": years["median"],
        "90% range": [f"{row.low} to {row.high}" for row in years.itertuples()],
        "At least one": years.prob_at_least_one.map(percent),
    }
    if portfolio.values is not None:
        columns["Risk-adjusted value"] = years.risk_adjusted_value.map("{:,.2f}".format)
    return aligned(columns, right=list(columns)[1:])


def write_portfolio(portfolio: Portfolio, name: str, result: StoredResult, folder: Path) -> Path:
    """Writes FILES, and returns the page."""
    values = portfolio.values
    total = None if values is None else portfolio.by_year.risk_adjusted_value.iloc[-1]
    page = render(
        "portfolio.html",
        name=name,
        cutoff_date=result.cutoff.date,
        notice=SIMULATED_NOTICE if result.is_simulated else None,
        headlines=headlines(portfolio),
        approvals=approvals_figure(portfolio.by_year.iloc[:-1], portfolio.distribution[EVER]),
        worth=None if values is None else value_figure(values, total or 0),
        by_year=portfolio.by_year,
        pairs=portfolio.pairs.sort_values("prob_approval", ascending=False, na_position="first").head(PAIRS_ON_PAGE),
        pair_count=len(portfolio.pairs),
        draws=DRAWS,
    )
    mark = {"data": "simulated"} if result.is_simulated else {}
    tables = (portfolio.by_year.round(6), portfolio.distribution.reset_index(), portfolio.pairs)
    folder.mkdir(parents=True, exist_ok=True)
    for file, content in zip(FILES, [page.encode(), *(csv_content(t.assign(**mark)) for t in tables)], strict=True):
        write_aside(folder / file, content)
    return folder / FILES[0]
