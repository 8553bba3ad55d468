"""The submission and holdout tables, one row per usable trial of a holdout pair.

`predictions` has a row per pair and a column per model.
"""

import pandas as pd

ROW_COLUMNS = ["row_id", "trial_id", "drug_id", "indication_id"]


def submission_table(rows: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    return rows.merge(predictions, on="pair_id", how="left", validate="many_to_one")[["row_id", "prob_approval"]]


def holdout_table(rows: pd.DataFrame, predictions: pd.DataFrame, outcomes: pd.DataFrame) -> pd.DataFrame:
    labels = rows.pair_id.map(outcomes.set_index("pair_id").is_approved).astype("Int8")
    table = rows[[*ROW_COLUMNS, "pair_id"]].assign(outcome=labels)
    return table.merge(predictions, on="pair_id", how="left", validate="many_to_one").drop(columns="pair_id")
