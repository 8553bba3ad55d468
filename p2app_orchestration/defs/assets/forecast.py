"""The forecast of open pairs. Its numbers are downstream of `known_extract` alone.

A pre-split extract has no open pairs, so these assets are empty for it.
"""

from p2app_orchestration.defs import checks
from p2app_orchestration.defs.stages import stage
from p2app_orchestration.forecast import learning, states
from p2app_orchestration.forecast.open_pairs import expected_approvals, forecast_open_pairs
from p2app_orchestration.forecast.table import labelled, with_owners
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.storage.sql import Tables, run_sql
from p2app_orchestration.storage.store import Outputs
from p2app_orchestration.tables.spreadsheet_text import result_csv

# The stages whose tables are published with a result, for `score`, `explain`, `portfolio` and `diff`.
PUBLISHED_STAGES = ("forecast_model", "forecast", "known_extract", "group_records", "phase_spells", "drug_hindsight")


@stage("forecast", kind="duckdb", checks=(checks.probabilities_are_in_range,))
def success_rates(known_extract: Tables) -> Outputs:
    """The share approved among the pairs that were resolved after phase 2, over expanding windows."""
    return {"expanding": run_sql("history/expanding_rates", tables=known_extract)}


@stage("forecast", kind="duckdb")
def group_records(known_extract: Tables, cutoff: Cutoff) -> Outputs:
    """The running record of every drug, mechanism, disease and sponsor, on each anniversary of the cutoff."""
    return {} if cutoff.is_presplit else states.build_records(known_extract, cutoff)


@stage("forecast", kind="duckdb", checks=(checks.nothing_is_dated_after_the_cutoff,))
def pair_states(known_extract: Tables, group_records: Tables, cutoff: Cutoff) -> Outputs:
    """Every open pair as it stands on the cutoff date, and the pairs that were open on its past anniversaries."""
    if cutoff.is_presplit:
        return {}
    return {"states": states.describe(states.list_cases(known_extract, cutoff), known_extract, group_records)}


@stage("forecast", kind="duckdb", checks=(checks.nothing_is_dated_after_the_cutoff,))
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
    checks=(checks.keys_are_unique, checks.probabilities_are_in_range, checks.forecasts_are_ordered),
    figures=expected_approvals,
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
    tables = forecast_open_pairs(forecast_model, pair_states["states"])
    drugs = with_owners(drug_hindsight["drugs"], known_extract, cutoff)
    tables["forecast"] = labelled(tables["forecast"], drugs, known_extract["indications"])
    files = {"forecast.csv": tables["forecast"].drop(columns="pair_id"), "coefficients.csv": tables.pop("coefficients")}
    return tables | {name: result_csv(table, is_simulated=is_simulated) for name, table in files.items()}
