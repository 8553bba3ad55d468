"""Reads, makes and writes extracts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import tomli_w

from p2app_orchestration.schema.columns import Table
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.extract import Extract
from p2app_orchestration.schema.tables import EXTRACT_TABLES, PAIRS, TRIAL_PAIRS
from p2app_orchestration.schema.vocabularies import WITHHELD
from p2app_orchestration.tables import layout
from p2app_orchestration.tables.corrections import value_corrections, with_corrected_headers
from p2app_orchestration.tables.extract_checks import check_tables, settle_untidy_dates, unknown_outcome_warnings
from p2app_orchestration.tables.extract_links import match_id_spellings
from p2app_orchestration.tables.folder_swap import replacing_extract
from p2app_orchestration.tables.other_headers import headers_of
from p2app_orchestration.tables.reader.cells import cells_of_frame
from p2app_orchestration.tables.reader.conversion import convert_cells
from p2app_orchestration.tables.reader.problems import Problems
from p2app_orchestration.tables.reader.table import check_key, read_table
from p2app_orchestration.tables.spreadsheet_text import csv_bytes, csv_parts

_MANIFEST_FIELDS = ("snapshot", "source", "presplit_cutoff", "quiet_years", "approvals_until", "doubts")


def read_extract(folder: Path, date_order: str | None = None) -> Extract:
    """Read and validate an extract. Raises one InputError with all its problems."""
    layout.check_is_folder(folder)
    problems = Problems()
    manifest = None
    with problems.collecting():
        manifest = layout.read_manifest(folder)
    read = partial(
        read_table,
        date_order=date_order or (manifest.date_order if manifest else None),
        latest=manifest.snapshot if manifest else None,
        values=value_corrections(folder),
        problems=problems,
    )
    frames, paths = {}, {}
    for table in EXTRACT_TABLES:
        aliases = with_corrected_headers(headers_of(table), folder, table.name)
        with problems.collecting():
            path = layout.table_file(folder, table.name)
            if path is None:
                raise InputError(
                    f"{folder}: table {table.name} is missing ({table.name}.csv, .tsv, .xlsx or .parquet)."
                )
            declared = _declared(table, is_presplit=bool(manifest and manifest.presplit_cutoff))
            frames[table.name], paths[table.name] = read(path, declared, aliases=aliases), path
            if frames[table.name].empty:
                problems.add(f"{path}: the table has a header but no rows")
    frames = settle_untidy_dates(match_id_spellings(frames), paths, problems)
    check_tables(frames, paths, manifest, problems)
    problems.raise_if_any()
    assert manifest is not None
    manifest = replace(manifest, doubts=(*manifest.doubts, *problems.doubts))
    return _assemble(manifest, frames, problems.warnings + unknown_outcome_warnings(frames["trials"], paths["trials"]))


def make_extract(
    snapshot: date,
    source: str,
    tables: Mapping[str, pd.DataFrame],
    presplit_cutoff: int | None = None,
    quiet_years: float | None = None,
    approvals_until: date | None = None,
    doubts: Sequence[str] = (),
    converted: Mapping[str, Collection[str]] | None = None,
) -> Extract:
    """An extract from frames in memory, in which any column may be absent. Links and dates are checked on writing.

    `converted` names, by table, the columns that are as the reader gave them, and need not be read again.
    """
    problems = Problems()
    frames = {}
    for table in EXTRACT_TABLES:
        given = tables[table.name]
        done = [name for name in (converted or {}).get(table.name, ()) if name in given]
        cells = cells_of_frame(table.name, given[[n for n in table.column_names if n in given and n not in done]])
        frame = convert_cells(cells, _declared(table, presplit_cutoff is not None).columns, problems)
        frames[table.name] = frame.assign(**{name: given[name].astype(frame[name].dtype).array for name in done})
    problems.raise_if_any()
    warnings = unknown_outcome_warnings(frames["trials"], None)
    manifest = layout.Manifest(snapshot, source, presplit_cutoff, None, quiet_years, approvals_until, tuple(doubts))
    return _assemble(manifest, frames, warnings)


def write_extract(
    extract: Extract,
    folder: Path,
    extra_files: Mapping[str, pd.DataFrame | str] | None = None,
    file_format: Literal["csv", "parquet"] = "csv",
    sources: Collection[Path] = (),
) -> Path | None:
    """Write a valid extract, with extra files by relative path, or leave the folder as it was.

    Other files in the folder stay. Replaced files that a user made or edited are moved to the folder returned.
    Nothing written is more readable than `sources`.
    """
    manifest = layout.Manifest(**{name: getattr(extract, name) for name in _MANIFEST_FIELDS})
    _check_before_writing(extract, manifest)
    with replacing_extract(folder, extract.source, sources) as swap:
        for table in EXTRACT_TABLES:
            frame, path = (
                _stored_form(getattr(extract, table.name), table),
                swap.staging / f"{table.name}.{file_format}",
            )
            if file_format == "csv":
                with path.open("wb") as file:
                    file.writelines(csv_parts(frame))
            else:
                frame.to_parquet(path, index=False)
        for name, content in (extra_files or {}).items():
            path = swap.staging / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                path.write_text(content, encoding="utf-8")
            else:
                path.write_bytes(csv_bytes(content, for_editing=path.parent.name == layout.CORRECTIONS_FOLDER))
        settings = {key: value for key, value in vars(manifest).items() if value}
        (swap.staging / layout.MANIFEST_NAME).write_text(tomli_w.dumps(settings), encoding="utf-8")
    return swap.kept_in


def _declared(table: Table, is_presplit: bool) -> Table:
    if not is_presplit or table is not PAIRS:
        return table
    columns = (replace(c, choices=(*c.choices, WITHHELD)) if c.name == "status" else c for c in table.columns)
    return replace(table, columns=tuple(columns))


def _assemble(manifest: layout.Manifest, frames: Mapping[str, pd.DataFrame], warnings: list[str]) -> Extract:
    tables = {}
    for table in EXTRACT_TABLES:
        frame = frames[table.name]
        order = np.lexsort([_id_ranks(frame[name]) for name in reversed(table.key)])
        is_sorted = (np.diff(order) > 0).all()
        tables[table.name] = (frame if is_sorted else frame.iloc[order]).reset_index(drop=True)
    links = tables[TRIAL_PAIRS.name]
    if links["row_id"].isna().all():
        links["row_id"] = pd.Series(np.arange(1, len(links) + 1)).astype("str")
    return Extract(**{name: getattr(manifest, name) for name in _MANIFEST_FIELDS}, **tables, warnings=tuple(warnings))


def _id_ranks(ids: pd.Series) -> np.ndarray:
    """Each id's place in order: by number if all are integers, else by text."""
    codes, distinct = pd.factorize(ids, sort=True)
    if not len(distinct) or not distinct.str.fullmatch(r"-?[0-9]{1,100}").all():
        return codes
    numbers = np.array(list(map(int, distinct.tolist())))
    return np.argsort(np.argsort(numbers, kind="stable"))[codes]


def _check_before_writing(extract: Extract, manifest: layout.Manifest) -> None:
    problems = Problems()
    frames = {table.name: getattr(extract, table.name).rename(index=lambda row: row + 2) for table in EXTRACT_TABLES}
    paths = {name: Path(name) for name in frames}
    for table in EXTRACT_TABLES:
        check_key(paths[table.name], frames[table.name], table.key, problems)
    check_tables(frames, paths, manifest, problems)
    problems.raise_if_any()


def _stored_form(frame: pd.DataFrame, table: Table) -> pd.DataFrame:
    """Without the optional columns that are empty, and with counts as integers."""
    kept = [column for column in table.columns if column.required or frame[column.name].notna().any()]
    whole = {column.name: "Int64" for column in kept if column.kind in ("count", "year")}
    return frame[[column.name for column in kept]].astype(whole)
