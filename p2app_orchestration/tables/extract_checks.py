"""The rules that span an extract's columns and tables."""

from collections.abc import Mapping
from datetime import date, timedelta
from pathlib import Path

import pandas as pd

from p2app_orchestration.schema.columns import LIST_SEPARATOR
from p2app_orchestration.schema.tables import PAIRS
from p2app_orchestration.schema.vocabularies import OUTCOME_SCORES, WITHHELD
from p2app_orchestration.tables.extract_links import ID_USERS, is_among
from p2app_orchestration.tables.last_day import last_credible_day
from p2app_orchestration.tables.layout import CORRECTIONS_FOLDER, MANIFEST_NAME, VALUE_CORRECTIONS, Manifest
from p2app_orchestration.tables.reader.problems import ROWS_SHOWN, Problems, quoted
from p2app_orchestration.tables.reader.table import check_key

ENDED_STATUSES = ("completed", "terminated")


def check_tables(
    frames: Mapping[str, pd.DataFrame], paths: Mapping[str, Path], manifest: Manifest | None, problems: Problems
) -> None:
    """Check those of the tables that could be read. Each is indexed by its file's row numbers."""
    _check_links(frames, paths, problems)
    if "trial_pairs" in frames:
        _check_row_ids(frames["trial_pairs"], paths["trial_pairs"], manifest, problems)
    if manifest and "trials" in frames:
        _check_snapshot(frames["trials"], paths["trials"].with_name(MANIFEST_NAME), manifest, problems)
        _check_trials(frames["trials"], paths["trials"], manifest, problems)
    if manifest and "pairs" in frames:
        _check_pairs(frames["pairs"], paths["pairs"], manifest, problems)


def settle_untidy_dates(
    frames: Mapping[str, pd.DataFrame], paths: Mapping[str, Path], problems: Problems
) -> dict[str, pd.DataFrame]:
    """Mend, with a warning, the dates that look wrong but have one plain meaning."""
    settled = dict(frames)
    if "pairs" in frames:
        outcome = frames["pairs"]["outcome_date"]
        is_idle = (frames["pairs"]["status"] == "active") & outcome.notna()
        problems.warn_rows(paths["pairs"], "outcome_date", outcome[is_idle].dt.date, "is not used: the pair is active")
        settled["pairs"] = frames["pairs"].assign(outcome_date=outcome.mask(is_idle))
    if "trials" in frames:
        # A start that is known only to the month or year stands for its last day.
        start, end = frames["trials"]["start_date"], frames["trials"]["end_date"]
        is_rough = (end < start) & (end.dt.year == start.dt.year)
        is_rough &= start.dt.is_year_end | (start.dt.is_month_end & (end.dt.month == start.dt.month))
        cause = "is after the trial's end in the same month or year, and is read as that day"
        problems.warn_rows(paths["trials"], "start_date", start[is_rough].dt.date, cause)
        settled["trials"] = frames["trials"].assign(start_date=start.mask(is_rough, end))
    return settled


def unknown_outcome_warnings(trials: pd.DataFrame, path: Path | None) -> list[str]:
    cells = trials["outcomes"].dropna()
    unknown: dict[str, list[str]] = {}
    for cell in cells.unique().tolist():
        for outcome in set(cell.split(LIST_SEPARATOR)) - OUTCOME_SCORES.keys():
            unknown.setdefault(outcome, []).append(cell)
    warnings = []
    for outcome in sorted(unknown)[:ROWS_SHOWN]:
        rows = cells.index[cells.isin(unknown[outcome])]
        where = f"{path}, row {rows[0]}" if path else "trials"
        warnings.append(
            f"{where}, column outcomes: {quoted(outcome)} ({len(rows):,} of the trials) is not a known trial outcome "
            f"and counts as not recorded. Say what it means in {CORRECTIONS_FOLDER}/{VALUE_CORRECTIONS}.csv"
        )
    if len(unknown) > ROWS_SHOWN:
        warnings.append(f"{path or 'trials'}, column outcomes: and {len(unknown) - ROWS_SHOWN:,} more unknown values")
    return warnings


