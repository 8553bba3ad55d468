"""The top team's features: per trial for the boosters, and per pair for the Bayesian regression."""

import numpy as np
import pandas as pd

from p2app_orchestration.challenge.top_team.mechanism_encodings import SCOPES, STATISTICS
from p2app_orchestration.features.indicators import indicators
from p2app_orchestration.storage.sql import Tables

# Predictors are an allow-list, by family.
FAMILIES = {
    "Trial outcome score": (
        "outcome_score_mean",
        "outcome_score_worst",
        *(f"score{level}_share" for level in range(5)),
        "has_safety_problem",
    ),
    "Accrual": (
        "target_accrual",
        "actual_accrual",
        "share_of_target",
        "reached_half_of_target",
        "reached_most_of_target",
        "duration_days",
        "year",
    ),
    "Relative size": tuple(
        f"{measure}_in_{scope}"
        for measure in ("trial_size", "programme_patients", "programme_trials")
        for scope in ("disease", "area")
    ),
    "Mechanism encodings": (
        *(f"{scope}_{statistic}" for scope in SCOPES for statistic in STATISTICS),
        "mechanism_count",
    ),
    "Drug": (
        "has_nonproprietary_name",
        "is_antibody",
        "is_unnamed_antibody",
        "is_generic",
        "is_combination",
        "is_insulin",
        "is_flu_vaccine",
        *(f"is_anticancer_{kind}" for kind in ("immunological", "cytotoxic", "hormonal", "vaccine", "other")),
        "is_immunosuppressant",
        "is_gene_therapy",
        "is_fixed_dose",
        "years_since_first_pair",
        "has_prior_approval",
        "has_prior_approval_in_oncology",
        "is_orphan",
        "has_any_orphan",
        "has_oncology_orphan",
        "has_other_orphan",
    ),
    "Design": (
        "tests_efficacy",
        "is_randomized",
        "is_blinded",
        "is_controlled",
        "is_pharmacokinetic",
        "is_innovative_design",
        "design_score",
    ),
}

INDICATOR_COLUMNS = {
    "sponsor_types": "Sponsor type",
    "therapeutic_areas": "Area",
    "disease_types": "Disease",
    "disease_group": "Disease group",
}

# A leaf needs a Hessian of 2 or more, so a value on fewer trials than this could never be split off.
MIN_INDICATOR_ROWS = 8

KEY_COLUMNS = ["pair_id", "trial_id", "year", "is_oncology", "is_holdout", "is_approved"]


def build_top_team_features(table: pd.DataFrame) -> Tables:
    """`rows` (keys and labels) with its `matrix` of predictors, and `pairs` with their medians over trials."""
    share = table.actual_accrual / table.target_accrual.where(table.target_accrual > 0)
    table = table.assign(
        share_of_target=share,
        reached_half_of_target=(share >= 0.5).astype(float).where(share.notna()),
        reached_most_of_target=(share >= 0.9).astype(float).where(share.notna()),
        has_prior_approval_in_oncology=table.has_prior_approval & table.is_oncology,
        therapeutic_areas=table.therapeutic_areas.fillna(table.therapeutic_area),
    )
    blocks = [table[[name for family in FAMILIES.values() for name in family]].astype(np.float32)]
    for column, prefix in INDICATOR_COLUMNS.items():
        matrix, names = indicators(table[column], prefix)
        is_common = matrix.getnnz(axis=0) >= MIN_INDICATOR_ROWS
        blocks.append(pd.DataFrame(matrix[:, is_common].astype(bool).toarray(), columns=np.array(names)[is_common]))
    return {"rows": table[KEY_COLUMNS], "matrix": pd.concat(blocks, axis=1), "pairs": _summarise_pairs(table)}


def _summarise_pairs(table: pd.DataFrame) -> pd.DataFrame:
    medians = ["outcome_score_mean", "programme_trials_in_disease", "mechanism_area_lower", "mechanism_area_upper"]
    flags = ["has_nonproprietary_name", "is_antibody", "is_unnamed_antibody", "is_combination", "is_orphan"]
    task = np.select(
        [
            table.is_insulin | table.is_flu_vaccine,
            table.is_generic,
            table.has_prior_approval,
            table.drug_failed_pairs > 0,
        ],
        ["established", "generic", "prior_approval", "prior_failures"],
        default="new",
    )
    constant = table[[*KEY_COLUMNS, "disease_group", *flags]].drop(columns="trial_id").assign(task=task)
    return (
        constant.drop_duplicates("pair_id")
        .merge(table.groupby("pair_id")[medians].median(), on="pair_id", validate="one_to_one")
        .reset_index(drop=True)
    )
