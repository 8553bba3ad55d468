"""Where an extract keeps what, and its manifest. Light: it does not import pandas."""

import tomllib
from dataclasses import dataclass
from datetime import date, datetime
from difflib import get_close_matches
from pathlib import Path

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.tables import EXTRACT_TABLES
from p2app_orchestration.tables.reader import limits
from p2app_orchestration.tables.reader.dates import DAY_FIRST, MONTH_FIRST, parse_date
from p2app_orchestration.tables.reader.encoding import decode

MANIFEST_NAME = "extract.toml"
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
CORRECTIONS_FOLDER = "corrections"
REPORTS_FOLDER = "reports"
HEADER_CORRECTIONS = "headers"
VALUE_CORRECTIONS = "values"

_SETTINGS = ("snapshot", "source", "presplit_cutoff", "date_order", "quiet_years", "approvals_until")
_MAX_MANIFEST_BYTES = 10**6


@dataclass(frozen=True)
class Manifest:
    snapshot: date
    source: str = ""
    presplit_cutoff: int | None = None
    date_order: str | None = None
    quiet_years: float | None = None
    approvals_until: date | None = None
    doubts: tuple[str, ...] = ()


def files_named(folder: Path, name: str) -> list[Path]:
    """The files in a folder that could hold the table of this name."""
    names = {name + suffix for suffix in TABLE_SUFFIXES}
    return sorted(path for path in folder.iterdir() if path.name.lower() in names) if folder.is_dir() else []


def table_file(folder: Path, name: str) -> Path | None:
    files = files_named(folder, name)
    if len(files) > 1:
        raise InputError(f"{folder}: {' and '.join(file.name for file in files)} both hold {name}; keep one.")
    return files[0] if files else None


def files_by_part(folder: Path) -> dict[str, list[Path]]:
    """The existing files of each table. The corrections go with the manifest."""
    manifest = [folder / MANIFEST_NAME] if (folder / MANIFEST_NAME).is_file() else []
    for name in (HEADER_CORRECTIONS, VALUE_CORRECTIONS):
        manifest += files_named(folder / CORRECTIONS_FOLDER, name)
    return {"manifest": manifest} | {table.name: files_named(folder, table.name) for table in EXTRACT_TABLES}


def extract_files(folder: Path) -> list[Path]:
    """The existing files that reading this extract would open."""
    return [path for files in files_by_part(folder).values() for path in files]


def check_is_folder(folder: Path) -> None:
    if not folder.is_dir():
        cause = "is a file" if folder.exists() else "no such folder"
        raise InputError(f"{folder}: {cause}. An extract is a folder with {MANIFEST_NAME} and five tables.")


def read_manifest(folder: Path) -> Manifest:
    check_is_folder(folder)
    path = folder / MANIFEST_NAME
    if not path.is_file():
        raise InputError(f"{path}: missing. It gives the day the extract was taken, as in: snapshot = 2019-07-01")
    limits.check_size(path, path.stat().st_size, _MAX_MANIFEST_BYTES, "bytes")
    try:
        settings = {key.casefold(): value for key, value in tomllib.loads(decode(path, path.read_bytes())).items()}
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}. Expected lines such as: snapshot = 2019-07-01") from error
    for key in settings.keys() - set(_SETTINGS):
        # Users may keep notes of their own here; only a likely slip is refused.
        if near := get_close_matches(key, _SETTINGS, n=1, cutoff=0.85):
            raise InputError(f"{path}: unknown setting {key!r}; is it {near[0]}?")
    order, cutoff = settings.get("date_order"), settings.get("presplit_cutoff")
    if order not in (None, DAY_FIRST, MONTH_FIRST):
        raise InputError(f'{path}: date_order is {order!r}; expected "{DAY_FIRST}" or "{MONTH_FIRST}".')
    snapshot, approvals_until = (_day(path, settings, key, order) for key in ("snapshot", "approvals_until"))
    if snapshot is None:
        raise InputError(f"{path}: snapshot is missing. Give the day the extract was taken: snapshot = 2019-07-01")
    if cutoff is not None and not (type(cutoff) is int and 1900 < cutoff < snapshot.year):
        raise InputError(f"{path}: presplit_cutoff is {cutoff!r}; expected a year before the snapshot's.")
    quiet_years = settings.get("quiet_years")
    if quiet_years is not None and not (type(quiet_years) in (int, float) and 0 < quiet_years < 100):
        raise InputError(f"{path}: quiet_years is {quiet_years!r}; expected a number of years, such as 3.")
    doubts = settings.get("doubts", [])
    doubts = tuple(map(str, doubts if isinstance(doubts, list) else [doubts]))
    return Manifest(snapshot, str(settings.get("source", "")), cutoff, order, quiet_years, approvals_until, doubts)


def _day(path: Path, settings: dict[str, object], key: str, order: str | None) -> date | None:
    value = settings.get(key)
    try:
        return parse_date(str(value.date() if isinstance(value, datetime) else value).strip(), order)
    except ValueError as error:
        raise InputError(f"{path}: {key} {str(value)!r} {error}.") from error
