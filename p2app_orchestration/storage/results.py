"""Publishes a cutoff's result files as one whole, and keeps the result that they replace."""

import json
import shutil
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.storage.fingerprints import content_hash, is_whole
from p2app_orchestration.storage.home import Home
from p2app_orchestration.storage.writer import flush_tree, naming, restrict, write_file

PROVENANCE_NAME = "provenance.json"
# Below a result: a folder of tables for each stage that `score`, `explain` and `diff` read.
MODEL_FOLDER = "model"


def read_provenance(result: Path) -> dict[str, Any]:
    """What a result was made from; empty if the folder holds no readable result."""
    try:
        return json.loads((result / PROVENANCE_NAME).read_text(encoding="utf-8"))
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}


def is_current(home: Home, year: int, inputs: str, *, only_forecast: bool = False) -> bool:
    """Whether the published result was made from these inputs, and still has its files as they were written.

    With `only_forecast`, it may lack the challenge's files.
    """
    home.finish_swaps()
    result = home.results / str(year)
    provenance = read_provenance(result)
    return (only_forecast or not provenance.get("only")) and _is_from(inputs, result, provenance)


def has_only_forecast(home: Home, year: int) -> bool:
    return bool(read_provenance(home.results / str(year)).get("only"))


def published_years(home: Home) -> list[int]:
    home.finish_swaps()
    return sorted(int(path.parent.name) for path in home.results.glob(f"[0-9][0-9][0-9][0-9]/{PROVENANCE_NAME}"))


def current_years(home: Home, inputs: str) -> list[int]:
    """Those whose result, whole or of the forecast alone, is from these inputs."""
    return [year for year in published_years(home) if is_current(home, year, inputs, only_forecast=True)]


def have_same_backtests(home: Home, years: Iterable[int]) -> bool:
    """If not, some were published before another cutoff was scored."""
    return len({(home.results / str(year) / "backtest_scores.csv").read_bytes() for year in years}) <= 1


def superseded_years(home: Home) -> list[int]:
    """The cutoffs whose results are from another extract or other settings than the one published last."""
    records = {year: read_provenance(home.results / str(year)) for year in published_years(home)}
    origins = {year: (record.get("extract_hash"), record.get("settings")) for year, record in records.items()}
    newest = max(records, key=lambda year: records[year].get("published", ""), default=0)
    return [year for year, origin in origins.items() if origin != origins[newest]]


def result_folder(home: Home, year: int | None) -> Path:
    """A cutoff's published result; the latest if no year is given."""
    years = published_years(home)
    if not years or year not in (None, *years):
        found = f"It has results for {', '.join(map(str, years))}." if years else "Run `p2app run` first."
        raise InputError(f"{home.root} has no result{f' for cutoff {year}' if year else 's'}. {found}")
    return home.results / str(year or years[-1])


def replaced_results(home: Home, year: int) -> list[Path]:
    """The results that this cutoff had before, oldest first."""
    return sorted(path.parent for path in (home.replaced / str(year)).glob(f"*/{PROVENANCE_NAME}"))


def publish(home: Home, year: int, files: Mapping[str, Path], provenance: Mapping[str, Any]) -> Path:
    """Copies `files` to their names under the cutoff's results. `provenance["inputs"]` says what they are made from."""
    result = home.results / str(year)
    contents: dict[str, dict[str, Any]] = {
        "files": {name: path.stat().st_size for name, path in files.items()},
        "checksums": {name: content_hash(path) for name, path in files.items()},
    }
    home.finish_swaps()
    with home.lock(f"results-{year}"):
        previous = read_provenance(result)
        is_same_result = _is_from(provenance["inputs"], result, previous) and set(previous["files"]) <= set(files)
        published = previous["published"] if is_same_result else datetime.now(UTC).strftime("%Y%m%dT%H%M%S.%fZ")
        record = json.dumps({**provenance, "published": published, **contents}, indent=2).encode()
        if is_same_result:
            # It can only have gained backtests or the challenge's files, so there is nothing to keep.
            for name, path in files.items():
                if previous["checksums"].get(name) != contents["checksums"][name]:
                    write_file(result / name, path.read_bytes(), sources=[home.root], overwrite=True)
            write_file(result / PROVENANCE_NAME, record, sources=[home.root], overwrite=True)
        else:
            _swap_in(home, year, files, record, published)
    return result


def require_whole(result: Path, folder: str = MODEL_FOLDER) -> None:
    """For commands that read a result's tables. Results of the first release carry no checksums."""
    checksums = read_provenance(result).get("checksums", {})
    for name, expected in checksums.items():
        if name.startswith(folder) and not is_whole(result, {name: expected}):
            raise InputError(f"{result / name} is damaged or missing. `p2app run` makes the result again.")


def _swap_in(home: Home, year: int, files: Mapping[str, Path], record: bytes, published: str) -> None:
    partial = home.results / f".{year}.partial"
    try:
        shutil.rmtree(partial, ignore_errors=True)
        with naming(home.results / str(year)):
            for name, path in files.items():
                (partial / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, partial / name)
            (partial / PROVENANCE_NAME).write_bytes(record)
            for path in partial.iterdir():
                restrict(path, [home.root])
            flush_tree(partial)
        home.swap_in_result(year, partial, published)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _is_from(inputs: str, result: Path, provenance: Mapping[str, Any]) -> bool:
    return provenance.get("inputs") == inputs and is_whole(result, provenance["checksums"])
