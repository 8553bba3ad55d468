"""Trialtrove's rows as the extract's trials."""

from datetime import date
from pathlib import Path

import pandas as pd

from p2app_orchestration.importers.citeline.exports import HEADERS, TRIALTROVE, newest_rows
from p2app_orchestration.importers.citeline.reading import Reading
from p2app_orchestration.importers.import_report import ImportReport
from p2app_orchestration.schema.columns import Column
from p2app_orchestration.schema.tables import TRIALS
from p2app_orchestration.schema.vocabularies import PHASES
from p2app_orchestration.tables.extract_links import is_among
from p2app_orchestration.tables.reader.cells import Cells
from p2app_orchestration.tables.reader.words import phase_in_digits

STATUSES = {
    "Completed": "completed",
    "Terminated": "terminated",
    "Open": "ongoing",
    # Closed to enrolment only: the patients are still being followed.
    "Closed": "ongoing",
    "Temporarily Closed": "ongoing",
    "Planned": "unknown",
}
_NO_PHASE = "other"
_PHASES = {phase: phase for phase in PHASES} | {"3/4": "3", "Other": _NO_PHASE}
# A trial's end is the first of these that is actual.
_END_DATES = ("primary_completion", "full_completion", "reported")
_DATES = ("start", *_END_DATES)
_DATE_TYPES = {"Actual": "actual", "Anticipated": "anticipated", "Estimated": "anticipated"}

TESTED_DRUG_LISTS = ("mechanisms", "targets", "therapeutic_classes", "origins")
_COLUMNS = (
    *(c for c in TRIALS.columns if c.name in HEADERS[TRIALTROVE].values() and c.name != "phase"),
    *(Column(name, "date", "") for name in (*_DATES, "modified")),
    *(Column(name, "list", "") for name in ("mesh_terms", "tested_drugs")),
    *(Column(f"tested_{name}", "list", "") for name in TESTED_DRUG_LISTS),
)
_LISTS = tuple(column for column in _COLUMNS if column.kind == "list")


def read_trials(files: list[Cells], reading: Reading, report: ImportReport) -> pd.DataFrame:
    """The newest version of each trial, with its actual dates only. Diseases still carry their area."""
    # Each file's text is let go as soon as it is read: a full pull is large.
    frames = [_read_file(files.pop(0), reading) for _ in range(len(files))]
    versions = sum(map(len, frames))
    trials = newest_rows(frames, "trial_id", ["modified", "has_ended"], needing="phase")
    ids = pd.concat([frame["trial_id"] for frame in frames]).drop_duplicates()
    del frames
    report.say(f"Trialtrove: {len(ids):,} trials; {versions - len(ids):,} older or repeated rows were passed over.")
    left_out = ids[~is_among(ids, trials["trial_id"])].sort_values().to_frame()
    report.list_rows("trials_without_phase", left_out, "Trials left out, with no phase")
    # Lists are read last, so that all files get one spelling of each value.
    lists = reading.convert(Cells(Path(TRIALTROVE), trials, {name: name for name in trials}), _LISTS)
    absent = {c.name: pd.Series(index=trials.index, dtype="str") for c in _COLUMNS if c.name not in trials}
    trials = trials.assign(**dict(lists.items()), **absent)
    return trials.assign(**{name: pd.to_datetime(trials[name]) for name in _DATES})


def end_dates(trials: pd.DataFrame) -> pd.Series:
    return trials[list(_END_DATES)].bfill(axis="columns").iloc[:, 0].where(trials["has_ended"])


def trials_as_of(trials: pd.DataFrame, snapshot: date, report: ImportReport) -> pd.DataFrame:
    """With start_date, end_date and status as they stood on the snapshot date."""
    day = pd.Timestamp(snapshot)
    end = end_dates(trials)
    start = trials["start"].where(trials["start"] <= day)
    is_late, is_reversed = end > day, end < start
    # Results that are reported before the end are an interim's.
    reported = trials["reported"].mask(trials["reported"] < end, end).where(end <= day)
    notes = pd.Series(index=trials.index, dtype="str").case_when(
        [
            (is_late, "ends after the snapshot: taken as ongoing"),
            (is_reversed, "starts after its end: the start is left empty"),
            (trials["has_ended"] & end.isna(), "has ended, but has no actual end date: not usable"),
        ]
    )
    doubtful = trials[["trial_id"]].assign(start_date=trials["start"], end_date=end, note=notes).dropna(subset="note")
    report.list_rows("trial_dates", doubtful, "Trials with a missing or impossible date")
    return trials.assign(
        status=trials["status"].mask(is_late, "ongoing"),
        start_date=start.mask(is_reversed),
        end_date=end.mask(is_late),
        results_date=reported.mask(reported > day),
        outcomes=trials["outcomes"].mask(is_late | (reported > day)),
        actual_accrual=trials["actual_accrual"].mask(is_late),
    )


def _read_file(cells: Cells, reading: Reading) -> pd.DataFrame:
    texts = cells.frame
    trials = reading.convert(cells, (column for column in _COLUMNS if column not in _LISTS))
    trials = trials.assign(**{column.name: texts[column.name] for column in _LISTS if column.name in texts})
    trials["phase"] = reading.decode(texts["phase"], "phase", _PHASES, phase_in_digits).replace(_NO_PHASE, None)
    trials["status"] = reading.decode(texts["trial_status"], "trial_status", STATUSES).fillna("unknown")
    trials["has_ended"] = trials["status"].isin(["completed", "terminated"])
    for name in _DATES:
        if name in texts and f"{name}_type" in texts:
            is_anticipated = reading.decode(texts[f"{name}_type"], "date_type", _DATE_TYPES) == "anticipated"
            trials[name] = trials[name].mask(is_anticipated)
    if "protocol_ids" in texts:
        trials["registry_id"] = texts["protocol_ids"].str.upper().str.extract(r"(NCT\d{8})", expand=False)
    if "modified" not in trials:
        trials["modified"] = pd.Series(index=trials.index, dtype="datetime64[us]")
    return trials
