"""A published result's model and tables, of which only the rows asked for are read."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import duckdb
import pandas as pd

from p2app_orchestration.analyst.scoring.names import Directory
from p2app_orchestration.forecast.model import ForecastModel
from p2app_orchestration.forecast.terms import TERMS
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.storage.fingerprints import is_whole
from p2app_orchestration.storage.home import Home
from p2app_orchestration.storage.parquet_rows import count_values, read_rows
from p2app_orchestration.storage.results import MODEL_FOLDER, read_provenance, result_folder, superseded_years


@dataclass(frozen=True)
class StoredResult:
    folder: Path
    provenance: dict[str, Any]

    @classmethod
    def open(cls, home: Path | str, year: int | None = None) -> Self:
        return cls.at(result_folder(Home.existing(Path(home)), year))

    @classmethod
    def at(cls, folder: Path) -> Self:
        provenance = read_provenance(folder)
        if "cutoff_date" not in provenance:
            raise InputError(f"{folder} is not a result, or is damaged. A result is a folder like HOME/results/2019.")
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
    def has_whole_pipeline(self) -> bool:
        """The first release forecast only the pairs past phase 2, and stored fewer tables and columns."""
        return "forecast_model" in {name.split("/")[1] for name in self.provenance["files"] if "/" in name}

    @cached_property
    def drugs(self) -> Directory:
        columns = ["drug_id", "name", *["synonyms"] * self.has_whole_pipeline]
        return Directory("drug", self.read("drug_hindsight/drugs", columns))

    @cached_property
    def indications(self) -> Directory:
        return Directory("indication", self.read("known_extract/indications"))

    @cached_property
    def sponsors(self) -> pd.DataFrame:
        """Each `lead_sponsor` of a known trial with its usual `is_company` and `is_large_company`, commonest first."""
        with self._table("known_extract/trial_facts") as path:
            counted = count_values(path, ["lead_sponsor", "is_company", "is_large_company"])
        counted = counted.dropna(subset="lead_sponsor").sort_values("is_company", key=pd.isna, kind="stable")
        return counted.drop_duplicates("lead_sponsor").astype({"lead_sponsor": "str"})

    @cached_property
    def usable_model(self) -> ForecastModel | None:
        """None if the result's model reads other terms than this version of p2app can give it."""
        if not self.has_whole_pipeline:
            return None
        paths = [Path(name) for name in self.provenance["files"] if name.startswith(f"{MODEL_FOLDER}/forecast_model/")]
        # The baselines have a row for every open pair, and are no part of the model.
        names = {path.stem for path in paths} - {"baselines", "fits"}
        model = ForecastModel.from_tables({name: self.read(f"forecast_model/{name}") for name in names})
        return model if set(model.approval.terms) <= set(TERMS) else None

    @property
    def model(self) -> ForecastModel:
        if self.usable_model is None:
            raise InputError(
                f"{self.folder} was made by an earlier p2app, with another model. Run `p2app run --cutoff "
                f"{self.cutoff.year}` once. The old result is kept, and `p2app explain` and `p2app diff` read it."
            )
        return self.usable_model

    def read(self, name: str, columns: Sequence[str] | None = None, **among: Collection[Any]) -> pd.DataFrame:
        """A table named like `forecast/open_pairs`. Each keyword keeps the rows whose column has one of its values."""
        with self._table(name) as path:
            return read_rows(path, columns, among)

    @contextmanager
    def _table(self, name: str) -> Iterator[Path]:
        file = f"{MODEL_FOLDER}/{name}.parquet"
        damage = InputError(
            f"{self.folder / file} is missing or damaged. Copy a result as a whole folder, or run `p2app run` again."
        )
        checksum = self.provenance.get("checksums", {}).get(file)
        if checksum and not is_whole(self.folder, {file: checksum}):
            raise damage
        try:
            yield self.folder / file
        except (duckdb.IOException, duckdb.InvalidInputException) as error:
            raise damage from error
