"""A published result's model and tables, of which only the rows asked for are read."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

from p2app_orchestration.analyst.scoring.names import Directory
from p2app_orchestration.challenge.cure.memberships import memberships_of
from p2app_orchestration.forecast.landmark import LandmarkModel
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.storage.home import Home
from p2app_orchestration.storage.parquet_rows import count_values, read_rows
from p2app_orchestration.storage.results import MODEL_FOLDER, read_provenance, result_folder, superseded_years


@dataclass(frozen=True)
class StoredResult:
    folder: Path
    provenance: dict[str, Any]

    @classmethod
    def open(cls, home: Path | str, year: int | None = None) -> "StoredResult":
        folder = result_folder(Home.existing(Path(home)), year)
        provenance = read_provenance(folder)
        if not provenance:
            raise InputError(f"{folder} is damaged. Run `p2app run` again.")
        if provenance["is_presplit"]:
            raise InputError(f"{folder} has no forecast: its extract came split, without dates or open pairs.")
        return cls(folder, provenance)

    @cached_property
    def cutoff(self) -> Cutoff:
        return Cutoff(self.provenance["cutoff"], date.fromisoformat(self.provenance["snapshot"]))

    @property
    def is_simulated(self) -> bool:
        return self.provenance["is_simulated"]

    @property
    def is_superseded(self) -> bool:
        return self.cutoff.year in superseded_years(Home(self.folder.parents[1]))

    @property
    def cohort_settings(self) -> dict[str, Any]:
        return self.provenance["settings"]["cohort"]

    @cached_property
    def drugs(self) -> Directory:
        return Directory("drug", self.read("drug_hindsight/drugs", ["drug_id", "name"]))

    @cached_property
    def indications(self) -> Directory:
        return Directory("indication", self.read("known_extract/indications", ["indication_id", "name"]))

    def read(self, name: str, columns: Sequence[str] | None = None, **among: Collection[Any]) -> pd.DataFrame:
        """A table named like `forecast/open_pairs`. Each keyword keeps the rows whose column has one of its values."""
        with self._table(name) as path:
            return read_rows(path, columns, among)

    @cached_property
    def sponsor_cells(self) -> pd.DataFrame:
        """The distinct `sponsors` and `sponsor_types` of the known trials, commonest first."""
        with self._table("known_extract/trials") as path:
            return count_values(path, ["sponsors", "sponsor_types"])

    def model(self, pairs: pd.DataFrame) -> LandmarkModel:
        """The model, with only the pooled effects that these described pairs need."""
        members = memberships_of(pairs)
        pooled = {
            "effects": self.read("landmark_model/effects", level=members.level.unique()),
            "messages": self.read("landmark_model/messages", key=pairs.pair_id),
        }
        return LandmarkModel.from_tables(self.model_tables | pooled)

    @cached_property
    def model_tables(self) -> dict[str, pd.DataFrame]:
        names = [path.stem for path in (self.folder / MODEL_FOLDER / "landmark_model").glob("*.parquet")]
        wanted = {*names, "parameters", "calibration"} - {"effects", "messages", "base_rates"}
        return {name: self.read(f"landmark_model/{name}") for name in sorted(wanted)}

    @contextmanager
    def _table(self, name: str) -> Iterator[Path]:
        path = self.folder / MODEL_FOLDER / f"{name}.parquet"
        try:
            yield path
        except duckdb.Error as error:
            raise InputError(f"{path} is missing or damaged. Run `p2app run --force`.") from error
