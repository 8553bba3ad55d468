"""Studies from AACT's tables."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from p2app_orchestration.importers.input_files import InputFile
from p2app_orchestration.importers.public.study import (
    Analysis,
    Arm,
    Intervention,
    Sponsor,
    Study,
    code,
    needs_details,
    posted_number,
)
from p2app_orchestration.schema.columns import Column, Table
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.reader import limits
from p2app_orchestration.tables.reader.cells import Cells, read_cells
from p2app_orchestration.tables.reader.conversion import convert_cells
from p2app_orchestration.tables.reader.numbers import is_number, parse_number
from p2app_orchestration.tables.reader.problems import Problems
from p2app_orchestration.tables.reader.spelling import spelling_key
from p2app_orchestration.tables.reader.table import check_headers


@dataclass(frozen=True)
class _AactTable:
    # Beside nct_id: the columns that tell this table from the others, and the rest of those that are read.
    sign: str
    required: str = ""
    optional: str = ""
    # A word of the file's name, where several tables have these columns.
    file_word: str = ""

    @property
    def columns(self) -> list[str]:
        return f"nct_id {self.sign} {self.required} {self.optional}".split()


_TABLES = {
    "studies": _AactTable(
        "overall_status",
        "phase",
        "study_type brief_title official_title acronym why_stopped start_date start_date_type primary_completion_date "
        "primary_completion_date_type completion_date completion_date_type study_first_posted_date "
        "results_first_submitted_date results_first_posted_date last_update_posted_date enrollment enrollment_type "
        "has_dmc",
    ),
    "interventions": _AactTable("intervention_type", "name", "id"),
    "intervention_other_names": _AactTable("intervention_id name"),
    "design_groups": _AactTable("group_type", "id", "title"),
    "design_group_interventions": _AactTable("design_group_id", "intervention_id"),
    "sponsors": _AactTable("agency_class", "name", "lead_or_collaborator"),
    "designs": _AactTable("allocation", "", "intervention_model primary_purpose masking"),
    "eligibilities": _AactTable("gender", "", "minimum_age maximum_age criteria"),
    "calculated_values": _AactTable("number_of_facilities"),
    "overall_officials": _AactTable("role affiliation name"),
    "design_outcomes": _AactTable("outcome_type measure"),
    "outcomes": _AactTable("outcome_type title id"),
    "outcome_analyses": _AactTable(
        "outcome_id p_value",
        "",
        "p_value_modifier non_inferiority_type param_type param_value ci_lower_limit ci_upper_limit ci_percent "
        "non_inferiority_description groups_description estimate_description",
    ),
    "browse_conditions": _AactTable("mesh_term", "", "mesh_type", file_word="condition"),
    "countries": _AactTable("name", file_word="countr"),
    "conditions": _AactTable("name", file_word="condition"),
}
AACT_HEADERS = tuple(dict.fromkeys(column for table in _TABLES.values() for column in table.columns))

_NEEDED_TABLES = ("studies", "conditions", "interventions", "sponsors")
_CODED = frozenset(
    {"phase", "overall_status", "allocation", "intervention_model", "primary_purpose", "masking", "gender"}
    | {"agency_class", "lead_or_collaborator"}
)
_STATISTICS = frozenset({"p_value", "param_value", "ci_lower_limit", "ci_upper_limit", "ci_percent"})
_BLOCK_BYTES = 1 << 22
_HEADER = re.compile(rb"((?:\w+\|)*nct_id(?:\|\w+)+)\r?\n")


def aact_text_header(file: InputFile) -> list[str] | None:
    """The columns of a table that is still as AACT wrote it."""
    match = _HEADER.match(file.start())
    return match[1].decode().split("|") if match else None


def aact_table_name(file: InputFile, header_keys: set[str]) -> str | None:
    """Which of the tables that are read this is, if any."""
    stem = file.path.stem.casefold()
    for name, table in _TABLES.items():
        if header_keys.issuperset(map(spelling_key, table.sign.split())) and table.file_word in stem:
            return name
    if {"name", "removed"} <= header_keys:
        return "countries"
    return "conditions" if {"name", "downcasename"} <= header_keys and "keyword" not in stem else None


def read_aact(files: Mapping[str, InputFile], date_order: str | None) -> list[Study]:
    if missing := [name for name in _NEEDED_TABLES if name not in files]:
        raise InputError(f"{next(iter(files.values())).path.parent}: AACT's table {', '.join(missing)} is missing.")
    detailed, others = _studies(_read(files["studies"], "studies", date_order, None))
    wanted = pd.Index(list(detailed), dtype="str")

    def rows(name: str, columns: str, **only: str) -> Iterator[Any]:
        """Of the studies whose details are needed; `only` gives the code that a column must have."""
        if name not in files:
            return iter(())
        frame = _read(files[name], name, date_order, wanted)
        for column, value in only.items():
            frame = frame[np.array(_values(frame, column), dtype=object) == value]
        return zip(*(_values(frame, column) for column in columns.split()), strict=True)

    def attach(field: str, items: Iterable[tuple[str, Any]]) -> None:
        for nct_id, members in _grouped(items).items():
            setattr(detailed[nct_id], field, tuple(members))

    for name in ("designs", "eligibilities"):
        fields = _TABLES[name].columns[1:]
        for nct_id, *values in rows(name, " ".join(_TABLES[name].columns)):
            for field, value in zip(fields, values, strict=True):
                setattr(detailed[nct_id], field, value)
    for nct_id, count in rows("calculated_values", "nct_id number_of_facilities"):
        detailed[nct_id].site_count = int(count or 0)
    attach("conditions", rows("conditions", "nct_id name"))
    attach("countries", rows("countries", "nct_id name"))
    attach("investigators", rows("overall_officials", "nct_id name"))
    attach("primary_endpoints", rows("design_outcomes", "nct_id measure", outcome_type="primary"))
    terms = rows("browse_conditions", "nct_id mesh_term mesh_type")
    attach("mesh_terms", ((nct_id, term) for nct_id, term, kind in terms if kind != "meshancestor"))
    sponsors = sorted(rows("sponsors", "nct_id agency_class name lead_or_collaborator"), key=lambda r: r[3] != "lead")
    attach("sponsors", ((nct_id, Sponsor(kind, name)) for nct_id, kind, name, _ in sponsors))

    other_names = _grouped(rows("intervention_other_names", "intervention_id name"))
    interventions = [
        (nct_id, key, Intervention(kind, name, tuple(other_names.get(key, ()))))
        for nct_id, key, kind, name in rows("interventions", "nct_id id intervention_type name")
    ]
    attach("interventions", ((nct_id, item) for nct_id, _, item in interventions))
    by_id = {key: item for _, key, item in interventions}
    links = rows("design_group_interventions", "design_group_id intervention_id")
    given = _grouped((arm, by_id[key]) for arm, key in links if key in by_id)
    arms = rows("design_groups", "nct_id id group_type title")
    attach("arms", ((nct_id, Arm(kind, title, tuple(given.get(key, ())))) for nct_id, key, kind, title in arms))

    endpoints = dict(rows("outcomes", "id title", outcome_type="primary"))
    analyses = rows(
        "outcome_analyses",
        "nct_id outcome_id non_inferiority_description groups_description estimate_description non_inferiority_type "
        "p_value p_value_modifier param_type param_value ci_lower_limit ci_upper_limit ci_percent",
    )
    attach(
        "analyses",
        (
            (row[0], Analysis(endpoints[row[1]], *row[5:])._replace(remarks=" ".join(filter(None, row[2:5]))))
            for row in analyses
            if row[1] in endpoints
        ),
    )
    return [*detailed.values(), *others]


def _studies(frame: pd.DataFrame) -> tuple[dict[str, Study], list[Study]]:
    """Those whose details are needed, by id, and the others."""

    def made(rows: pd.DataFrame, fields: Iterable[str]) -> Iterator[Study]:
        columns = {field: _values(rows, field) for field in fields}
        return (Study(**dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True))

    is_needed = np.array(list(map(needs_details, _values(frame, "study_type"), _values(frame, "phase"))), dtype=bool)
    others = made(frame[~is_needed], ("nct_id", "study_type", "last_update_posted_date"))
    return {study.nct_id: study for study in made(frame[is_needed], frame.columns)}, list(others)


def _grouped(items: Iterable[tuple[str, Any]]) -> dict[str, list[Any]]:
    groups = defaultdict(list)
    for key, item in items:
        groups[key].append(item)
    return groups


def _values(frame: pd.DataFrame, column: str) -> list[Any]:
    """A column as a study holds it. Each distinct value is converted once, and its copies share its memory."""
    if column == "criteria":
        return frame[column].fillna("").tolist()  # No two are alike.
    places, distinct = pd.factorize(frame[column])
    if column.endswith("date"):
        values = [*distinct.date, None]
    else:
        convert = _conversion(column)
        values = list(map(convert, [*distinct.tolist(), ""]))
    return np.array(values, dtype=object)[places].tolist()


def _conversion(column: str) -> Callable[[str], Any]:
    if column in ("enrollment", "number_of_facilities"):
        return lambda text: parse_number(text, None, True, True) if is_number(text) else None
    if column == "has_dmc":
        return lambda text: code(text) in ("t", "true", "yes", "1")
    if column in _STATISTICS:
        return lambda text: posted_number(text.replace(",", "."))[1]
    return code if column in _CODED or (column.endswith("_type") and column != "param_type") else str.strip


def _read(file: InputFile, name: str, date_order: str | None, wanted: pd.Index | None) -> pd.DataFrame:
    """The declared columns as text or dates, for the wanted studies."""
    layout, problems = _TABLES[name], Problems()
    columns = tuple(
        Column(column, "date" if column.endswith("date") else "text", "", column not in layout.optional.split())
        for column in layout.columns
    )
    if titles := aact_text_header(file):
        cells = _streamed_cells(file, [title for title in titles if title in layout.columns], wanted)
    else:
        cells = read_cells(file.path, layout.columns, only_known=True, data=file.read())
    check_headers(cells, Table(name, (), columns), problems)
    dates = convert_cells(
        cells, [column for column in columns if column.kind == "date"], problems, date_order=date_order
    )
    problems.raise_if_any()
    frame = cells.frame.reindex(columns=layout.columns).astype("str").assign(**dates)
    is_wanted = _is_wanted(frame["nct_id"], wanted)
    return frame if is_wanted.all() else frame[is_wanted]


def _is_wanted(nct_ids: pd.Series, wanted: pd.Index | None) -> np.ndarray:
    return nct_ids.notna().to_numpy() if wanted is None else wanted.get_indexer(nct_ids) >= 0


def _skip_if_blank(row: Any) -> str:
    return "error" if row.text.strip() else "skip"


def _streamed_cells(file: InputFile, columns: list[str], wanted: pd.Index | None) -> Cells:
    """A table as AACT wrote it can be a gigabyte of text, so only these columns of the wanted studies are held."""
    limits.check_size(file.path, file.size, limits.MAX_UNPACKED_BYTES, "bytes in an AACT table")
    parts, row = [pd.DataFrame(columns=columns, dtype="str")], 2
    try:
        with file.open() as stream:
            for batch in pyarrow.csv.open_csv(
                stream,
                pyarrow.csv.ReadOptions(block_size=_BLOCK_BYTES, use_threads=False),
                pyarrow.csv.ParseOptions(delimiter="|", newlines_in_values=True, invalid_row_handler=_skip_if_blank),
                pyarrow.csv.ConvertOptions(
                    include_columns=columns,
                    column_types=dict.fromkeys(columns, pa.large_string()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            ):
                part = batch.to_pandas().set_axis(pd.RangeIndex(row, row := row + batch.num_rows))
                parts.append(part[_is_wanted(part["nct_id"], wanted)])
    except pa.ArrowInvalid as error:
        raise InputError(f"{file.path}: the table is cut off or damaged ({str(error)[:120]!r}).") from error
    return Cells(file.path, pd.concat(parts), {name: name for name in columns})
