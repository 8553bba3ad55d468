"""How a table and its columns are declared. Reading, validation and the data dictionary derive from these."""

from dataclasses import dataclass
from typing import Literal

# In memory: id, text, choice and list are `str` (a list joined by LIST_SEPARATOR), date is `datetime64`,
# and count, number and year are `float64`. Missing values are NaN or NaT.
Kind = Literal["id", "text", "choice", "list", "date", "count", "number", "year"]

LIST_SEPARATOR = "|"


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    meaning: str
    required: bool = False
    choices: tuple[str, ...] = ()
    unit: str = ""
    # As of the snapshot, so it tells how a drug fared: a forecast must not use it.
    hindsight: bool = False
    presplit_only: bool = False


@dataclass(frozen=True)
class Table:
    name: str
    key: tuple[str, ...]
    columns: tuple[Column, ...]

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]
