"""The sheet of pairs to score: its columns, and reading it from a file or a data frame."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import pandas as pd

from p2app_orchestration.schema.columns import Column, Table
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.tables import DRUGS, INDICATIONS, PAIRS, TRIALS
from p2app_orchestration.schema.value_columns import VALUE_COLUMNS, VALUE_HEADERS
from p2app_orchestration.tables.other_headers import headers_of
from p2app_orchestration.tables.reader.cells import Cells, cells_of_frame, read_cells
from p2app_orchestration.tables.reader.conversion import convert_cells
from p2app_orchestration.tables.reader.dates import parse_date
from p2app_orchestration.tables.reader.problems import Problems, quoted
from p2app_orchestration.tables.reader.spelling import spelling_key
from p2app_orchestration.tables.reader.table import check_headers

SHEET_NAME = "pairs"
MAX_SHEET_ROWS = 1_000_000


def _optional(table: Table, *without: str) -> tuple[Column, ...]:
    """The columns of an extract's table that a forecast may read."""
    usable = (column for column in table.columns if not (column.hindsight or column.presplit_only))
    return tuple(replace(column, required=False) for column in usable if column.name not in without)


DRUG_COLUMNS = _optional(DRUGS, "drug_id")
INDICATION_COLUMNS = _optional(INDICATIONS, "indication_id", "name", "synonyms")
TRIAL_COLUMNS = _optional(TRIALS, "drug_ids")
DATE_COLUMNS = _optional(PAIRS, "drug_id", "indication_id", "status", "outcome_date", "outcome_basis")
PAIR_COLUMNS = (*DATE_COLUMNS, *VALUE_COLUMNS)
NAME_COLUMNS = (
    Column("drug", "id", "A name or id of the extract, or your own name for a new drug"),
    Column("indication", "id", "A name or id of the extract, or a new disease"),
    Column("drug_id", "id", "Read in place of drug"),
    Column("indication_id", "id", "Read in place of indication"),
)
SHEET = Table(SHEET_NAME, (), (*NAME_COLUMNS, *TRIAL_COLUMNS, *DRUG_COLUMNS, *INDICATION_COLUMNS, *PAIR_COLUMNS))

HEADERS = {name: name for name in SHEET.column_names} | {
    **dict.fromkeys(("drug name", "asset", "compound"), "drug"),
    **dict.fromkeys(("indication name", "disease", "condition"), "indication"),
    **{
        header: name
        for table in (TRIALS, DRUGS, PAIRS)
        for header, name in headers_of(table).items()
        if name in SHEET.column_names and header not in (*SHEET.column_names, *DRUGS.column_names)
    },
    "company": "sponsors",
    "filed": "filing_date",
    **VALUE_HEADERS,
}
RESULT_WORDS = {
    "positive": "Completed, Positive outcome/primary endpoint(s) met",
    "negative": "Completed, Negative outcome/primary endpoint(s) not met",
    "inconclusive": "Completed, Outcome indeterminate",
    "unreported": "Completed, Outcome unknown",
    "futility": "Terminated, Lack of efficacy",
    "safety": "Terminated, Safety/adverse effects",
    "business": "Terminated, Business decision - Other",
}
ENDED = ("completed", "terminated")
# Words in the phase column that say that the pair has been filed.
FILED_WORDS = ("review", "filed", "pre-registration", "registration", "submitted", "nda", "bla", "nda/bla", "maa")
_SPONSOR_WORDS = {"top 20": "Industry, Top 20 Pharma", "industry": "Industry, all other pharma"}
SHORT_WORDS = {
    "outcomes": {
        **RESULT_WORDS,
        **dict.fromkeys(("met", "met primary endpoint", "primary endpoint met", "success"), RESULT_WORDS["positive"]),
        **dict.fromkeys(("not met", "primary endpoint not met", "missed", "failed"), RESULT_WORDS["negative"]),
        **dict.fromkeys(("pending", "tbd"), ""),
        "unknown": RESULT_WORDS["unreported"],
    },
    "sponsor_types": _SPONSOR_WORDS | {"company": _SPONSOR_WORDS["industry"]},
    "phase": dict.fromkeys(FILED_WORDS, "3"),
    "status": {
        **dict.fromkeys(("running", "recruiting", "enrolling", "active", "active, not recruiting"), "ongoing"),
        **dict.fromkeys(("open", "in progress", "under way"), "ongoing"),
        **dict.fromkeys(("stopped", "discontinued"), "terminated"),
        "complete": "completed",
    },
}


