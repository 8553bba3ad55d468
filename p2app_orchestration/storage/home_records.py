"""What a home holds besides a run's own work, and a report shows: experts' overrides and the earlier live forecasts."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from p2app_orchestration.storage.fingerprints import content_hash
from p2app_orchestration.storage.home import Home
from p2app_orchestration.storage.results import published_years, read_provenance, replaced_results


def overrides_file(home: Home) -> Path:
    return home.root / "overrides.csv"


def overrides_hash(home: Home) -> str:
    return content_hash(overrides_file(home)) if overrides_file(home).exists() else ""


@dataclass(frozen=True)
class HomeRecords:
    """Its `repr` changes exactly when the records do."""

    home: Home = field(repr=False)
    overrides: str
    # For each earlier snapshot, the last live forecast made from it: its cutoff year, and when it was published.
    live_forecasts: tuple[tuple[int, str], ...]

    @classmethod
    def before(cls, home: Home, snapshot: date) -> "HomeRecords":
        records: list[dict] = []
        for year in published_years(home):
            with home.lock(f"results-{year}"):
                records += filter(None, map(read_provenance, _results_of(home, year)))
        latest, newest = {}, ""
        for record in sorted(records, key=lambda record: record["published"]):
            # A forecast that was made again after a newer extract had been run is one after the fact.
            newest = max(newest, record["snapshot"])
            if record["cutoff_date"] == newest < str(snapshot) and not record["is_presplit"]:
                latest[newest] = (record["cutoff"], record["published"])
        return cls(home, overrides_hash(home), tuple(latest[day] for day in sorted(latest)))

    @contextmanager
    def opened(self, year: int, published: str) -> Iterator[Path]:
        """The folder of one of the live forecasts, which no other run can move meanwhile."""
        with self.home.lock(f"results-{year}"):
            yield next(
                path for path in _results_of(self.home, year) if read_provenance(path).get("published") == published
            )


def _results_of(home: Home, year: int) -> list[Path]:
    return [*replaced_results(home, year), home.results / str(year)]
