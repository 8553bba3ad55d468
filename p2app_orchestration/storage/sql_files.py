"""Where the SQL files are."""

from functools import cache
from pathlib import Path

PACKAGE_FOLDER = Path(__file__).parents[1]

# A wheel carries the folder inside the package; a checkout has it at the top.
SQL_FOLDER = PACKAGE_FOLDER / "sql" if (PACKAGE_FOLDER / "sql").is_dir() else PACKAGE_FOLDER.parent / "sql"


@cache
def sql_text(name: str) -> str:
    """The text of a file, named like `cohort/pair_outcomes`."""
    return (SQL_FOLDER / f"{name}.sql").read_text(encoding="utf-8")