@dataclass(frozen=True)
class Sheet:
    label: str
    # Every column of SHEET and `is_filed`, by row number. `drug` and `indication` hold the id where one is given.
    rows: pd.DataFrame
    # Each column's header as the user spelled it.
    headers: dict[str, str]
    warnings: tuple[str, ...]

    def refuse(self, problems: Problems, column: str, values: pd.Series, cause: str | dict[str, str]) -> None:
        shown = values.dt.date if values.dtype.kind == "M" else values
        problems.add_rows(self.label, self.headers.get(column, column), shown, cause)


def read_sheet(source: Path | pd.DataFrame, snapshot: date, date_order: str | None = None) -> Sheet:
    if isinstance(source, pd.DataFrame):
        cells = frame_cells("The pairs", source)
    else:
        cells = read_cells(source, HEADERS, sheet=SHEET_NAME, only_known=True)
    problems = Problems()
    if len(cells.frame) > MAX_SHEET_ROWS:
        raise InputError(f"{cells.path}: over the limit of {MAX_SHEET_ROWS:,} rows.")
    for name in ("drug", "indication"):
        if f"{name}_id" not in cells.frame:
            check_headers(cells, Table(SHEET_NAME, (), (Column(name, "id", "", required=True),)), problems)
    problems.raise_if_any()
    rows = convert_cells(cells, SHEET.columns, problems, date_order=date_order, latest=snapshot, values=SHORT_WORDS)
    problems.raise_if_any()
    rows = rows.dropna(how="all")
    if rows.empty:
        raise InputError(f"{cells.path}: there is a header but no pair.")
    unread = ", ".join(map(quoted, cells.unknown_headers[:30]))
    headers = dict(cells.spellings)
    for name in ("drug", "indication"):
        rows[name] = rows[f"{name}_id"].fillna(rows[name])
        headers[name] = headers.get(f"{name}_id") or headers[name]
    phases = cells.frame.get("phase", rows.phase).reindex(rows.index)
    rows = _with_rough_dates_settled(rows, cells, last_day(snapshot)).assign(
        is_filed=phases.str.lower().isin(FILED_WORDS)
    )
    warnings = (*cells.notes, *([f"{cells.path}: columns not read: {unread}."] if unread else []))
    sheet = Sheet(str(cells.path), rows, headers, warnings)
    for name in ("drug", "indication"):
        sheet.refuse(problems, name, rows[name][rows[name].isna()], f"is empty; every row needs its {name}")
    problems.raise_if_any()
    return sheet


def frame_cells(label: str, frame: pd.DataFrame) -> Cells:
    """A frame's columns under the sheet's names, matched as a file's headers are."""
    keys = [spelling_key(str(header)) for header in frame.columns]
    positions: dict[str, int] = {}
    for spelling, name in HEADERS.items():
        if keys.count(spelling_key(spelling)) > 1:
            raise InputError(f"{label}, column {spelling}: the header appears more than once.")
        if spelling_key(spelling) in keys:
            positions.setdefault(name, keys.index(spelling_key(spelling)))
    cells = cells_of_frame(label, frame.iloc[:, list(positions.values())].set_axis(list(positions), axis=1))
    unknown = tuple(str(header) for at, header in enumerate(frame.columns) if at not in positions.values())
    return replace(cells, unknown_headers=unknown)


def names_of(columns: Iterable[Column]) -> list[str]:
    return [column.name for column in columns]


def last_day(snapshot: date) -> pd.Timestamp:
    """What is dated later is a plan, not a fact."""
    return pd.Timestamp(max(date.today(), snapshot))


def _with_rough_dates_settled(rows: pd.DataFrame, cells: Cells, today: pd.Timestamp) -> pd.DataFrame:
    """A year or a month stands for its last day, but no trial starts after its end, or has ended after today."""

    def no_later_than(name: str, limits: pd.Series) -> None:
        for row, limit in limits[(rows[name] > limits) & rows[name].dt.is_month_end].items():
            # Only an exact date can need an order, and the limit does not move one.
            with suppress(ValueError):
                rows.loc[row, name] = pd.Timestamp(parse_date(cells.frame[name][row], latest=limit.date()))

    has_ended = rows.status.isin(ENDED) | (rows.status.isna() & rows.outcomes.notna())
    no_later_than("end_date", pd.Series(today, rows.index).where(has_ended))
    no_later_than("start_date", rows.end_date.fillna(today).clip(upper=today))
    return rows
