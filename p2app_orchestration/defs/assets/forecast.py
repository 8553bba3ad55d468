"""The forecast of open pairs. Its numbers are downstream of `known_extract` alone.

A pre-split extract has no open pairs, so these assets are empty for it.
"""

from p2app_orchestration.defs.checks import (
    forecasts_are_ordered,
    keys_are_unique,
    nothing_is_dated_after_the_cutoff,
    probabilities_are_in_range,
)
from p2app_orchestration.defs.result_files import csv_bytes
from p2app_orchestration.defs.stages import stage
from p2app_orchestration.forecast import learning, states
from p2app_orchestration.forecast.model import ForecastModel
from p2app_orchestration.forecast.table import forecast_table, labelled, with_owners
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.storage.sql import Tables, run_sql
from p2app_orchestration.storage.store import Outputs

# The stages whose tables are published with a result, for `score`, `explain`, `portfolio` and `diff`.
PUBLISHED_STAGES = ("forecast_model", "forecast", "known_extract", "group_records", "phase_spells", "drug_hindsight")


@stage("forecast", checks=(probabilities_are_in_range,))
def success_rates(known_extract: Tables) -> Outputs:
    """The share approved among the pairs that were resolved after phase 2, over expanding windows."""
    return {"expanding": run_sql("history/expanding_rates", tables=known_extract)}


@stage("forecast")
def group_records(known_extract: Tables, cutoff: Cutoff) -> Outputs:
    """The running record of every drug, mechanism, disease and sponsor, on each anniversary of the cutoff."""
    return {} if cutoff.is_presplit else states.build_records(known_extract, cutoff)


@stage("forecast", checks=(nothing_is_dated_after_the_cutoff,))
def pair_states(known_extract: Tables, group_records: Tables, cutoff: Cutoff) -> Outputs:
    """Every open pair as it stands on the cutoff date, and the pairs that were open on its past anniversaries."""
    if cutoff.is_presplit:
        return {}
    return {"states": states.describe(states.list_cases(known_extract, cutoff), known_extract, group_records)}


@stage("forecast", checks=(nothing_is_dated_after_the_cutoff,))
def phase_spells(known_extract: Tables, cutoff: Cutoff) -> Outputs:
    """Each pair's time in each phase, and how it ended."""
    return {} if cutoff.is_presplit else {"spells": states.phase_spells_at(known_extract, cutoff)}


@stage("forecast", figures=lambda output: {"has converged": bool(output["fits"].has_converged.all())})
def forecast_model(pair_states: Tables, phase_spells: Tables, cutoff: Cutoff) -> Outputs:
    """The odds of approval and of a later phase by each year ahead, with benchmarks, calibration and baselines."""
    if cutoff.is_presplit:
        return {}
    model, fits = learning.learn_forecast(pair_states["states"], phase_spells["spells"])
    return model.to_tables() | {"fits": fits, "baselines": learning.baselines(pair_states["states"])}


@stage(
    "forecast",
    checks=(keys_are_unique, probabilities_are_in_range, forecasts_are_ordered),
    figures=lambda output: {
        "open pairs": len(output["forecast"]),
        "approvals expected within 3 years": round(float(output["forecast"].prob_approval_3y.sum()), 1),
        "approvals expected in all": round(float(output["forecast"].prob_approval.sum()), 1),
    },
)
def forecast(
    forecast_model: Tables,
    pair_states: Tables,
    known_extract: Tables,
    drug_hindsight: Tables,
    is_simulated: bool,
    cutoff: Cutoff,
) -> Outputs:
    """forecast.csv: each open pair's chance of approval, its path, and why. Drugs' names and owners are labels only."""
    if cutoff.is_presplit:
        return {}
    model, today = ForecastModel.from_tables(forecast_model), pair_states["states"].query("years_back == 0")
    today = today.drop(columns=["case_id", "approval_date", "is_late", "weight"]).reset_index(drop=True)
    made = model.forecast(today)
    plain = forecast_model["baselines"][["pair_id", "plain_3y"]].round(6)
    table = forecast_table(today, made).merge(plain, on="pair_id", validate="one_to_one")
    table = labelled(table, with_owners(drug_hindsight["drugs"], known_extract, cutoff), known_extract["indications"])
    parts = {"contributions": made.contributions, "facts": states.facts_of(today), "by_year": made.by_year}
    return {
        "forecast": table,
        "open_pairs": today,
        **{name: part.assign(pair_id=today.pair_id) for name, part in parts.items()},
        "forecast.csv": csv_bytes(table.drop(columns="pair_id"), is_simulated=is_simulated),
        "coefficients.csv": csv_bytes(learning.coefficient_table(model), is_simulated=is_simulated),
    }
