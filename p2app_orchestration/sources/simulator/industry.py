"""Simulates an industry, and takes an extract of it on a snapshot date."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.extract import Extract
from p2app_orchestration.sources.simulator.cells import dates, words
from p2app_orchestration.sources.simulator.draws import Draws
from p2app_orchestration.sources.simulator.drug_records import drug_table, indication_table, pair_ids, pair_table
from p2app_orchestration.sources.simulator.history import make_history
from p2app_orchestration.sources.simulator.regimes import REGIMES, Regime
from p2app_orchestration.sources.simulator.registry_view import QUIET_YEARS, registry_view
from p2app_orchestration.sources.simulator.trial_records import trial_tables
from p2app_orchestration.tables.extract import make_extract, write_extract

SMALLEST_SCALE, LARGEST_SCALE = 0.01, 20.0
FIRST_SNAPSHOT, LAST_SNAPSHOT = date(2000, 1, 1), date(2040, 12, 31)
PHASE_NAMES = ("Phase 1", "Phase 2", "Phase 3", "Review")


@dataclass(frozen=True)
class Simulation:
    extract: Extract
    # For scoring alone. One row per pair of the extract; docs/simulator.md gives the columns.
    truth: pd.DataFrame


def simulate(
    seed: int = 0, scale: float = 1.0, snapshot: date = date(2019, 7, 1), regime: Regime = REGIMES["usual"]
) -> Simulation:
    """At scale 1 and the default snapshot, an industry of the 2019 challenge's size.

    The snapshot only decides how much is seen: a later one shows more of the same history.
    """
    _check_arguments(seed, scale, snapshot)
    draws, day = Draws(seed), pd.Timestamp(snapshot)
    history = make_history(draws, scale, regime)
    trials, trial_pairs = trial_tables(draws, history, regime, day)
    tables = {
        "drugs": drug_table(draws, history, day),
        "indications": indication_table(history),
        "pairs": pair_table(draws, history, regime, day),
        "trials": trials,
        "trial_pairs": trial_pairs,
    }
    if regime.is_registry:
        tables = registry_view(tables, history, day)
    pairs = history.pairs.loc[tables["pairs"].index].sort_values(["drug", "disease"], ignore_index=True)
    truth = pair_ids(pairs).assign(
        approved=pairs.approved.astype(int),
        outcome_date=dates(pairs.outcome),
        phase2_end=dates(pairs.phase2_end),
        oracle=pairs.oracle,
        last_phase=words(PHASE_NAMES, pairs.last_phase),
        filing_date=dates(pairs.filing),
        is_academic=pairs.is_academic.astype(int),
    )
    regime_name = next((name for name, known in REGIMES.items() if known == regime), "custom")
    source = f"simulated (seed {seed}, scale {scale:g}, {regime_name} regime)"
    quiet_years = QUIET_YEARS if regime.is_registry else None
    return Simulation(make_extract(snapshot, source, tables, quiet_years=quiet_years), truth)


def write_simulation(simulation: Simulation, folder: Path) -> Path | None:
    """Write the extract with `truth.csv` beside its tables. Returns where a user's replaced files went, if any."""
    return write_extract(simulation.extract, folder, {"truth.csv": simulation.truth})


def _check_arguments(seed: int, scale: float, snapshot: date) -> None:
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
    if not SMALLEST_SCALE <= scale <= LARGEST_SCALE:
        raise InputError(f"The scale must be from {SMALLEST_SCALE:g} to {LARGEST_SCALE:g}, not {scale:g}.")
    if not FIRST_SNAPSHOT <= snapshot <= LAST_SNAPSHOT:
        raise InputError(f"The snapshot must be from {FIRST_SNAPSHOT} to {LAST_SNAPSHOT}, not {snapshot}.")
