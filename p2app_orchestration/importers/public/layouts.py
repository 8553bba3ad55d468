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

DRUG_LISTS = ("mechanisms", "targets", "origins", "therapeutic_classes", "routes")

# One wide layout serves a user's dictionary, oncoPharmaDB and ChEMBL's tables, which join by their ids.
DICTIONARY = Layout(
    Table(
        "dictionary",
        key=(),
        columns=(
            *_table("", "", "name synonyms chembl_id target_id action indication is_approved max_phase").columns,
            *(Column(name, "text", "") for name in DRUG_LISTS),
            Column("first_approval", "year", "The year of the drug's first approval, for any disease"),
        ),
    ),
    (
        *({"name", column} for column in ("synonyms", "chembl_id", "first_approval", *DRUG_LISTS)),
        {"chembl_id", "mechanisms"},
        {"chembl_id", "indication", "max_phase"},
        {"target_id", "targets"},
    ),
    {
        **dict.fromkeys(("nci_concept_display_name", "pref_name", "drug_name", "drug", "generic_name"), "name"),
        **dict.fromkeys(("synonym", "alias", "aliases"), "synonyms"),
        **dict.fromkeys(("mechanism", "mechanism_of_action"), "mechanisms"),
        **dict.fromkeys(("target", "target_symbol", "target_name"), "targets"),
        **dict.fromkeys(("origin", "drug_type", "molecule_type"), "origins"),
        **dict.fromkeys(("disease_efo_label", "efo_term"), "indication"),
        "molecule_chembl_id": "chembl_id",
        "target_chembl_id": "target_id",
        "drug_action_type": "action",
        "drug_year_first_approval": "first_approval",
        "drug_approved_indication": "is_approved",
        "max_phase_for_ind": "max_phase",
    },
)


def _aact(name: str, sign: str, required: str = "", optional: str = "") -> Layout:
    return Layout(_table(name, f"nct_id {sign} {required}", optional), ({"nct_id", *sign.split()},))


# AACT's keywords table has the columns of its conditions table, so only its name tells them apart.
AACT = (
    _aact(
        "studies",
        "overall_status",
        "phase",
        "study_type brief_title official_title why_stopped start_date start_date_type primary_completion_date "
        "primary_completion_date_type completion_date completion_date_type study_first_posted_date "
        "results_first_submitted_date last_update_posted_date enrollment enrollment_type",
    ),
    _aact("interventions", "intervention_type", "name", "id"),
    _aact("intervention_other_names", "intervention_id name"),
    _aact("design_groups", "group_type", "id", "title"),
    _aact("design_group_interventions", "design_group_id", "intervention_id"),
    _aact("sponsors", "agency_class", "name", "lead_or_collaborator"),
    _aact("designs", "allocation", "", "intervention_model primary_purpose masking"),
    _aact("eligibilities", "gender", "", "minimum_age maximum_age criteria"),
    _aact("countries", "removed name"),
    _aact("calculated_values", "number_of_facilities"),
    _aact("overall_officials", "role affiliation name"),
    _aact("design_outcomes", "outcome_type measure"),
    _aact("outcomes", "outcome_type title id"),
    _aact("outcome_analyses", "outcome_id p_value", "", "p_value_modifier non_inferiority_type"),
    _aact("conditions", "name"),
)

DRUG_CORRECTIONS = Table(
    "drug_names",
    key=("text",),
    columns=(
        Column("text", "id", "An intervention's name, or any name of a drug", required=True),
        Column("drug", "text", "The drugs that it stands for, separated by |; empty for none", required=True),
    ),
)

DISEASE_CORRECTIONS = Table(
    "conditions",
    key=("text",),
    columns=(
        Column("text", "id", "A trial's condition", required=True),
        Column("disease", "text", "The diseases that it stands for, separated by |; empty for none", required=True),
    ),
)
