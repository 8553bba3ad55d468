"""Reads one of the challenge's files: a row per trial and pair, under the extract's column names."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from p2app_orchestration.schema.columns import Column
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.tables import DRUGS, TRIAL_PAIRS, TRIALS
from p2app_orchestration.schema.track_records import TRIAL_COUNTS
from p2app_orchestration.tables.corrections import value_corrections, with_corrected_headers
from p2app_orchestration.tables.reader.cells import read_cells
from p2app_orchestration.tables.reader.conversion import convert_cells
from p2app_orchestration.tables.reader.problems import Problems
from p2app_orchestration.tables.reader.spelling import is_missing_text, spelling_key


def _track_record_headers() -> dict[str, str]:
    headers = {}
    for prefix, holder in (("intsponsorid", "sponsor"), ("intpersonid", "investigator")):
        for phase in (1, 2, 3):
            for count in TRIAL_COUNTS:
                infix = "" if count == "trials" else f"{count}_"
                headers[f"{prefix}_p{phase}_{infix}intclinicaltrialids"] = f"{holder}_phase{phase}_{count}"
        headers[f"{prefix}_approval_drugkey_indicationkey"] = f"{holder}_approved_pairs"
        headers[f"{prefix}_failure_drugkey_indicationkey"] = f"{holder}_failed_pairs"
    return headers


HEADERS = {
    "DrugKey": "drug_id",
    "indicationkey": "indication_id",
    "intClinicalTrialID": "trial_id",
    "outcome": "label",
    "intphaseendyear": "end_year",
    "GenericName": "name",
    "originkey": "origins",
    "mediumdescription": "media",
    "strregulatorystatus": "attributes",
    "strtherapeuticarea": "therapeutic_areas",
    "strdesignkeyword": "design_keywords",
    "strDiseaseType": "disease_types",
    "DrugCountryName": "countries",
    "strMechanismOfAction": "mechanisms",
    "DrugDeliveryRouteDescription": "routes",
    "DrugTarget": "targets",
    "strPatientPopulation": "patient_population",
    "strPrimaryEndPoint": "primary_endpoint",
    "strGender": "gender",
    "strExclusionCriteria": "exclusion_criteria",
    "decMinAge": "min_age",
    "strMinAgeUnit": "min_age_unit",
    "decMaxAge": "max_age",
    "strMaxAgeUnit": "max_age_unit",
    "strStudyDesign": "design",
    "TherapyDescription": "therapeutic_classes",
    "strPatientSegment": "patient_segments",
    "strSponsor": "sponsors",
    "strSponsorType": "sponsor_types",
    "strLocation": "locations",
    "strTerminationReason": "outcomes",
    "intduration": "duration_days",
    "inttargetaccrual": "target_accrual",
    "intactualaccrual": "actual_accrual",
    "intidentifiedsites": "sites",
    "intpriorapproval": "prior_approval",
    "row_id": "row_id",
    **_track_record_headers(),
}

COLUMNS = {c.name: c for table in (DRUGS, TRIALS, TRIAL_PAIRS) for c in table.columns if c.name in HEADERS.values()}
_LABEL = Column("label", "choice", "1 if the pair was approved", required=True, choices=("0", "1"))
_REQUIRED = ("drug_id", "indication_id", "trial_id", "end_year")
_LEAKING_HEADER = "intoutcomeyear"
# The files' own code is the reverse of what it looks like: an empty list means yes.
_PRIOR_APPROVAL = {"[]": "1", "[0]": "0", "[1]": "1", "0": "0", "1": "1"}


def read_flat_file(path: Path, is_training: bool, extract_folder: Path, problems: Problems) -> pd.DataFrame:
    """The file's rows, indexed by row number. Only training rows get a `label`: test outcomes are never read."""
    cells = read_cells(path, with_corrected_headers(HEADERS, extract_folder, "challenge"), only_known=True)
    if _LEAKING_HEADER in map(spelling_key, cells.unknown_headers):
        raise InputError(
            f"{path}, column {_LEAKING_HEADER}: this is the challenge's earlier release, in which that column gives "
            "the label away. Use the later release, which does not have it."
        )
    absent = {name: header for header, name in HEADERS.items() if name not in cells.frame}
    for name in (*_REQUIRED, "label" if is_training else "row_id"):
        if name in absent:
            hint = ". Give the training file first, then the test file" if name == "label" else ""
            problems.add(f"{path}, column {absent[name]}: this required column is missing{hint}")
    if unread := [header for name, header in absent.items() if name not in ("label", "row_id")]:
        problems.warnings.append(f"{path} lacks {', '.join(unread)}")
    if cells.frame.empty:
        problems.add(f"{path}: the file has a header but no rows")

    texts = cells.frame.copy()
    for name in texts.columns.intersection(list(COLUMNS)):
        title = cells.spellings[name]
        if name == "prior_approval":
            texts[name] = _prior_approvals(path, title, texts[name], problems)
        elif COLUMNS[name].kind == "list" or name in ("gender", "min_age_unit", "max_age_unit"):
            texts[name] = texts[name].str.replace(r"(?s)^\[\s*(.*?)\s*\]$", r"\1", regex=True)
        elif name == "duration_days":
            is_negative = texts[name].str.match(r"-\d")
            problems.warn_rows(path, title, texts[name][is_negative], "is negative, and is read as missing")
            texts[name] = texts[name].mask(is_negative)
    columns = COLUMNS | ({"label": _LABEL} if is_training else {"row_id": replace(COLUMNS["row_id"], required=True)})
    values = value_corrections(extract_folder)
    return convert_cells(replace(cells, frame=texts), columns.values(), problems, values=values)


def _prior_approvals(path: Path, title: str, texts: pd.Series, problems: Problems) -> pd.Series:
    flags = texts.str.replace(r"""['"‘’\s]|\.0\b""", "", regex=True).map(_PRIOR_APPROVAL).astype("str")
    unknown = texts[flags.isna()].dropna()
    unknown = unknown[[not is_missing_text(text) for text in unknown]]
    problems.add_rows(path, title, unknown, "is neither [] (yes) nor ['0'] (no)")
    return flags
