"""The tables in which users correct a Citeline import. They live in the extract, and survive a re-import."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd

from p2app_orchestration.importers.citeline.statuses import PAIR
from p2app_orchestration.schema.columns import Column, Table
from p2app_orchestration.schema.vocabularies import PAIR_STATUSES
from p2app_orchestration.tables.corrections import HEADERS, VALUES, read_corrections
from p2app_orchestration.tables.layout import CORRECTIONS_FOLDER, TABLE_SUFFIXES, files_named, table_file
from p2app_orchestration.tables.reader.cells import read_cells
from p2app_orchestration.tables.reader.problems import Problems
from p2app_orchestration.tables.reader.spelling import name_key, spelling_key
from p2app_orchestration.tables.reader.table import check_key

DRUG_NAMES = Table(
    "drug_names",
    key=(),
    columns=(
        Column("trialtrove_drug", "id", "The name in Primary Tested Drug", required=True),
        Column("drug_id", "id", "The Pharmaprojects drug; empty for none"),
    ),
)
DISEASE_NAMES = Table(
    "disease_names",
    key=(),
    columns=(
        Column("trialtrove_disease", "id", "The name in Disease, with or without its area", required=True),
        Column("indication_id", "id", "The Pharmaprojects disease; empty for none"),
    ),
)
PAIR_OUTCOMES = Table(
    "pair_outcomes",
    key=tuple(PAIR),
    columns=(
        Column("drug_id", "id", "The Pharmaprojects drug", required=True),
        Column("indication_id", "id", "The Pharmaprojects disease", required=True),
        Column("status", "choice", "The pair's status", choices=PAIR_STATUSES),
        Column("outcome_date", "date", "First approval in any market, or the failure"),
        Column("orphan_date", "date", "Orphan designation"),
    ),
)
TRIAL_LINKS = Table(
    "trial_links",
    key=(),
    columns=(
        Column("trial_id", "id", "The Trialtrove trial", required=True),
        Column("drug_id", "id", "The drug that it tests; empty for none"),
        Column("indication_id", "id", "The Pharmaprojects disease"),
    ),
)
TABLES = (DRUG_NAMES, DISEASE_NAMES, PAIR_OUTCOMES, TRIAL_LINKS, HEADERS, VALUES)
_OTHER_HEADERS = {"outcome": "status", "result": "status", "date": "outcome_date"}
# The columns that come along with rows copied from a report, or in which users keep their reasons.
_REMARK = re.compile(r"name|trials|basis|event|match|suggestedname|othersuggestions|(note|comment|source|reason)s?")


@dataclass(frozen=True)
class Corrections:
    # Drug ids by the spelling key of a Trialtrove name, and indications by Trialtrove disease.
    drugs: dict[str, list[str]]
    diseases: dict[str, list[str]]
    outcomes: pd.DataFrame
    links: pd.DataFrame


def read_citeline_corrections(
    folder: Path, date_order: str | None, known: Mapping[str, Iterable[str]], problems: Problems
) -> Corrections:
    """`known` holds the exports' ids by column. A row about any other is passed over with a warning: pulls differ."""
    spellings = cache(lambda name: {name_key(value): value for value in known[name]})

    def read(table: Table) -> pd.DataFrame:
        path = table_file(folder / CORRECTIONS_FOLDER, table.name)
        if path:
            _check_headers(path, table, problems)
        rows = read_corrections(folder, table, date_order, _OTHER_HEADERS if table is PAIR_OUTCOMES else None)
        for name in [name for name in known if name in rows and len(rows)]:
            ids = rows[name].map(name_key, na_action="ignore").map(spellings(name)).astype("str")
            is_stray = rows[name].notna() & ids.isna()
            problems.warn_rows(str(path), name, rows[name][is_stray], "is not in the exports; the row is not used")
            rows = rows.assign(**{name: ids})[~is_stray]
        check_key(path or folder, rows, table.key, problems)
        return rows

    in_use = {path for table in TABLES for path in files_named(folder / CORRECTIONS_FOLDER, table.name)}
    problems.warnings += [
        f"{path} is not read: the correction tables are {', '.join(table.name for table in TABLES)}."
        for path in sorted((folder / CORRECTIONS_FOLDER).glob("[!.~]*"))
        if path.suffix.lower() in TABLE_SUFFIXES and path not in in_use
    ]
    drugs, diseases = read(DRUG_NAMES), read(DISEASE_NAMES)
    return Corrections(
        drugs=_targets(map(spelling_key, drugs["trialtrove_drug"]), drugs["drug_id"]),
        diseases=_targets(map(name_key, diseases["trialtrove_disease"]), diseases["indication_id"]),
        outcomes=read(PAIR_OUTCOMES),
        links=read(TRIAL_LINKS),
    )


def _check_headers(path: Path, table: Table, problems: Problems) -> None:
    """An empty cell has a meaning in these tables, so a column under another header must not pass for an empty one."""
    headers = {name: name for name in table.column_names} | (_OTHER_HEADERS if table is PAIR_OUTCOMES else {})
    cells = read_cells(path, headers, sheet=table.name, only_known=True)
    strange = [header for header in cells.unknown_headers if not _REMARK.fullmatch(spelling_key(header))]
    absent = [name for name in table.column_names if name not in cells.frame]
    if strange and set(absent) - {"orphan_date"}:
        problems.add(f"{path}, column {strange[0]}: is not read. Should it be {' or '.join(absent)}?")


def _targets(names: Iterable[str], targets: pd.Series) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, target in zip(names, targets, strict=True):
        found.setdefault(name, []).extend([target] if pd.notna(target) else [])
    return found
