"""Sets predictions beside what happened, in one long table: a row per task, model and pair."""

import pandas as pd

from p2app_orchestration.schema.cutoff import FORECAST_HORIZONS, Cutoff

COLUMNS = ["task", "model", "pair_id", "drug_id", "therapeutic_area", "row_count", "outcome", "probability"]


def label_predictions(task: str, predictions: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """`predictions` has pair_id and a column per model. A pair whose `is_approved` is missing is left out."""
    facts = pairs.dropna(subset="is_approved").rename(columns={"is_approved": "outcome", "trial_count": "row_count"})
    stacked = predictions.melt("pair_id", var_name="model", value_name="probability").astype({"model": "str"})
    return stacked.merge(facts[COLUMNS[2:-1]], on="pair_id", validate="many_to_one").assign(task=task)[COLUMNS]


def label_forecast(
    forecast: pd.DataFrame, base_rates: pd.DataFrame, later_outcomes: pd.DataFrame, cutoff: Cutoff
) -> list[pd.DataFrame]:
    """One table per horizon that the snapshot has seen to its end. By then a pair still open is a plain "no"."""
    later = forecast.merge(later_outcomes, on="pair_id", how="left", validate="one_to_one")
    tables = []
    for years in FORECAST_HORIZONS:
        end = pd.Timestamp(cutoff.date) + pd.DateOffset(years=years)
        if end <= pd.Timestamp(cutoff.snapshot):
            is_approved = (later.is_approved == 1) & (later.outcome_date <= end)
            models = later[["pair_id"]].assign(
                prob_approval=later[f"prob_approval_{years}y"], base_rate=base_rates.set_index("years").rate[years]
            )
            pairs = later.assign(is_approved=is_approved.astype(float), trial_count=1)
            tables.append(label_predictions(f"forecast_{years}y", models, pairs))
    return tables


def conformal_coverage(forecast: pd.DataFrame, later_outcomes: pd.DataFrame) -> pd.DataFrame:
    """Bounds on the share of sets that hold the eventual outcome: pairs still open count against, then for."""
    outcome = forecast.pair_id.map(later_outcomes.set_index("pair_id").is_approved)
    has_approved, has_failed = (
        forecast.conformal_set.astype("str").str.contains(word) for word in ("approved", "failed")
    )
    is_sure = (has_approved & has_failed) | (has_approved & (outcome == 1)) | (has_failed & (outcome == 0))
    is_possible = is_sure | (outcome.isna() & (has_approved | has_failed))
    bounds = {"lower": is_sure.mean(), "upper": is_possible.mean(), "single_share": (has_approved ^ has_failed).mean()}
    return pd.DataFrame([{"pair_count": len(forecast), "resolved_count": outcome.count(), **bounds}])
