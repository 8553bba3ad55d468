"""Studies from the CSV that ClinicalTrials.gov's search page downloads. It has no arms, results or stop reasons."""

import re
from typing import Any

import pandas as pd

from p2app_orchestration.importers.input_files import InputFile
from p2app_orchestration.importers.public.study import Intervention, Sponsor, Study, code
from p2app_orchestration.schema.columns import Column, Kind, Table
from p2app_orchestration.tables.reader.cells import read_cells
from p2app_orchestration.tables.reader.conversion import convert_cells
from p2app_orchestration.tables.reader.problems import Problems
from p2app_orchestration.tables.reader.table import check_headers

_REQUIRED = ("NCT Number", "Study Status", "Conditions", "Interventions", "Sponsor", "Phases", "Start Date")
_DATES = (
    "Start Date",
    "Primary Completion Date",
    "Completion Date",
    "First Posted",
    "Results First Posted",
    "Last Update Posted",
)
_TEXTS = ("Study Title", "Acronym", "Primary Outcome Measures", "Collaborators", "Sex", "Funder Type", "Study Type")
CSV_HEADERS = tuple(dict.fromkeys((*_REQUIRED, *_DATES, *_TEXTS, "Enrollment", "Study Design", "Locations")))

_KINDS: dict[str, Kind] = {**dict.fromkeys(_DATES, "date"), "Enrollment": "count"}
_TABLE = Table(
    "studies", (), tuple(Column(name, _KINDS.get(name, "text"), "", name in _REQUIRED) for name in CSV_HEADERS)
)
# A site is "name, city, state, postcode, country", and a few countries have a comma of their own.
_COUNTRY = re.compile(r"[^,]+(?:, (?:The |Islamic |Democratic |United )*Republic of(?: the)?)?$")


def read_ctgov_csv(file: InputFile, date_order: str | None) -> list[Study]:
    cells, problems = read_cells(file.path, CSV_HEADERS, only_known=True, data=file.read()), Problems()
    check_headers(cells, _TABLE, problems)
    typed = convert_cells(cells, [c for c in _TABLE.columns if c.name in _KINDS], problems, date_order=date_order)
    problems.raise_if_any()
    frame = cells.frame.reindex(columns=list(CSV_HEADERS)).astype("str").fillna("")
    for name, values in typed.items():
        frame[name] = (values.dt.date if name in _DATES else values).astype(object).where(pd.notna(values), None)
    return [_study(row) for row in frame.to_dict("records") if row["NCT Number"]]


def _members(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, cell.split("|"))))


def _labelled(cell: str) -> list[tuple[str, str]]:
    """Such as "DRUG: Zorbatinib|OTHER: Placebo"."""
    parts = (member.partition(":") for member in _members(cell))
    return [(code(label), value.strip()) if colon else ("drug", label) for label, colon, value in parts]


def _study(row: dict[Any, Any]) -> Study:
    design = {label: code(value.partition("(")[0]) for label, value in _labelled(row["Study Design"])}
    status, sites = code(row["Study Status"]), _members(row["Locations"])
    # The file does not say which dates are plans. A record that was updated after a day would have moved it.
    has_stopped, updated = status in ("completed", "terminated"), row["Last Update Posted"]
    read_out = row["Primary Completion Date"]
    is_read_out = has_stopped or (status == "activenotrecruiting" and read_out and updated and read_out < updated)
    return Study(
        row["NCT Number"],
        code(row["Study Type"]),
        code("".join(sorted(_members(row["Phases"])))),
        status,
        brief_title=row["Study Title"],
        acronym=row["Acronym"],
        start_date=row["Start Date"],
        primary_completion_date=read_out,
        primary_completion_date_type="actual" if is_read_out else "estimated",
        completion_date=row["Completion Date"],
        study_first_posted_date=row["First Posted"],
        results_first_posted_date=row["Results First Posted"],
        last_update_posted_date=updated,
        enrollment=row["Enrollment"],
        enrollment_type="actual" if is_read_out else "estimated",
        allocation=design.get("allocation", ""),
        intervention_model=design.get("interventionmodel", ""),
        primary_purpose=design.get("primarypurpose", ""),
        masking=design.get("masking", ""),
        gender=code(row["Sex"]),
        site_count=len(sites),
        conditions=_members(row["Conditions"]),
        interventions=tuple(Intervention(*item) for item in _labelled(row["Interventions"])),
        sponsors=(
            Sponsor(code(row["Funder Type"]), row["Sponsor"]),
            *(Sponsor("", name) for name in _members(row["Collaborators"])),
        ),
        countries=tuple({country[0].strip() for site in sites if (country := _COUNTRY.search(site))}),
        primary_endpoints=tuple(text.partition(", ")[0] for text in _members(row["Primary Outcome Measures"])),
    )
