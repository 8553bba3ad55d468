"""Studies from AACT's tables."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from functools import cache
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from p2app_orchestration.importers.input_files import InputFile
from p2app_orchestration.importers.public.layouts import AACT
from p2app_orchestration.importers.public.study import PHASES, Analysis, Arm, Intervention, Sponsor, Study, code
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.reader import limits
from p2app_orchestration.tables.reader.cells import Cells, read_cells
from p2app_orchestration.tables.reader.conversion import convert_cells
from p2app_orchestration.tables.reader.numbers import is_number, parse_number
from p2app_orchestration.tables.reader.problems import Problems
from p2app_orchestration.tables.reader.table import check_headers

NEEDED_TABLES = ("studies", "conditions", "interventions", "sponsors")

_LAYOUTS = {layout.table.name: layout for layout in AACT}
_CODED = ("phase", "overall_status", "allocation", "intervention_model", "primary_purpose", "masking", "gender")
_BLOCK_BYTES = 1 << 24
_HEADER = re.compile(rb"((?:\w+\|)*nct_id(?:\|\w+)+)\r?\n")


def aact_text_header(file: InputFile) -> list[str] | None:
    """The columns of a table that is still as AACT wrote it."""
    match = _HEADER.match(file.start())
    return match[1].decode().split("|") if match else None


def read_aact(files: Mapping[str, InputFile], date_order: str | None) -> list[Study]:
    """All studies; only those with a phase get their details."""
    if missing := [name for name in NEEDED_TABLES if name not in files]:
        raise InputError(f"{next(iter(files.values())).path.parent}: AACT's table {', '.join(missing)} is missing.")
    studies = {row["nct_id"]: Study(**row) for row in _rows(files["studies"], "studies", date_order, None)}
    wanted = pa.array([nct_id for nct_id, study in studies.items() if study.phase in PHASES], pa.large_string())

    def rows(name: str) -> Iterator[tuple[Study, dict[str, Any]]]:
        for row in _rows(files[name], name, date_order, wanted) if name in files else ():
            yield studies[row.pop("nct_id")], row

    for name in ("designs", "eligibilities"):
        for study, row in rows(name):
            for field, value in row.items():
                setattr(study, field, value)
    for study, row in rows("conditions"):
        study.conditions.append(row["name"])
    for study, row in rows("countries"):
        study.countries.append(row["name"])
    for study, row in rows("calculated_values"):
        study.site_count = int(row["number_of_facilities"] or 0)
    for study, row in rows("overall_officials"):
        study.investigators.append(row["name"])
    for study, row in rows("sponsors"):
        place = 0 if code(row["lead_or_collaborator"]) == "lead" else len(study.sponsors)
        study.sponsors.insert(place, Sponsor(code(row["agency_class"]), row["name"]))
    for study, row in rows("design_outcomes"):
        if row["outcome_type"] == "primary":
            study.primary_endpoints.append(row["measure"])

    interventions, arms = {}, {}
    for study, row in rows("interventions"):
        interventions[row["id"]] = Intervention(row["intervention_type"], row["name"])
        study.interventions.append(interventions[row["id"]])
    for _, row in rows("intervention_other_names"):
        if row["intervention_id"] in interventions:
            interventions[row["intervention_id"]].other_names.append(row["name"])
    for study, row in rows("design_groups"):
        arms[row["id"]] = Arm(row["group_type"], row["title"])
        study.arms.append(arms[row["id"]])
    for _, row in rows("design_group_interventions"):
        if row["design_group_id"] in arms and row["intervention_id"] in interventions:
            arms[row["design_group_id"]].interventions.append(interventions[row["intervention_id"]])

    primary_outcomes = {row["id"] for _, row in rows("outcomes") if row["outcome_type"] == "primary"}
    for study, row in rows("outcome_analyses"):
        if row["outcome_id"] in primary_outcomes and row["p_value"] is not None:
            study.analyses.append(Analysis(row["non_inferiority_type"], row["p_value"], row["p_value_modifier"]))
    return list(studies.values())


def _rows(file: InputFile, name: str, date_order: str | None, wanted: pa.Array | None) -> Iterator[dict[str, Any]]:
    layout, problems = _LAYOUTS[name], Problems()
    if titles := aact_text_header(file):
        cells = _streamed_cells(file, [title for title in titles if title in layout.headers])
    else:
        cells = read_cells(file.path, layout.headers, only_known=True, data=file.read())
    check_headers(cells, layout.table, problems)
    dated = [column for column in layout.table.columns if column.kind == "date"]
    dates = convert_cells(cells, dated, problems, date_order=date_order)
    problems.raise_if_any()
    frame = cells.frame.reindex(columns=layout.table.column_names).astype("str")
    is_kept = frame["nct_id"].notna()
    if wanted is not None:
        is_kept &= pc.is_in(pa.array(frame["nct_id"]), value_set=wanted).to_numpy(zero_copy_only=False)
    columns = {
        column: _days(dates[column][is_kept]) if column in dates else _values(column, frame[column][is_kept])
        for column in frame
    }
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _days(stamps: pd.Series) -> list[date | None]:
    return pa.array(stamps).cast(pa.date32()).to_pylist()


def _values(column: str, texts: pd.Series) -> list[Any]:
    values = texts.fillna("").tolist()
    if column in ("enrollment", "p_value", "number_of_facilities"):
        is_count = column != "p_value"
        return list(
            map(cache(lambda text: parse_number(text, None, is_count, True) if is_number(text) else None), values)
        )
    return list(map(cache(code), values)) if column in _CODED or column.endswith("_type") else values


def _skip_if_blank(row: Any) -> str:
    return "error" if row.text.strip() else "skip"


def _streamed_cells(file: InputFile, columns: list[str]) -> Cells:
    """A table as AACT wrote it can be a gigabyte of text, so it is streamed and only these columns are held."""
    limits.check_size(file.path, file.size, limits.MAX_UNPACKED_BYTES, "bytes in an AACT table")
    try:
        with file.open() as stream:
            table = pyarrow.csv.read_csv(
                stream,
                pyarrow.csv.ReadOptions(block_size=_BLOCK_BYTES, use_threads=False),
                pyarrow.csv.ParseOptions(delimiter="|", newlines_in_values=True, invalid_row_handler=_skip_if_blank),
                pyarrow.csv.ConvertOptions(
                    include_columns=columns,
                    column_types=dict.fromkeys(columns, pa.large_string()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
    except pa.ArrowInvalid as error:
        raise InputError(f"{file.path}: the table is cut off or damaged ({str(error)[:120]!r}).") from error
    frame = table.to_pandas().set_axis(pd.RangeIndex(2, table.num_rows + 2))
    return Cells(file.path, frame, {name: name for name in columns})
