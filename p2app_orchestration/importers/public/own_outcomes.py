"""Outcomes that the user supplies. They overrule every other source."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date

import pandas as pd

from p2app_orchestration.importers.public.diseases.hierarchy import parents_of
from p2app_orchestration.importers.public.layouts import Layout
from p2app_orchestration.importers.public.outcomes import Outcome, Pair
from p2app_orchestration.schema.columns import Column, Table
from p2app_orchestration.schema.vocabularies import PAIR_STATUSES
from p2app_orchestration.tables.reader.cells import Cells
from p2app_orchestration.tables.reader.conversion import convert_cells
from p2app_orchestration.tables.reader.problems import Problems
from p2app_orchestration.tables.reader.table import check_headers

OWN_OUTCOMES = Layout(
    Table(
        "outcomes",
        key=(),
        columns=(
            Column("drug", "id", "Any of the drug's names", required=True),
            Column("indication", "id", "The disease", required=True),
            Column("status", "choice", "Approved, failed or active", choices=PAIR_STATUSES),
            Column("date", "date", "A day, month or year", required=True),
            Column("evidence", "text", "Where this comes from"),
        ),
    ),
    ({"drug", "indication", "date"}, {"drug", "indication", "status"}),
    {"drug_name": "drug", "disease": "indication", "condition": "indication", "source": "evidence"}
    | dict.fromkeys(("approval_date", "outcome_date", "date_approved", "decision_date"), "date")
    | dict.fromkeys(("outcome", "decision", "result", "verdict", "fate", "approval_status"), "status"),
)

_APPROVAL = re.compile("approv", re.IGNORECASE)


@dataclass(frozen=True)
class OwnRow:
    file: str
    number: int
    drug: str
    indication: str
    # Empty if the file does not say.
    status: str
    day: date | None
    day_text: str
    evidence: str
    is_correction: bool


def read_own_rows(cells: Cells, date_order: str | None, *, is_named: bool, is_correction: bool) -> list[OwnRow] | None:
    """None for a table of drugs and dates that does not say what happened on them, such as a calendar."""
    problems = Problems()
    check_headers(cells, OWN_OUTCOMES.table, problems)
    rows = convert_cells(cells, OWN_OUTCOMES.table.columns, problems, date_order=date_order)
    has_only_our_columns = not cells.unknown_headers
    lists_approvals = (
        is_correction
        or _APPROVAL.search(cells.spellings.get("date", ""))
        or (has_only_our_columns and "status" not in cells.frame and (is_named or _APPROVAL.search(cells.path.name)))
    )
    is_meant = is_correction or (is_named and "status" in cells.frame) or rows["status"].notna().any()
    if not (is_meant or (lists_approvals and "status" not in cells.frame.dropna(axis=1, how="all"))):
        return None
    problems.raise_if_any()
    statuses = rows["status"].fillna("approved" if lists_approvals else "")
    return [
        OwnRow(
            cells.path.name,
            row.Index,
            row.drug,
            row.indication,
            statuses[row.Index],
            None if pd.isna(row.date) else row.date.date(),
            str(cells.frame.at[row.Index, "date"]),
            "" if pd.isna(row.evidence) else row.evidence,
            is_correction,
        )
        for row in rows.itertuples()
    ]


def match_rows(
    rows: Iterable[OwnRow],
    pairs: Collection[Pair],
    drugs_of: Callable[[str], Iterable[str]],
    diseases_of: Callable[[str], Collection[str]],
) -> tuple[dict[Pair, OwnRow], list[tuple[OwnRow, str]]]:
    """The row that counts for each pair, and the rows that fit no pair, with the reason."""
    diseases_of_drug = defaultdict(list)
    for drug, disease in pairs:
        diseases_of_drug[drug].append(disease)
    ids = {drug.casefold(): drug for drug in diseases_of_drug}
    chosen: dict[Pair, OwnRow] = {}
    unmatched = []
    for row in sorted(rows, key=_precedence):
        drugs = [ids[row.drug.casefold()]] if row.drug.casefold() in ids else set(drugs_of(row.drug)) & {*ids.values()}
        meant = diseases_of(row.indication)
        studied = [(drug, disease) for drug in drugs for disease in diseases_of_drug[drug]]
        matched = [pair for pair in studied if pair[1] in meant] or [
            pair for pair in studied if any(_are_kin(pair[1], disease) for disease in meant)
        ]
        if matched and row.status:
            chosen = dict.fromkeys(matched, row) | chosen
        else:
            steps = {"no status": row.status, "no trial of this drug": drugs, "indication not understood": meant}
            unmatched.append((row, next((why for why, found in steps.items() if not found), "no trial of this pair")))
    return chosen, sorted(unmatched, key=lambda item: (item[0].file, item[0].number))


def _are_kin(studied: str, meant: str) -> bool:
    return 1 in (parents_of(studied).get(meant), parents_of(meant).get(studied))


def _precedence(row: OwnRow) -> tuple[bool, bool, date, str, int]:
    """A correction that takes an approval away comes first; then approvals, the earliest first."""
    is_approved = row.status == "approved"
    return is_approved or not row.is_correction, not is_approved, row.day or date.max, row.file, row.number


def overruled(
    rows: Mapping[Pair, OwnRow], found: Mapping[Pair, Outcome], unapproved: Mapping[Pair, Outcome], snapshot: date
) -> dict[Pair, Outcome]:
    """The outcomes of the pairs that have a row. `found` is what the other sources say."""
    return {pair: _outcome(row, found[pair], unapproved[pair], snapshot) for pair, row in rows.items()}


def _outcome(row: OwnRow, found: Outcome, unapproved: Outcome, snapshot: date) -> Outcome:
    source = f"{row.file}: {row.evidence}" if row.evidence else row.file
    if row.status == "active" or row.day is None:
        # A row without a date leaves the date that another source gives for the same outcome.
        return found if found.status == row.status and found.day else Outcome(row.status, evidence=source)
    text = row.day_text
    is_month = len(re.findall(r"[^\W_]+", text)) == 2 and not text.replace(".", "").isdecimal()
    precision = "year" if re.fullmatch(r"\d{4}(\.0)?", text) else "month" if is_month else "day"
    begins = {"year": row.day.replace(month=1, day=1), "month": row.day.replace(day=1), "day": row.day}[precision]
    return unapproved if begins > snapshot else Outcome(row.status, min(row.day, snapshot), precision, source)
