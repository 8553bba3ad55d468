"""The tables that a public import reads, with the headers that their publishers use."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from p2app_orchestration.schema.columns import Column, Table
from p2app_orchestration.schema.vocabularies import PAIR_STATUSES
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


def _table(name: str, required: str, optional: str = "") -> Table:
    """Columns of text, or of dates where the name says so."""
    columns = tuple(
        Column(column, "date" if column.endswith("date") else "text", "", required=column in required.split())
        for column in f"{required} {optional}".split()
    )
    return Table(name, (), columns)


FDA_ORPHAN = Layout(
    _table(
        "fda",
        "generic_name orphan_designation marketing_approval_date",
        "trade_name approved_labeled_indication designated_date",
    ),
    ({"generic_name", "orphan_designation"},),
    {"Date Designated": "designated_date"},
)

EMA = Layout(
    _table(
        "ema",
        "active_substance therapeutic_indication marketing_authorisation_date",
        "category name_of_medicine common_name therapeutic_area generic biosimilar refusal_date last_updated_date",
    ),
    ({"active_substance", "marketing_authorisation_date"}, {"active_substance", "name_of_medicine"}),
    {
        "Medicine name": "name_of_medicine",
        "International non-proprietary name (INN) / common name": "common_name",
        "Therapeutic area (MeSH)": "therapeutic_area",
        "Condition / indication": "therapeutic_indication",
        "Date of refusal of marketing authorisation": "refusal_date",
        "Refusal of marketing authorisation date": "refusal_date",
        "Generic or hybrid": "generic",
        "Revision date": "last_updated_date",
    },
)

OWN_OUTCOMES = Layout(
    Table(
        "outcomes",
        key=(),
        columns=(
            Column("drug", "id", "Any of the drug's names", required=True),
            Column("indication", "id", "The disease", required=True),
            Column("status", "choice", "Approved if empty", choices=PAIR_STATUSES),
            Column("date", "date", "A day, month or year", required=True),
            Column("evidence", "text", "Where this comes from"),
        ),
    ),
    ({"drug", "indication"}, {"drug", "date"}, {"indication", "date"}),
    {"drug_name": "drug", "disease": "indication", "condition": "indication", "source": "evidence"}
    | dict.fromkeys(("approval_date", "outcome_date", "date_approved", "approved"), "date"),
)

DISEASE_CORRECTIONS = Table(
    "conditions",
    key=("text",),
    columns=(
        Column("text", "id", "A trial's condition", required=True),
        Column("disease", "text", "The diseases that it stands for, separated by |; empty for none", required=True),
    ),
)
