"""The headers that people give an extract's columns in place of the documented ones."""

from p2app_orchestration.schema.columns import Table

# Only what can mean nothing else in its table: `approval_date`, say, does not date a failure.
_OTHER_HEADERS: dict[str, dict[str, tuple[str, ...]]] = {
    "drugs": {
        "name": ("drug name", "generic name", "generic drug name"),
        "mechanisms": ("mechanism of action", "mechanisms of action", "moa"),
        "routes": ("delivery route", "route of administration"),
        "owner": ("company",),
    },
    "indications": {"name": ("indication name",)},
    "pairs": {"orphan_date": ("orphan designation date",), "filing_date": ("submission date",)},
    "trials": {
        "outcomes": (
            *("result", "results", "trial result", "trial results", "trial outcome", "trial outcomes"),
            *("readout result", "topline result"),
        ),
        "phase": ("trial phase", "study phase"),
        "status": ("trial status", "study status"),
        "end_date": ("end", "trial end date", "study end date", "primary completion date", "completion date"),
        "start_date": ("start", "started", "study start date", "trial start date"),
        "target_accrual": ("target enrollment", "target enrolment", "planned enrollment", "planned enrolment"),
        "actual_accrual": (
            *("actual enrollment", "actual enrolment", "Actual Accrual (No. of patients)"),
            *("patients", "enrollment", "enrolment"),
        ),
        "sites": ("identified sites", "number of sites"),
        "gender": ("sex", "patient gender"),
        "sponsor_types": ("Sponsor/Collaborator Type",),
        "locations": ("countries", "country"),
        "attributes": ("Trial Tag/Attribute", "tags"),
        "design_keywords": ("study keywords", "keywords"),
        "design": ("study design",),
    },
}


def headers_of(table: Table) -> dict[str, str]:
    """From each header to its column. The documented headers come first, and so win."""
    headers = {name: name for name in table.column_names}
    for column in table.columns:
        # A list of one is often headed in the singular.
        singular = column.name.removesuffix("es" if column.name.endswith("sses") else "s")
        others = (singular,) if column.kind == "list" and not column.name.endswith("_ids") else ()
        for header in (*others, *_OTHER_HEADERS.get(table.name, {}).get(column.name, ())):
            headers.setdefault(header, column.name)
    return headers
