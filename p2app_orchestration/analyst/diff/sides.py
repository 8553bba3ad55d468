"""The two results of a comparison: finding them, and reading their tables under the extract's own ids."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.results import DROPPED
from p2app_orchestration.schema.tables import PAIRS
from p2app_orchestration.storage.home import Home
from p2app_orchestration.storage.results import (
    MODEL_FOLDER,
    published_years,
    read_provenance,
    replaced_results,
    result_folder,
)

PAIR = list(PAIRS.key)


@dataclass(frozen=True)
class Side:
    """A published result. `pair_id` means nothing outside one result, so no table leaves here with it."""

    folder: Path
    provenance: dict[str, Any]

    @classmethod
    def open(cls, folder: Path) -> "Side":
        provenance = read_provenance(folder)
        if "cutoff_date" not in provenance:
            raise InputError(f"{folder} is not a result. Name a cutoff year, or a folder such as HOME/results/2019.")
        if provenance["is_presplit"]:
            raise InputError(f"{folder} comes from a pre-split extract, and so has no forecast to compare.")
        return cls(folder, provenance)

    @property
    def date(self) -> pd.Timestamp:
        return pd.Timestamp(self.provenance["cutoff_date"])

    def table(self, name: str) -> pd.DataFrame:
        """A stored table, such as `known_extract/trials`."""
        table = self._stored(name)
        if "pair_id" in table and "drug_id" not in table:
            table = self._pairs.merge(table.astype({"pair_id": "int64"}), on="pair_id", validate="one_to_many")
        return table.drop(columns="pair_id", errors="ignore")

    @cached_property
    def forecast(self) -> pd.DataFrame:
        return self.table("forecast/forecast").set_index(PAIR)

    @cached_property
    def dropped(self) -> pd.DataFrame:
        from p2app_orchestration.tables.reader.table import read_table

        return read_table(self.folder / "dropped.csv", DROPPED)

    @cached_property
    def _pairs(self) -> pd.DataFrame:
        return self._stored("known_extract/pairs")[["pair_id", *PAIR]]

    def _stored(self, name: str) -> pd.DataFrame:
        path = self.folder / MODEL_FOLDER / f"{name}.parquet"
        try:
            return pd.read_parquet(path)
        except (OSError, ValueError) as error:
            raise InputError(f"{path} is missing or damaged. A result must be copied as a whole folder.") from error


def find_sides(names: Sequence[str], home: Path) -> tuple[Side, Side]:
    """Each name is a cutoff year of the home, a result's folder, or another home for its latest cutoff.

    One year means that cutoff and the result that it replaced; one folder, that and the home's result of its cutoff.
    No name means the latest cutoff and the result that it replaced or, with none, the cutoff before it.
    """
    sides = [Side.open(_folder_of(name, home)) for name in names]
    if len(sides) == 2:
        return sides[0], sides[1]
    own = Home.existing(home)
    current = Side.open(result_folder(own, sides[0].provenance["cutoff"] if sides else None))
    if sides and sides[0].folder.resolve() != current.folder:
        return sides[0], current
    year = current.provenance["cutoff"]
    earlier = replaced_results(own, year)
    if not earlier and not names:
        earlier = [result_folder(own, other) for other in published_years(own)[:-1]]
    if not earlier:
        raise InputError(
            f"The result of cutoff {year} has replaced no other. Name two results; `p2app diff --list` shows them."
        )
    return Side.open(earlier[-1]), current


def _folder_of(name: str, home: Path) -> Path:
    if re.fullmatch(r"[0-9]{4}", name):
        return result_folder(Home.existing(home), int(name))
    folder = Path(name).expanduser()
    return result_folder(Home.existing(folder), None) if (folder / "results").is_dir() else folder
