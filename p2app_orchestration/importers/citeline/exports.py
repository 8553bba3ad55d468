"""Finds the exports among files and folders, and recognises each by its headers."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from p2app_orchestration.importers.input_files import InputFile, list_files
from p2app_orchestration.schema.columns import LIST_SEPARATOR
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.corrections import with_corrected_headers
from p2app_orchestration.tables.layout import CORRECTIONS_FOLDER
from p2app_orchestration.tables.reader.cells import Cells, read_every_sheet
from p2app_orchestration.tables.reader.problems import Problems
from p2app_orchestration.tables.reader.spelling import is_missing_text

TRIALTROVE = "Trialtrove export"
DRUG_VIEW = "Pharmaprojects drug view"
PROGRAMME_FEED = "Pharmaprojects programme feed"

# Citeline's products and their releases each have their own words for the day of a row's last change.
_MODIFIED = {
    f"{when} {what}{noun}": "modified"
    for when in ("Last", "Latest")
    for what in ("Modified", "Change", "Changed", "Update", "Updated")
    for noun in (" Date", "")
} | dict.fromkeys(("Modified Date", "Updated Date"), "modified")
# Each kind's headers, and the names under which they are read. Of two headers with one name, the first wins.
HEADERS = {
    TRIALTROVE: {
        "Trial ID": "trial_id",
        "NCT ID": "protocol_ids",
        "Protocol/Trial ID": "protocol_ids",
        "Trial Phase": "phase",
        "Trial Status": "trial_status",
        "Therapeutic Area": "therapeutic_areas",
        "Disease": "disease_types",
        "Patient Segment": "patient_segments",
        "MeSH Term": "mesh_terms",
        "Sponsor/Collaborator": "sponsors",
        "Sponsor": "sponsors",
        "Sponsor/Collaborator Type": "sponsor_types",
        "Sponsor Type": "sponsor_types",
        "Lead Sponsor": "lead_sponsor",
        "Primary Sponsor": "lead_sponsor",
        "Lead Sponsor Type": "lead_sponsor_type",
        "Investigators": "investigators",
        "Primary Tested Drug": "tested_drugs",
        "Primary Tested Drug: Mechanism Of Action": "tested_mechanisms",
        "Primary Tested Drug: Target": "tested_targets",
        "Primary Tested Drug: Therapeutic Class": "tested_therapeutic_classes",
        "Primary Tested Drug: Drug Type": "tested_origins",
        "Primary Endpoint": "primary_endpoint",
        "Start Date": "start",
        "Start Date Type": "start_type",
        "Primary Completion Date": "primary_completion",
        "Primary Completion Date Type": "primary_completion_type",
        "Full Completion Date": "full_completion",
        "Full Completion Date Type": "full_completion_type",
        "Primary Endpoints Reported Date": "reported",
        "Primary Endpoints Reported Date Type": "reported_type",
        "Patient Population": "patient_population",
        "Exclusion Criteria": "exclusion_criteria",
        "Patient Gender": "gender",
        "Min Patient Age": "min_age",
        "Min Patient Age Unit": "min_age_unit",
        "Max Patient Age": "max_age",
        "Max Patient Age Unit": "max_age_unit",
        "Target Accrual": "target_accrual",
        "Actual Accrual (No. of patients)": "actual_accrual",
        "Actual Accrual": "actual_accrual",
        "Identified Sites": "sites",
        "Countries": "locations",
        "Study Keywords": "design_keywords",
        "Study Design": "design",
        "Trial Tag/Attribute": "attributes",
        "Trial Outcomes": "outcomes",
        "Trial Outcome": "outcomes",
        **_MODIFIED,
    },
    DRUG_VIEW: {
        "Citeline Drug ID": "drug_id",
        "Generic Drug Name": "name",
        "Drug Names": "synonyms",
        "Company": "companies",
        "Global Status": "global_status",
        "Development Status": "development_status",
        "Drug Disease": "diseases",
        "Drug Country": "countries",
        "Mechanism Of Action": "mechanisms",
        "Target": "targets",
        "Therapeutic Class": "therapeutic_classes",
        "Drug Type": "origins",
        "Origin": "origins",
        "Delivery Route": "routes",
        "Delivery Medium": "media",
        "Event Date": "event_dates",
        "Event Type": "event_types",
        "Event Details": "event_details",
        **_MODIFIED,
    },
    PROGRAMME_FEED: {
        "drugId": "drug_id",
        "drugPrimaryName": "name",
        "diseaseName": "disease",
        "countryName": "country",
        "currentStatus": "current_status",
        "highestStatusReached": "highest_status",
        **_MODIFIED,
    },
}
_REQUIRED = {
    TRIALTROVE: ("trial_id", "phase", "trial_status", "disease_types", "tested_drugs", "sponsors"),
    DRUG_VIEW: ("drug_id", "name"),
    PROGRAMME_FEED: ("drug_id", "disease", "current_status"),
}


@dataclass
class Exports:
    files: dict[str, list[Cells]] = field(default_factory=lambda: {kind: [] for kind in HEADERS})
    skipped: list[Path] = field(default_factory=list)
    # Those of workbooks that hold several exports.
    sheets: list[Path] = field(default_factory=list)


def read_exports(paths: Sequence[Path], extract_folder: Path, progress: Callable[[str], None]) -> Exports:
    """Read every export. In a folder, a table of another kind is skipped; named outright, it is refused."""
    documented = {header: name for headers in HEADERS.values() for header, name in headers.items()}
    headers = with_corrected_headers(documented, extract_folder, "citeline")
    with ExitStack() as open_zips:
        files = list_files(paths, extract_folder, open_zips)
        if not files:
            raise InputError(f"No Excel, CSV or Parquet file in {', '.join(map(str, paths))}.")
        exports = _read_each(files, headers, progress)
    problems = Problems()
    if not any(len(cells.frame) for cells in exports.files[TRIALTROVE]):
        problems.add("No trials: give at least one Trialtrove export, with headers such as Trial ID and Trial Phase.")
    if not any(len(cells.frame) for kind in (DRUG_VIEW, PROGRAMME_FEED) for cells in exports.files[kind]):
        problems.add(
            "No drugs: approvals and failures come from Pharmaprojects. Give its drug view (Citeline Drug ID, ...), "
            "its programme feed (drugId, diseaseName, ...) or, best, both."
        )
    problems.raise_if_any()
    return exports


def as_lists(texts: pd.Series) -> pd.Series:
    """Citeline's lists, by line break or semicolon, with the extract's separator. A comma never separates.

    >>> as_lists(pd.Series(["a; b;c;\\xa0d", "t(9;22)"], dtype="str")).str.count("[|]").tolist()
    [3, 0]
    """
    # Plain replacements of each distinct cell are ten times faster than one pattern. The reader trims the values.
    codes, cells = pd.factorize(texts)
    cells = cells.str.rstrip(";")
    for separator in ("_x000D_", "\r", "\n", f";{LIST_SEPARATOR}", "; "):
        cells = cells.str.replace(separator, LIST_SEPARATOR, regex=False)
    # The semicolon of a translocation, as in t(9;22), separates nothing.
    cells = cells.str.replace(r";([^0-9])", rf"{LIST_SEPARATOR}\1", regex=True)
    return pd.Series(cells.array.take(codes, allow_fill=True), texts.index)


def members(cell: object) -> list[str]:
    """The values of a list cell, which may be missing."""
    values = cell.split(LIST_SEPARATOR) if isinstance(cell, str) else []
    return [value for value in values if not is_missing_text(value)]


def newest_rows(frames: list[pd.DataFrame], key: str, recency: list[str], needing: str | None = None) -> pd.DataFrame:
    """The newest version of each key. A column that its file did not have comes from the newest file that had it.

    A key is left out if its newest version has no value in the column `needing`.
    """
    content = pd.concat(frames, ignore_index=True).sort_index(axis="columns")
    rows = content[recency].assign(
        key=pd.factorize(content[key], sort=True)[0],
        file=np.repeat(range(len(frames)), list(map(len, frames))),
        filled=content.notna().sum(axis="columns"),
    )
    # Between versions of one day, the fuller wins; the hash only keeps the order of files from deciding.
    is_tied = rows.drop(columns="file").duplicated(keep=False)
    rows["hash"] = pd.util.hash_pandas_object(content[is_tied], index=False)
    rows = rows.sort_values(["key", *recency, "filled", "hash"], na_position="first")
    latest = rows.drop_duplicates("key", keep="last")
    latest = latest[content[needing or key].notna()[latest.index]]
    newest = content.take(latest.index).set_axis(latest["key"])
    for name in newest:
        files = [number for number, frame in enumerate(frames) if name in frame]
        if len(files) < len(frames):
            having = rows[rows["file"].isin(files)].drop_duplicates("key", keep="last")
            newest[name] = content[name].take(having.index).set_axis(having["key"])
    return newest.reset_index(drop=True)


def _read_each(files: list[InputFile], headers: dict[str, str], progress: Callable[[str], None]) -> Exports:
    exports, problems = Exports(), Problems()
    for number, file in enumerate(files, start=1):
        path = file.path
        with problems.collecting():
            tables = [] if path.suffix.lower() == ".json" else read_every_sheet(path, headers, file.read())
            found = [(kind, cells) for cells in tables if (kind := _kind_of(cells, problems))]
            for kind, cells in found:
                exports.files[kind].append(cells)
                progress(f"[{number}/{len(files)}] {cells.path.name}: {kind}, {len(cells.frame):,} rows")
            if len(found) > 1:
                exports.sheets += [cells.path for _, cells in found]
            elif not found and file.is_named:
                problems.add(f"{path}: not a Citeline export: no header such as Trial ID, Citeline Drug ID or drugId.")
            elif not found:
                exports.skipped.append(path)
    problems.raise_if_any()
    return exports


def _kind_of(cells: Cells, problems: Problems) -> str | None:
    found = {kind: set(headers.values()) & set(cells.frame) for kind, headers in HEADERS.items()}
    kind = max(found, key=lambda kind: len(found[kind]))
    absent = [name for name in _REQUIRED[kind] if name not in found[kind]]
    # Another table may share a few headers, such as Sponsor or drug_id, by chance.
    if len(absent) * 2 >= len(_REQUIRED[kind]) and len(found[kind]) <= len(_REQUIRED[kind]):
        return None
    if kind == TRIALTROVE and not found[kind] & {"primary_completion", "full_completion", "reported"}:
        absent.append("primary_completion")
    for name in absent:
        header = next(header for header, known in HEADERS[kind].items() if known == name)
        problems.add(
            f"{cells.path}, column {header}: missing from this {kind}. If it has another name, "
            f"map it in {CORRECTIONS_FOLDER}/headers.csv in the output folder"
        )
    return kind
