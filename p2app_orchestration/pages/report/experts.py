"""The experts' numbers beside the model's, for the report and the workbook."""

import pandas as pd

PAIR = ["drug_id", "indication_id"]


def with_experts(forecast: pd.DataFrame, overrides: pd.DataFrame) -> pd.DataFrame:
    """The forecast, with the experts' columns after prob_approval if any of its pairs has an override."""
    if overrides.empty:
        return forecast
    given = forecast[PAIR].merge(overrides, how="left", on=PAIR, validate="one_to_one").set_axis(forecast.index)
    if given.probability.isna().all():
        return forecast
    experts = {
        "expert_probability": given.probability,
        "expert_note": given.note.astype("str"),
        "expert_status": given.is_stale.map({True: "stale"}).astype("str"),
    }
    place = forecast.columns.get_loc("prob_approval") + 1
    return pd.concat([forecast.iloc[:, :place], pd.DataFrame(experts), forecast.iloc[:, place:]], axis=1)
