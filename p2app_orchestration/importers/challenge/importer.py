"""Divides the challenge's flat rows among the five tables."""

from datetime import date
from pathlib import Path

import pandas as pd

from p2app_orchestration.importers.challenge.flat_file import COLUMNS, read_flat_file
from p2app_orchestration.importers.import_report import ImportReport
from p2app_orchestration.schema.columns import LIST_SEPARATOR, Table
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.extract import Extract
from p2app_orchestration.schema.tables import DRUGS, PAIRS, TRIAL_PAIRS, TRIALS
from p2app_orchestration.schema.vocabularies import WITHHELD
from p2app_orchestration.tables.extract import make_extract
from p2app_orchestration.tables.extract_links import is_among
from p2app_orchestration.tables.reader.problems import Problems
from p2app_orchestration.tables.reader.table import check_key

_PAIR = list(PAIRS.key)
_LINK = list(TRIAL_PAIRS.key)


def import_challenge(
    training_path: Path, test_path: Path, extract_folder: Path, *, cutoff: int, snapshot: date, source: str
) -> tuple[Extract, ImportReport]:
    """The pre-split extract of the two files. Corrections are read from `extract_folder`; nothing is written."""
    if cutoff >= snapshot.year:
        raise InputError(f"The cutoff, {cutoff}, must be a year before that of the snapshot, {snapshot}.")
    report = ImportReport()
    training, test = _read_both(training_path, test_path, extract_folder, report)
    training = _distinct_training_rows(training, test, report)
    if training.empty:
        raise InputError(f"{training_path}: every pair is also in {test_path}, so none is left to train on.")
    if (
        training["row_id"].isna().any()
        or not training["row_id"].is_unique
        or is_among(training["row_id"], test["row_id"]).any()
    ):
        training["row_id"] = [f"train-{number}" for number in range(1, len(training) + 1)]
        report.say("Training rows are numbered train-1, train-2, ...: their own row_ids were missing or not unique.")
    rows = pd.concat(
        [
            training.assign(split="train", status=training["label"].map({"1": "approved", "0": "failed"})),
            test.assign(split="test", status=WITHHELD),
        ],
        ignore_index=True,
    )
    rows = _with_repeats_apart(rows, report)
    drugs, drug_conflicts = _one_row_each(rows, DRUGS)
    trials, trial_conflicts = _one_row_each(rows, TRIALS)
    conflicts = pd.DataFrame(drug_conflicts + trial_conflicts, columns=["table", "id", "column", "value_kept"])
    report.list_rows("disagreements", conflicts, "Values on which the rows of one drug or trial disagree")
    # The challenge holds ended trials only, and names the terminated ones by their outcome.
    is_terminated = trials["outcomes"].str.contains(r"(?i)(?:^|\|)terminated")
    tables = {
        "drugs": drugs,
        "indications": rows[["indication_id"]].drop_duplicates(),
        "pairs": rows[[*_PAIR, "status", "split"]].drop_duplicates(),
        "trials": trials.assign(phase="2", status=is_terminated.map({True: "terminated", False: "completed"})),
        "trial_pairs": rows,
    }
    report.say(f"Training rows: {len(training):,}. Test rows, all of which will be submitted: {len(test):,}.")
    report.say(
        f"These files have years for dates, no open pairs and no test labels: only cutoff {cutoff} can be run, "
        "without a forecast or holdout scores."
    )
    return make_extract(snapshot, source, tables, presplit_cutoff=cutoff), report


def _read_both(training_path: Path, test_path: Path, extract_folder: Path, report: ImportReport) -> list[pd.DataFrame]:
    problems = Problems()
    frames = []
    with problems.collecting():
        frames.append(training := read_flat_file(training_path, True, extract_folder, problems))
        labelled = training.dropna(subset=[*_PAIR, "label"])
        differing = labelled["label"][labelled["label"] != labelled.groupby(_PAIR)["label"].transform("first")]
        problems.add_rows(training_path, "outcome", differing, "contradicts an earlier row of the same pair")
    with problems.collecting():
        frames.append(test := read_flat_file(test_path, False, extract_folder, problems))
        check_key(test_path, test, ("row_id",), problems)
    problems.raise_if_any()
    report.lines += [f"Warning: {warning}" for warning in problems.warnings]
    return frames


def _distinct_training_rows(training: pd.DataFrame, test: pd.DataFrame, report: ImportReport) -> pd.DataFrame:
    """Without repeats, and without the pairs of the test file, whose label training on them would give away."""
    training = training.sort_values([*_LINK, *(name for name in COLUMNS if name not in _LINK)])
    is_tested = pd.MultiIndex.from_frame(training[_PAIR]).isin(pd.MultiIndex.from_frame(test[_PAIR]))
    reason = pd.Series("repeats a trial and pair", training.index).where(training.duplicated(_LINK))
    reason = reason.mask(is_tested, "the pair is also in the test file")
    dropped = training[_LINK].assign(reason=reason).dropna(subset="reason").sort_index().reset_index()
    report.list_rows("dropped_training_rows", dropped, "Training rows left out")
    return training[reason.isna()].copy()


def _with_repeats_apart(rows: pd.DataFrame, report: ImportReport) -> pd.DataFrame:
    """Every test row needs a prediction, so one that repeats a trial and pair becomes a trial of its own."""
    rows = rows.sort_values("row_id")
    is_repeat = rows.duplicated(_LINK)
    rows["trial_id"] = rows["trial_id"].mask(is_repeat, rows["trial_id"] + " (row " + rows["row_id"] + ")")
    repeats = rows.loc[is_repeat, ["row_id", *_LINK]]
    report.list_rows("repeated_test_rows", repeats, "Test rows that repeat a trial and pair, kept under a new trial id")
    return rows


def _one_row_each(rows: pd.DataFrame, table: Table) -> tuple[pd.DataFrame, list[tuple[str, str, str, object]]]:
    """A row per drug or trial, and where its rows disagreed: lists are united, else the commonest value wins."""
    (key,) = table.key
    merged = pd.DataFrame(index=pd.Index(rows[key].unique(), name=key))
    conflicts = []
    for column in (column for column in table.columns if column.name in COLUMNS and column.name != key):
        votes = rows.groupby([key, column.name]).size().sort_values(ascending=False, kind="stable")
        values = votes.reset_index(column.name)[column.name]
        kept = values[~values.index.duplicated()].copy()
        for disputed, versions in values[values.index.duplicated(keep=False)].groupby(key):
            if column.kind == "list":
                kept[disputed] = LIST_SEPARATOR.join(dict.fromkeys(LIST_SEPARATOR.join(versions).split(LIST_SEPARATOR)))
            conflicts.append((table.name, str(disputed), column.name, kept[disputed]))
        merged[column.name] = kept
    return merged.reset_index(), conflicts
