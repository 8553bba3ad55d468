"""Joins the drug and trial databases into the tables that every later stage reads."""

from typing import TYPE_CHECKING

import pandas as pd

from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.extract import Extract
from p2app_orchestration.schema.tables import EXTRACT_TABLES
from p2app_orchestration.schema.vocabularies import OUTCOME_SCORES, YEARS_PER_AGE_UNIT
from p2app_orchestration.storage.sql import Tables, run_sql_steps

if TYPE_CHECKING:  # `score` does not wait for pydantic
    from p2app_orchestration.schema.settings.cohort import CohortSettings

STAGING_SQL = tuple(
    f"staging/{name}"
    for name in (
        "drugs",
        "drug_hindsight",
        "pairs",
        "trial_pairs",
        "trial_ends",
        "trials",
        "trial_results",
        "supplied_histories",
        "trial_facts",
    )
)
# Most of a registry's bytes. No SQL reads them, and each of its joins and sorts would copy them.
LONG_TEXTS = ["patient_population", "exclusion_criteria", "primary_endpoint"]


def source_tables_of(extract: Extract) -> Tables:
    return {f"source_{table.name}": getattr(extract, table.name) for table in EXTRACT_TABLES}


def staging_lookups() -> Tables:
    return {
        "outcome_scores": pd.DataFrame(OUTCOME_SCORES.items(), columns=["outcome", "score"]),
        "age_units": pd.DataFrame(YEARS_PER_AGE_UNIT.items(), columns=["unit", "years"]),
    }


def join_extract(sources: Tables, latest: Cutoff, settings: "CohortSettings") -> Tables:
    """Drugs, indications, pairs, trials and their results, with no pair's outcome. `latest` is the last cutoff."""
    staged = run_sql_steps(
        STAGING_SQL,
        keep=[name for name in STAGING_SQL if name != "staging/trial_ends"],
        tables=sources | staging_lookups(),
        snapshot=latest.snapshot,
        presplit_cutoff_date=latest.date if latest.is_presplit else None,
        phase2_phases=settings.phase2_phases,
    )
    trials = staged["trials"].merge(sources["source_trials"][["trial_id", *LONG_TEXTS]], validate="one_to_one")
    return staged | {"trials": trials, "indications": sources["source_indications"]}
