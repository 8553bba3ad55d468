"""A published result's model and tables, of which only the rows asked for are read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from p2app_orchestration.models.time_to_outcome.landmark import LandmarkModel
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.warehouse.home import Home
from p2app_orchestration.warehouse.results import MODEL_FOLDER, read_provenance, result_folder
from p2app_orchestration.workflows.scoring.names import Directory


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
        path = self.folder / MODEL_FOLDER / f"{name}.parquet"
        try:
            with pq.ParquetFile(path) as file:
                return _matching_rows(file, columns, among).to_pandas(ignore_metadata=True, date_as_object=False)
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"{path} is missing or damaged. Run `p2app run` again.") from error

    def model(self, pair_ids: Collection[int]) -> LandmarkModel:
        """The model, with as much as it takes to leave these pairs' own evidence out."""
        names = [path.stem for path in (self.folder / MODEL_FOLDER / "landmark_model").glob("*.parquet")]
        tables = {name: self.read(f"landmark_model/{name}") for name in names if name != "messages"}
        return LandmarkModel.from_tables(tables | {"messages": self.read("landmark_model/messages", key=pair_ids)})


def _matching_rows(file: pq.ParquetFile, columns: Sequence[str] | None, among: dict[str, Collection[Any]]) -> pa.Table:
    """Reads the keys first, and the other columns only of the row groups that hold a match."""
    if not among:
        return file.read(columns)
    schema = file.schema_arrow
    wanted = {name: pa.array(list(values)).cast(schema.field(name).type) for name, values in among.items()}
    parts = [schema.empty_table().select(columns or schema.names)]
    for group in range(file.num_row_groups):
        keys = file.read_row_group(group, list(wanted))
        matches = pa.scalar(True)
        for name, values in wanted.items():
            matches = pc.and_(matches, pc.is_in(keys[name], values))
        if pc.any(matches).as_py():
            parts.append(file.read_row_group(group, columns).filter(matches))
    return pa.concat_tables(parts)
