"""The files that `score` writes: its results, and a sheet to start from."""

import io
from collections.abc import Mapping
from datetime import date
from pathlib import Path

import pandas as pd

from p2app_orchestration.analyst.provenance import describe_provenance
from p2app_orchestration.analyst.scoring.sheet import RESULT_WORDS, SHEET_NAME
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.results import ResultColumn
from p2app_orchestration.schema.value_columns import VALUE_COLUMNS
from p2app_orchestration.schema.vocabularies import PHASES, TRIAL_STATUSES
from p2app_orchestration.storage.writer import write_file
from p2app_orchestration.tables.spreadsheet_text import csv_bytes

TEMPLATE_HINTS = {
    "drug": "Required. A name or id of the extract, or your own name for a new drug.",
    "indication": "Required. A name or id of the extract, or a new disease.",
    "phase": "Required for a new pair. Leave a trial's other cells blank to use the extract's trials of the pair.",
    "status": "If blank: completed once there is an end date, else ongoing.",
    "start_date": "Such as 2018-03-31, or 2018.",
    "end_date": "When the trial ended. If blank beside a result: just now.",
    "result": f"One of: {', '.join(RESULT_WORDS)}.",
    "patients": "How many were enrolled.",
    "sponsors": "Put | between several, the lead sponsor first.",
    "sponsor_types": "top 20, industry, academic or government. If blank, as the extract has the sponsor.",
    "design_keywords": "Such as randomized|double blind|placebo control|efficacy, or open label.",
    "mechanisms": "Spelled as in the extract. Once per drug is enough.",
    "origins": "Such as chemical, or antibody. Once per drug is enough.",
    "orphan_date": "The day of orphan designation, if there is one.",
    "filing_date": "The day of the first application for approval, if there is one.",
    **{column.name: f"{column.meaning}." for column in VALUE_COLUMNS},
}
_NUMBERS = ("patients", *(column.name for column in VALUE_COLUMNS))
_CHOICES = {"phase": PHASES, "status": TRIAL_STATUSES, "result": tuple(RESULT_WORDS)}


def check_output(out: Path, source: Path | None, result: StoredResult) -> None:
    if source is not None and out.exists() and source.exists() and out.samefile(source):
        raise InputError(f"{out} is the file being read. Choose another --out.")
    if out.resolve().is_relative_to(result.folder.parent):
        raise InputError(f"{out} is among the home's results, which only `p2app run` writes. Choose another --out.")


def is_workbook(path: Path) -> bool:
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"{path}: the name must end in .csv or .xlsx.")
    return path.suffix.lower() == ".xlsx"


def write_table(
    table: pd.DataFrame,
    path: Path,
    declared: Mapping[str, ResultColumn],
    result: StoredResult,
    *,
    sheet: Path | None,
    overwrite: bool,
) -> None:
    if is_workbook(path):
        from p2app_orchestration.pages.workbook import workbook_bytes

        content = workbook_bytes("Scores", table, declared, describe_provenance(result.provenance))
    else:
        content = csv_content(table)
    write_file(path, content, sources=[result.folder, *filter(None, [sheet])], overwrite=overwrite)


def csv_content(table: pd.DataFrame) -> bytes:
    return csv_bytes(table, float_format="%.12g", for_editing=True)


def write_template(path: Path, day: date) -> None:
    """A made-up asset that had just finished phase 2 on `day`. An existing file may hold someone's work, and stays."""
    months = [f"{pd.Timestamp(day) - pd.offsets.MonthEnd(count):%Y-%m-%d}" for count in (48, 34, 26, 3)]
    pair = {"drug": "My drug", "indication": "Asthma", "status": "completed", "sponsors": "My company"}
    pair["sponsor_types"] = "industry"
    phase1 = {"phase": "1", "start_date": months[0], "end_date": months[1], "result": "positive", "patients": "40"}
    phase2 = {"phase": "2", "start_date": months[2], "end_date": months[3], "result": "positive", "patients": "180"}
    details = {"design_keywords": "randomized|double blind|placebo control|efficacy"}
    example = pd.DataFrame(
        [pair | phase1 | {"origins": "chemical"}, pair | phase2 | details], columns=[*TEMPLATE_HINTS]
    )
    write_file(path, _template_workbook(example) if is_workbook(path) else csv_content(example))


def _template_workbook(example: pd.DataFrame) -> bytes:
    from xlsxwriter import Workbook

    buffer = io.BytesIO()
    with Workbook(buffer, {"in_memory": True}) as book:
        sheet = book.add_worksheet(SHEET_NAME)
        # As text, phase 1/2 does not become a date and an id keeps its zeros.
        text, day = (book.add_format({"num_format": pattern}) for pattern in ("@", "yyyy-mm-dd"))
        for position, (name, hint) in enumerate(TEMPLATE_HINTS.items()):
            style = day if name.endswith("_date") else None if name in _NUMBERS else text
            sheet.set_column(position, position, 46 if name == "design_keywords" else 15, style)
            sheet.write_string(0, position, name, book.add_format({"bold": True, "bottom": 1}))
            for row, value in example[name].dropna().items():
                sheet.write(row + 1, position, pd.Timestamp(value) if style is day else value if style else int(value))
            choices = {"validate": "list", "source": list(_CHOICES[name])} if name in _CHOICES else {"validate": "any"}
            sheet.data_validation(0, position, 10_000, position, choices | {"input_message": hint, "show_error": False})
        sheet.ignore_errors({"number_stored_as_text": "A:XFD"})
        sheet.freeze_panes(1, 2)
    return buffer.getvalue()
