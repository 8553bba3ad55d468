"""The forecast table: the landmark model's numbers with their sets, calls, reasons and labels."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from p2app_orchestration.schema.results import COMMON_REASON
from p2app_orchestration.stats.conformal.label_sets import label_scores, prediction_sets

CONFORMAL_LEVEL = 0.9
# Pairs that were open this recently resemble those that are open now.
CALIBRATION_YEARS = 6
REASON_COUNT = 3
LABEL_COLUMNS = ["therapeutic_area", "disease_group", "sponsors", "mechanisms", "prediction_date"]


def calibrate(landmarks: pd.DataFrame) -> pd.DataFrame:
    """One row: the conformal threshold and the go/no-go point, from pairs that were open at recent landmarks.

    All of them count, not only those resolved since, which would be mostly failures. One still open enters once
    per label, weighted by that label's probability. Each pair weighs about one in all.
    """
    # These load scikit-learn, which `score` must not wait for.
    from p2app_orchestration.stats.conformal.split import conformal_threshold
    from p2app_orchestration.stats.ensemble.operating_point import balanced_operating_point

    recent = landmarks[landmarks.years_back <= CALIBRATION_YEARS]
    scale = recent.pair_id.nunique() / max(len(recent), 1)
    probabilities, labels = np.tile(recent.probability, 2), np.repeat([1, 0], len(recent))
    weights = scale * np.concatenate([recent.label, 1 - recent.label]) * np.tile(recent.weight, 2)
    point = {"threshold": 0.5, "sensitivity": np.nan, "specificity": np.nan}
    threshold = np.inf
    if 0 < recent.label.sum() < len(recent):
        point = asdict(balanced_operating_point(labels, probabilities, weights))
        threshold = conformal_threshold(label_scores(probabilities, labels), CONFORMAL_LEVEL, weights)
    return pd.DataFrame([point | {"conformal_threshold": min(threshold, 1.0), "pair_count": recent.pair_id.nunique()}])


def forecast_table(
    open_pairs: pd.DataFrame, numbers: pd.DataFrame, contributions: pd.DataFrame, calibration: pd.DataFrame
) -> pd.DataFrame:
    """One row per open pair, likeliest first. The first three inputs have the same rows in the same order."""
    probabilities = numbers.prob_approval.to_numpy()
    may_fail, may_pass = prediction_sets(probabilities, calibration.conformal_threshold.item()).T
    table = pd.concat([open_pairs[["pair_id", "drug_id", "indication_id"]], numbers], axis=1).assign(
        conformal_set=np.select(
            [may_pass & may_fail, may_pass, may_fail], ["approved|failed", "approved", "failed"], ""
        ),
        decision=np.where(probabilities >= calibration.threshold.item(), "go", "no-go"),
        **top_reasons(contributions),
        **open_pairs[LABEL_COLUMNS],
    )
    table = table.rename(columns={"prediction_date": "phase2_end_date"})
    return table.sort_values(["prob_approval", "drug_id", "indication_id"], ascending=[False, True, True])


def with_names(table: pd.DataFrame, drugs: pd.DataFrame, indications: pd.DataFrame) -> pd.DataFrame:
    """Adds `drug` and `indication` after the ids. A drug's name is hindsight, so it is joined last, as a label."""
    named = table.reset_index(drop=True)
    for label, names in (("indication", indications), ("drug", drugs)):
        ids = named[f"{label}_id"]
        lookup = names.set_index(f"{label}_id")["name"]
        named.insert(list(named).index("indication_id") + 1, label, ids.map(lookup).astype("str").fillna(ids))
    return named


def top_reasons(contributions: pd.DataFrame) -> dict[str, list[str]]:
    """The largest steps, apart from the one that all pairs take."""
    contributions = contributions.drop(columns=COMMON_REASON, errors="ignore")
    values = contributions.to_numpy()
    order = np.argsort(-np.abs(values.round(9)), axis=1, kind="stable")
    names = contributions.columns.to_numpy()
    return {
        f"reason_{rank + 1}": [
            f"{names[column]} ({'raises' if row[column] > 0 else 'lowers'})"
            for row, column in zip(values, order[:, rank], strict=True)
        ]
        for rank in range(REASON_COUNT)
    }
