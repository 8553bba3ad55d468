"""The cohort rules: which trials are usable, when pairs were resolved, and what was dropped."""

from datetime import date

import pandas as pd

from p2app_orchestration.schema.settings.cohort import CohortSettings
from p2app_orchestration.storage.sql import Tables, run_sql_steps

COHORT_SQL = tuple(
    f"cohort/{name}"
    for name in (
        "pair_outcomes",
        "row_verdicts",
        "usable_trials",
        "dropped",
        "attrition",
        "training_counts",
        "pipeline_pairs",
    )
)

DROP_REASONS = pd.DataFrame(
    [
        ("not_phase2", 1, "trial", "Not a phase 2 trial"),
        ("no_pair", 2, "trial", "Linked to no pair"),
        ("not_finished", 2, "trial", "Neither completed nor terminated"),
        ("no_end_date", 2, "trial", "No end date"),
        ("no_sponsor", 2, "trial", "No sponsor"),
        ("no_disease_type", 2, "trial", "No disease type"),
        ("ended_after_outcome", 2, "trial", "Ended after the pair's outcome"),
        ("approval_undated", 3, "trial|pair", "Approved without a date"),
        ("no_trial", 4, "pair", "No trial at all"),
        ("no_usable_trial", 4, "pair", "No usable phase 2 trial"),
    ],
    columns=["reason", "rule", "levels", "description"],
).reset_index(names="position")


def filter_pairs(sources: Tables, joined: Tables, snapshot: date, settings: CohortSettings) -> Tables:
    """Each pair's outcome and usable trials, with the count and list of what each rule dropped."""
    tables = run_sql_steps(
        COHORT_SQL,
        keep=[*COHORT_SQL[2:], COHORT_SQL[0]],
        tables=sources | joined | {"drop_reasons": DROP_REASONS},
        snapshot=snapshot,
        phase2_phases=settings.phase2_phases,
        failure_lag_months=round(12 * settings.failure_lag_years),
    )
    pairs = joined["pairs"]
    return tables | {
        "filtered_pairs": pairs[pairs.pair_id.isin(tables["usable_trials"].pair_id)],
        "first_trial": pd.DataFrame({"year": [joined["trials"].known_date.min().year]}),
    }


def dropped_counts(filtered: Tables) -> dict[str, int]:
    return {f"dropped {row.level}s: {row.description}": row.dropped_count for row in filtered["attrition"].itertuples()}
