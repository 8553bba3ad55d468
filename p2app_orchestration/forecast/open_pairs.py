"""The fitted model, applied to the pairs that are open on the cutoff date."""

import pandas as pd

from p2app_orchestration.forecast.learning import coefficient_table
from p2app_orchestration.forecast.model import ForecastModel
from p2app_orchestration.forecast.states import facts_of
from p2app_orchestration.forecast.table import forecast_table
from p2app_orchestration.storage.sql import Tables


def forecast_open_pairs(fitted: Tables, states: pd.DataFrame) -> Tables:
    """Each pair's numbers, with its state, the facts and steps behind its chance, and its path by year."""
    model, today = ForecastModel.from_tables(fitted), states.query("years_back == 0")
    today = today.drop(columns=["case_id", "approval_date", "is_late", "weight"]).reset_index(drop=True)
    made, plain = model.forecast(today), fitted["baselines"][["pair_id", "plain_3y"]].round(6)
    parts = {"contributions": made.contributions, "facts": facts_of(today), "by_year": made.by_year}
    return {
        "forecast": forecast_table(today, made).merge(plain, on="pair_id", validate="one_to_one"),
        "open_pairs": today,
        "coefficients": coefficient_table(model),
        **{name: part.assign(pair_id=today.pair_id) for name, part in parts.items()},
    }


def expected_approvals(made: Tables) -> dict[str, float]:
    return {
        "open pairs": len(made["forecast"]),
        "approvals expected within 3 years": round(float(made["forecast"].prob_approval_3y.sum()), 1),
        "approvals expected in all": round(float(made["forecast"].prob_approval.sum()), 1),
    }
