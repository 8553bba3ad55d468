"""Where the SQL files are."""

from functools import cache
from pathlib import Path

PACKAGE_FOLDER = Path(__file__).parents[1]

# A wheel carries sql/ and dagster.yaml inside the package; a checkout has them at the top.
TOP_FOLDER = PACKAGE_FOLDER if (PACKAGE_FOLDER / "sql").is_dir() else PACKAGE_FOLDER.parent
SQL_FOLDER = TOP_FOLDER / "sql"


@cache
def sql_text(name: str) -> str:
    """The text of a file, named like `cohort/pair_outcomes`."""
    return (SQL_FOLDER / f"{name}.sql").read_text(encoding="utf-8")
