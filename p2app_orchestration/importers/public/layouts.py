"""How a kind of table is recognised by its headers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from p2app_orchestration.schema.columns import Column, Table
from p2app_orchestration.tables.reader.spelling import spelling_key


@dataclass(frozen=True)
class Layout:
    table: Table
    # A file has this layout if it has all the columns of one of these sets.
    signs: tuple[set[str], ...]
    aliases: Mapping[str, str] = field(default_factory=dict)

    @property
    def headers(self) -> dict[str, str]:
        return {name: name for name in self.table.column_names} | dict(self.aliases)

    def fits(self, header_keys: set[str]) -> bool:
        present = {name for header, name in self.headers.items() if spelling_key(header) in header_keys}
        return any(sign <= present for sign in self.signs)


def text_table(name: str, required: str, optional: str = "") -> Table:
    """Columns of text, or of dates where the name says so."""
    columns = tuple(
        Column(column, "date" if column.endswith("date") else "text", "", required=column in required.split())
        for column in f"{required} {optional}".split()
    )
    return Table(name, (), columns)
