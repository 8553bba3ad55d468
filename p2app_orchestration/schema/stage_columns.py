"""What the columns of the stages' tables mean, and where they come from."""

from p2app_orchestration.schema.results import FORECAST_COLUMNS
from p2app_orchestration.schema.tables import EXTRACT_TABLES


def describe_column(name: str, table: str = "") -> str:
    """Empty if the column is not declared."""
    for declared in sorted(EXTRACT_TABLES, key=lambda declared: table.removeprefix("source_") != declared.name):
        for column in declared.columns:
            if column.name == name:
                return f"{column.meaning}. From {declared.name}.{name}."
    return FORECAST_COLUMNS[name].meaning if name in FORECAST_COLUMNS else ""
