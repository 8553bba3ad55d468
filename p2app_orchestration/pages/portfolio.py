"""What `p2app portfolio` prints and writes."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from p2app_orchestration.analyst.portfolio.outlook import EVER, QUANTILES, Portfolio, Worth
from p2app_orchestration.analyst.provenance import describe_provenance, read_verdict
from p2app_orchestration.analyst.scoring.scores import SCORE_COLUMNS
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.pages.figures import portfolio as figures
from p2app_orchestration.pages.page import render
from p2app_orchestration.pages.score_files import csv_content
from p2app_orchestration.pages.terminal import aligned, percent
from p2app_orchestration.pages.workbook import workbook_bytes
from p2app_orchestration.schema.results import EXPERT_COLUMNS, SIMULATED_NOTICE
from p2app_orchestration.schema.value_columns import WORTH_COLUMNS
from p2app_orchestration.storage.writer import write_folder

FILES = ("portfolio.html", "portfolio.xlsx", "by_year.csv", "distribution.csv", "scores.csv", "left_out.csv")
PAIRS_ON_PAGE = 300
# The workbook is for reading. scores.csv has every column.
IN_WORKBOOK = (
    *("drug", "indication", "stage", "prob_approval", "prob_low", "prob_high"),
    *EXPERT_COLUMNS,
    *("prob_approval_5y", "likely_approval_year"),
    *WORTH_COLUMNS,
    *("reason_1", "notes", "data"),
)


def headlines(portfolio: Portfolio) -> list[str]:
    ever = portfolio.by_year.iloc[-1]
    return [
        f"Open pairs: {len(portfolio.pairs):,}. Expected approvals: {ever.expected:,.2f} "
        f"(90% range {ever.low:,} to {ever.high:,}).",
        f"The standard deviation is {portfolio.spread:.2f}; independent pairs would give "
        f"{portfolio.independent_spread:.2f}.",
        *(_worth_lines(portfolio, portfolio.worth) if portfolio.worth else []),
        *_expert_lines(portfolio.pairs),
        *gaps(portfolio),
    ]


def gaps(portfolio: Portfolio) -> list[str]:
    """What the totals lack."""
    pairs, lines = portfolio.pairs, []
    unscored, others = (portfolio.left_out[portfolio.left_out.is_held == is_held] for is_held in (True, False))
    if len(unscored):
        value = f" Their value, {unscored.value.sum():,.2f}, is in no total." * bool(unscored.value.any())
        lines.append(f"Pairs left out because they have no forecast: {len(unscored):,}.{value}")
    if len(others):
        lines.append(f"Pairs left out because the company has trials of a drug that it does not own: {len(others):,}.")
    if portfolio.worth and (unvalued := pairs.value.isna().sum()):
        lines.append(f"Pairs that have no value, and add nothing to that total: {unvalued:,}.")
    if portfolio.worth and (free := portfolio.worth.valuation.lacks_a_cost.sum()):
        lines.append(f"Pairs with a phase ahead whose cost is not stated, and counts as nothing: {free:,}.")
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
    if portfolio.worth:
        columns["Risk-adjusted value"] = years.risk_adjusted_value.map("{:,.2f}".format)
    return aligned(columns, right=list(columns)[1:])


def write_portfolio(
    portfolio: Portfolio, name: str, result: StoredResult, folder: Path, sources: Collection[Path]
) -> Path:
    """Writes FILES, and returns the page."""
    mark = {"data": "simulated"} if result.is_simulated else {}
    rows, verdict = portfolio.rows.assign(**mark), read_verdict(result.folder)
    left_out = portfolio.left_out[["drug", "indication", "notes"]]
    about = {
        "Portfolio": name,
        "Totals": " ".join(headlines(portfolio)),
        "How far to trust it": " ".join([verdict.headline, *verdict.sentences]),
    } | describe_provenance(result.provenance)
    shown = rows[[column for column in IN_WORKBOOK if column in rows]]
    more = {"By year": portfolio.by_year, "Left out": left_out}
    book = workbook_bytes("Portfolio", shown, SCORE_COLUMNS | EXPERT_COLUMNS | WORTH_COLUMNS, about, more)
    tables = (portfolio.by_year.round(6), portfolio.distribution.reset_index(), rows, left_out)
    contents = [_page(portfolio, name, result).encode(), book, *(csv_content(table.assign(**mark)) for table in tables)]
    write_folder(folder, dict(zip(FILES, contents, strict=True)), command="portfolio", sources=sources)
    return folder / FILES[0]


def _page(portfolio: Portfolio, name: str, result: StoredResult) -> str:
    pairs, worth, ever = portfolio.pairs, portfolio.worth, portfolio.by_year.iloc[-1]
    tiles = [
        (f"{len(pairs):,}", f"open pairs, of {pairs.drug_id.nunique():,} drugs"),
        (f"{portfolio.by_year.expected[4]:,.1f}", "approvals expected within 5 years"),
        (f"{ever.expected:,.1f}", f"in the end (90% range {ever.low:,} to {ever.high:,})"),
    ]
    pictures = {
        "over_time": figures.approvals_over_time(portfolio.by_year.iloc[:-1]),
        "in_the_end": figures.approvals_in_the_end(portfolio.distribution[EVER]),
    }
    if worth:
        tiles.append((f"{pairs.rnpv.sum():,.0f}", f"risk-adjusted NPV, at {worth.valuation.discount_rate:.1%} a year"))
        pictures["value"] = figures.chance_of_value(worth.net_values, pairs.rnpv.sum())
        pictures["drivers"] = figures.drivers(worth.valuation.drivers())
    return render(
        "portfolio.html",
        name=name,
        about=describe_provenance(result.provenance),
        notice=SIMULATED_NOTICE if result.is_simulated else None,
        verdict=read_verdict(result.folder),
        tiles=tiles,
        gaps=gaps(portfolio),
        expert_lines=_expert_lines(pairs),
        worth_lines=_worth_lines(portfolio, worth) if worth else [],
        pictures=pictures,
        portfolio=portfolio,
        pairs=pairs.sort_values("rnpv" if worth else "prob_approval", ascending=False).head(PAIRS_ON_PAGE),
        left_out=portfolio.left_out.head(PAIRS_ON_PAGE),
    )


def _worth_lines(portfolio: Portfolio, worth: Worth) -> list[str]:
    def range_of(totals: np.ndarray) -> str:
        low, _, high = np.quantile(totals, list(QUANTILES.values()), method="inverted_cdf")
        return f"90% range {low:,.2f} to {high:,.2f}"

    totals = portfolio.pairs[
        ["value", "risk_adjusted_value", "expected_present_value", "expected_present_cost", "rnpv"]
    ].sum()
    return [
        f"Risk-adjusted NPV at {worth.valuation.discount_rate:.1%} a year: {totals.rnpv:,.2f} "
        f"({range_of(worth.net_values)}). That is {totals.expected_present_value:,.2f} from approvals, less "
        f"{totals.expected_present_cost:,.2f} of costs. The chance of a loss is {(worth.net_values < 0).mean():.0%}.",
        f"Risk-adjusted total: {totals.risk_adjusted_value:,.2f} ({range_of(worth.values)}), of {totals.value:,.2f} "
        "if all were approved. This is before costs and discounting.",
    ]


def _expert_lines(pairs: pd.DataFrame) -> list[str]:
    if "model_probability" in pairs:
        count = (pairs.model_probability != pairs.prob_approval).sum()
        alone = pairs.model_probability.sum()
        unused = (pairs.expert_probability.notna() & (pairs.expert_probability != pairs.prob_approval)).sum()
        stale = f" Stale overrides, which are not used: {unused:,}." if unused else ""
        return [f"Pairs at an expert's chance: {count:,}. The model alone expects {alone:,.2f} approvals.{stale}"]
    count = pairs.expert_probability.count() if "expert_probability" in pairs else 0
    return [f"Pairs that have an expert's chance too: {count:,}. The totals use the model's."] if count else []
