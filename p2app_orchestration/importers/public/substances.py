"""The FDA's register of substances (UNII): their codes, brands and chemical names, whatever became of them."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from p2app_orchestration.importers.public.drug_words import plain_drug_name
from p2app_orchestration.importers.public.layouts import Layout, text_table
from p2app_orchestration.tables.reader.cells import Cells

REGISTER = Layout(
    text_table("substances", "name type unii substance"),
    ({"name", "type", "unii", "substance"},),
    {"Display Name": "substance"},
)


class Substance(NamedTuple):
    # Without its salt.
    name: str
    # Whether the WHO or a like body has named it.
    is_official: bool


@dataclass(frozen=True)
class Register:
    """Without its file, it knows nothing."""

    # A million names, so they stay in columns: key (as `name_key` spells it), substance and is_official.
    names: pa.Table | None = None

    def substances_named(self, keys: Collection[str]) -> dict[str, Substance]:
        """A name that stands for several substances is left out."""
        found: dict[str, dict[str, bool]] = defaultdict(dict)
        for key, substance, is_official in self._rows("key", keys):
            name = plain_drug_name(substance)
            found[key][name] = found[key].get(name, False) or is_official
        return {key: Substance(*meant.popitem()) for key, meant in found.items() if len(meant) == 1}

    def all_names_of(self, keys: Collection[str]) -> dict[str, list[str]]:
        """The keys of every name of the substances that have these."""
        asked = {key: substance for key, substance, _ in self._rows("key", keys)}
        of_substance = defaultdict(list)
        for key, substance, _ in self._rows("substance", asked.values()):
            of_substance[substance].append(key)
        return {key: of_substance[substance] for key, substance in asked.items()}

    def _rows(self, column: str, values: Collection[str]) -> list[tuple[str, str, bool]]:
        if self.names is None:
            return []
        rows = self.names.filter(pc.is_in(self.names[column], pa.array(list(values), pa.large_string())))
        return list(zip(*rows.to_pydict().values(), strict=True))


def register_of(cells: Cells) -> Register:
    rows = cells.frame.dropna(subset=["name", "substance"])
    substances = rows["substance"].str.upper()
    official = substances[rows["type"].str.lower() == "of"].unique()
    keys = rows["name"].str.lower().str.replace("[^a-z0-9]+", "", regex=True)
    columns = {"key": keys, "substance": substances, "is_official": substances.isin(official)}
    return Register(pa.Table.from_pandas(pd.DataFrame(columns), preserve_index=False))