def _check_links(frames: Mapping[str, pd.DataFrame], paths: Mapping[str, Path], problems: Problems) -> None:
    # A table whose id column is missing has been reported once; every link to it need not be as well.
    unlinked_rows: list[int] = []
    for name, (owner, *users) in ID_USERS.items():
        if owner in frames and frames[owner][name].notna().any():
            for user in (user for user in users if user in frames):
                ids = frames[user][name]
                strays = ids[~is_among(ids, frames[owner][name])].dropna()
                problems.add_rows(paths[user], name, strays, f"is not in {paths[owner].name}")
                unlinked_rows += strays.index.tolist() if user == "trial_pairs" and name != "trial_id" else []
    if "pairs" in frames and "trial_pairs" in frames:
        pairs = frames["pairs"][list(PAIRS.key)].dropna().drop_duplicates()
        links = frames["trial_pairs"][list(PAIRS.key)].drop(index=unlinked_rows).dropna()
        strays = links[(links.merge(pairs, how="left", indicator=True)["_merge"] == "left_only").to_numpy()]
        if len(pairs):
            labels = strays["drug_id"] + ", " + strays["indication_id"]
            problems.add_rows(paths["trial_pairs"], " + ".join(PAIRS.key), labels, f"is not in {paths['pairs'].name}")


def _check_row_ids(links: pd.DataFrame, path: Path, manifest: Manifest | None, problems: Problems) -> None:
    row_ids = links["row_id"]
    if row_ids.notna().any():
        problems.add_rows(path, "row_id", row_ids[row_ids.isna()], "is empty; give every row a row_id, or none")
        check_key(path, links, ("row_id",), problems)
    if manifest and manifest.presplit_cutoff:
        years = links["end_year"]
        late = years[years > manifest.snapshot.year].astype(int)
        problems.warn_rows(path, "end_year", late, f"is after the snapshot, {manifest.snapshot}")


def _check_snapshot(trials: pd.DataFrame, path: Path, manifest: Manifest, problems: Problems) -> None:
    # Elsewhere it may be tomorrow already. A simulation can run on into the future, if its trials do.
    snapshot, ends = manifest.snapshot, trials["end_date"][trials["status"].isin(ENDED_STATUSES)]
    is_played_out = manifest.source.casefold().startswith("simulated") and ends.max().year + 1 >= snapshot.year
    if snapshot > date.today() + timedelta(days=1) and not is_played_out:
        hint = f"; its last trial ended on {day}" if (day := last_credible_day(ends)) else ""
        problems.add(f"{path}: the snapshot, {snapshot}, is in the future. Give the day the data were taken{hint}.")


def _check_trials(trials: pd.DataFrame, path: Path, manifest: Manifest, problems: Problems) -> None:
    snapshot = pd.Timestamp(manifest.snapshot)
    start, end = trials["start_date"], trials["end_date"]
    problems.add_rows(path, "end_date", end[end < start].dt.date, "is before the trial's start_date")
    # A trial under way may carry the dates that are planned for it.
    has_ended = trials["status"].isin(ENDED_STATUSES)
    cause = f"is after the snapshot, {manifest.snapshot}, yet the trial's status says that it has ended"
    problems.add_rows(path, "end_date", end[has_ended & (end > snapshot)].dt.date, cause)
    for name in ("min_age", "max_age"):
        problems.add_rows(path, name, trials[name][trials[name] < 0], "is a negative age")


def _check_pairs(pairs: pd.DataFrame, path: Path, manifest: Manifest, problems: Problems) -> None:
    snapshot = pd.Timestamp(manifest.snapshot)
    late = f"is after the snapshot, {manifest.snapshot}"
    outcome, orphan, is_active = pairs["outcome_date"], pairs["orphan_date"], pairs["status"] == "active"
    problems.add_rows(path, "outcome_date", outcome[~is_active & (outcome > snapshot)].dt.date, late)
    problems.warn_rows(path, "orphan_date", orphan[orphan > snapshot].dt.date, f"{late}, and is not used")
    if manifest.presplit_cutoff:
        status, split = pairs["status"], pairs["split"]
        problems.add_rows(path, "split", split[split.isna()], "is empty; a pre-split extract needs train or test")
        unlabelled = status[(split == "train") & status.isin(["active", WITHHELD])]
        problems.add_rows(path, "status", unlabelled, "is no label; a training pair is approved or failed")
        labelled = status[(split == "test") & (status != WITHHELD)].dropna()
        problems.add_rows(path, "status", labelled, f"is given for a test pair, whose status must be {WITHHELD}")
