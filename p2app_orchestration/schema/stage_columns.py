"""What the columns of the stages' tables mean, and where they come from.

The extract's and the results' columns are declared with their tables. The others are in `stage_columns.csv`, whose
rows give names or a pattern. A row that lists tables holds for those alone, and goes before everything else.
"""

import csv
import re
from functools import cache
from importlib.resources import files

from p2app_orchestration.schema.results import FORECAST_COLUMNS
from p2app_orchestration.schema.tables import EXTRACT_TABLES
from p2app_orchestration.schema.track_records import TRACK_RECORD_COLUMNS

# The columns that identify a row of a stage's table.
TABLE_KEYS = {
    "drugs": ["drug_id"],
    "pairs": ["pair_id"],
    "trials": ["trial_id"],
    "trial_results": ["trial_id"],
    "trial_pairs": ["trial_id", "pair_id"],
    "pair_outcomes": ["pair_id"],
    "usable_trials": ["trial_id", "pair_id"],
    "holdout_rows": ["row_id"],
    "recipe_table": ["trial_id", "pair_id"],
    "submission": ["row_id"],
    "forecast": ["drug_id", "indication_id"],
}


def describe_column(name: str, table: str = "") -> str:
    """Empty if the column is not declared.

    >>> describe_column("drug_phase3_negative")
    "The drug's record by the as-of date: negative phase 3 trials. From trials.status and trials.outcomes."
    """
    if found := _listed(name, table):
        return found
    if table == "forecast" and name in FORECAST_COLUMNS:
        return FORECAST_COLUMNS[name].meaning
    sources = _extract_columns().get(name, {})
    if sources:
        return sources.get(table.removeprefix("source_")) or next(iter(sources.values()))
    return _listed(name, "") or (FORECAST_COLUMNS[name].meaning if name in FORECAST_COLUMNS else "")


@cache
def _listed(name: str, table: str) -> str:
    names, patterns = _rows().get(table, ({}, []))
    if name in names:
        return names[name]
    for pattern, text in patterns:
        if match := pattern.fullmatch(name):
            words = [re.sub(r"phase(\d)", r"phase \1", word).replace("_", " ") for word in match.groups("")]
            return " ".join(text.format(*words).split())
    return ""


@cache
def _rows() -> dict[str, tuple[dict[str, str], list[tuple[re.Pattern, str]]]]:
    """By table: the texts of plain names, and those of patterns."""
    rows: dict[str, tuple[dict[str, str], list[tuple[re.Pattern, str]]]] = {}
    lines = files(__package__).joinpath("stage_columns.csv").read_text(encoding="utf-8").splitlines()
    for row in csv.DictReader(lines, delimiter=";"):
        text = f"{row['meaning']}. From {row['source']}."
        for table in row["tables"].split(" "):
            names, patterns = rows.setdefault(table, ({}, []))
            if "(" in row["columns"]:
                patterns.append((re.compile(row["columns"]), text))
            else:
                names |= dict.fromkeys(row["columns"].split(), text)
    return rows


@cache
def _extract_columns() -> dict[str, dict[str, str]]:
    """By name, then by the extract's table."""
    found: dict[str, dict[str, str]] = {}
    for table in EXTRACT_TABLES:
        for column in table.columns:
            # Other extracts get these from the histories, which `stage_columns.csv` describes.
            if column.name in TRACK_RECORD_COLUMNS:
                continue
            found.setdefault(column.name, {})[table.name] = f"{column.meaning}. From {table.name}.{column.name}."
    return found
