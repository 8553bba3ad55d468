"""The table that both teams' recipes start from: training and holdout trials together, hindsight included."""

import pandas as pd

from p2app_orchestration.challenge.top_team.mechanism_encodings import encode_mechanisms
from p2app_orchestration.storage.sql import Tables, run_sql

# Handing DuckDB all 250 columns would cost more than the query does.
SIZE_COLUMNS = {
    "trial_rows": ["case_id", "trial_id", "actual_accrual", "target_accrual"],
    "pair_features": ["case_id", "therapeutic_area", "disease_type", "patient_count", "trial_count"],
}


def build_recipe_table(known: Tables, holdout: Tables, hindsight: pd.DataFrame) -> pd.DataFrame:
    """One row per usable trial of a training or holdout pair. `is_approved` is missing for the holdout.

    `known` and `holdout` are described pairs. Sizes are relative to all these rows, as the recipes allow.
    """
    training_ids = known["pair_features"].dropna(subset="is_approved").case_id
    first_holdout_id = len(known["pair_features"])
    tables = {
        name: pd.concat(
            [
                known[name][known[name].case_id.isin(training_ids)],
                holdout[name].assign(case_id=holdout[name].case_id + first_holdout_id),
            ],
            ignore_index=True,
        )
        for name in known
    }
    pairs = (
        with_hindsight(tables["pair_features"], hindsight)
        .merge(encode_mechanisms(tables["mechanism_counts"]), on="case_id", how="left", validate="one_to_one")
        .assign(year=lambda rows: rows.prediction_date.dt.year, is_holdout=lambda rows: rows.is_approved.isna())
    )
    sizes = run_sql("features/relative_sizes", tables={name: tables[name][read] for name, read in SIZE_COLUMNS.items()})
    trials = tables["trial_rows"].merge(sizes, on=["case_id", "trial_id"], validate="one_to_one")
    # Where both levels have a column, the trial's own value is the finer one.
    shared = trials.columns.intersection(pairs.columns).drop("case_id")
    return trials.merge(pairs.drop(columns=shared), on="case_id", validate="many_to_one").drop(columns="case_id")


def with_hindsight(pairs: pd.DataFrame, hindsight: pd.DataFrame) -> pd.DataFrame:
    """Adds what the drug's name, countries and media say as of the snapshot. Never for a forecast."""
    rows = pairs.merge(hindsight, on="drug_id", how="left", validate="many_to_one")
    is_antibody = rows.is_antibody | rows.is_named_antibody
    return rows.assign(
        is_antibody=is_antibody,
        is_unnamed_antibody=is_antibody & (rows.has_nonproprietary_name == 0),
        is_insulin=rows.is_insulin | rows.is_named_insulin,
        is_flu_vaccine=rows.is_named_flu_vaccine
        | (rows.disease_type.str.contains("influenza", case=False) & rows.is_vaccine),
    )
