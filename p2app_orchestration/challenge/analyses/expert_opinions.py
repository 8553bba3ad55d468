"""Reads experts' opinions on a number of approvals. As at roulette, each spreads chips over bins of counts."""

from pathlib import Path

import pandas as pd

from p2app_orchestration.schema.columns import Column, Table
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.reader.problems import Problems
from p2app_orchestration.tables.reader.spelling import name_key
from p2app_orchestration.tables.reader.table import read_table

OPINIONS = Table(
    "chips",
    key=(),
    columns=(
        Column("expert", "text", "Whose opinion this is", required=True),
        Column("low", "count", "The lowest number of approvals in the bin", required=True),
        Column("high", "count", "The highest number of approvals in the bin", required=True),
        Column("chips", "number", "The chips that the expert put on the bin", required=True),
        Column("year", "year", "The year in which the group's phase 2 ended; by default the one before the snapshot's"),
    ),
)
MAX_ROWS = 5000
TOTAL_LABELS = ("total", "totals", "subtotal", "grandtotal")


def read_opinions(path: Path, cutoff: Cutoff) -> pd.DataFrame:
    """One row per expert and bin, indexed by the file's rows."""
    if cutoff.is_live:
        raise InputError(
            f"The experts' limits apply to the holdout, and cutoff {cutoff.year} is live and has none. "
            "Name an earlier one with --cutoff."
        )
    problems, last = Problems(), cutoff.snapshot.year
    opinions = read_table(path, OPINIONS, problems=problems)
    # A misspelt year column would otherwise put two groups' chips into one.
    for warning in problems.warnings:
        problems.add(warning)
    problems.raise_if_any()
    names = opinions.expert.map(name_key, na_action="ignore")
    # One person under two spellings would get two says, and a row of totals a third.
    opinions = opinions.assign(expert=opinions.expert.groupby(names).transform("first"))[~names.isin(TOTAL_LABELS)]
    if not 0 < len(opinions) <= MAX_ROWS:
        raise InputError(f"{path} has {len(opinions):,} rows of chips; expected 1 to {MAX_ROWS:,}.")
    opinions["year"] = opinions.year.fillna(last - 1).astype(int)
    # A bin that was left blank has no chips.
    opinions["chips"] = opinions.chips.fillna(0)
    has_none = opinions.groupby(["year", "expert"]).chips.transform("max") == 0
    for column, is_wrong, cause in (
        *((name, opinions[name].isna(), "is empty") for name in ("expert", "low", "high")),
        ("low", opinions.low < 0, "is below 0"),
        ("high", opinions.high < opinions.low, "is below the bin's low"),
        ("chips", opinions.chips < 0, "is below 0"),
        ("year", ~opinions.year.isin([last - 1, last]), f"is not one of the last two years, {last - 1} and {last}"),
        ("expert", has_none & ~opinions.duplicated(["year", "expert"]), "has placed no chips"),
    ):
        problems.add_rows(path, column, opinions.loc[is_wrong, column].convert_dtypes(), cause)
    problems.raise_if_any()
    return opinions


def check_group_sizes(path: Path, opinions: pd.DataFrame, sizes: pd.Series) -> None:
    """`sizes` has the number of holdout pairs by year."""
    problems = Problems()
    for year, bins in opinions.groupby("year"):
        if size := sizes.get(year, 0):
            too_high = bins.high[bins.high > size].astype(int)
            problems.add_rows(path, "high", too_high, f"is more than the {size} holdout pairs of {year}")
        else:
            problems.add(f"{path}, row {bins.index[0]}, column year: no holdout pair ended phase 2 in {year}")
    problems.raise_if_any()
