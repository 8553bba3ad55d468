"""Describes pairs on a day. Past anniversaries, the cutoff and users' own assets all come through here."""

import numpy as np
import pandas as pd

from p2app_orchestration.forecast.terms import TERMS
from p2app_orchestration.forecast.undated_failures import chance_still_open
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.errors import TooLittleDataError
from p2app_orchestration.storage.sql import Tables, run_sql, run_sql_steps

# The oldest anniversary of the cutoff from which the model learns.
MAX_YEARS_BACK = 20
# A group's recent events fade with this lifetime.
MEMORY_YEARS = 2.0
# Past cases that led to no approval add little each. So many are sampled and weighed up, or one for two that did.
SAMPLED_CASES = 14_000
# A company's phase 3 is this much likelier to be kept.
LATE_CASE_PREFERENCE = 5.0

CASE_KEYS = ["pair_id", "as_of_date", "years_back"]
RECORD_SQL = ("forecast/drug_companies", "forecast/pair_groups", "forecast/pair_events", "forecast/group_records")
STATE_SQL = ("forecast/case_trials", "forecast/programmes", "forecast/records", "forecast/states")


def build_records(known: Tables, cutoff: Cutoff) -> Tables:
    """What the states of all pairs draw on: each drug's companies, and each group's members and running record."""
    tables = run_sql_steps(
        RECORD_SQL,
        keep=[name for name in RECORD_SQL if name != "forecast/pair_events"],
        tables=known,
        cutoff_date=cutoff.date,
        max_years_back=MAX_YEARS_BACK,
        memory_years=MEMORY_YEARS,
    )
    # Twenty SQL windows would cost as much as all the rest.
    yearly = tables["group_records"].set_index(["group_id", "years_back"])
    return tables | {"group_records": yearly.groupby("group_id", sort=False).cumsum().reset_index()}


def list_cases(known: Tables, cutoff: Cutoff) -> pd.DataFrame:
    """Every pair on each anniversary of the cutoff on which it was open, or a weighted sample of the past ones."""
    cases = run_sql(
        "forecast/cases",
        tables=known,
        cutoff_date=cutoff.date,
        max_years_back=MAX_YEARS_BACK,
        quiet_years=cutoff.quiet_years,
    )
    cases = cases.assign(weight=chance_still_open(cases)).query("weight > 0")
    if not (cases.years_back == 0).any():
        raise TooLittleDataError(
            f"Cutoff {cutoff.year} cannot be run: no pair was in phase 1, 2 or 3 on {cutoff.date}."
        )
    # In whole thousands, since each limit has its own draw.
    limit = max(SAMPLED_CASES, round(int(cases.approval_date.count()) // 2, -3))
    return thinned(cases, limit, preference_of(cases, cases.approval_date.notna()))[
        ["pair_id", "years_back", "as_of_date", "approval_date", "is_late", "weight"]
    ]


def preference_of(cases: pd.DataFrame, is_event: pd.Series | np.ndarray) -> np.ndarray:
    return np.select([is_event, cases.is_late], [np.inf, LATE_CASE_PREFERENCE], 1)


def thinned(cases: pd.DataFrame, limit: int, preference: np.ndarray | float = 1.0) -> pd.DataFrame:
    """Today's cases, and about `limit` of the past ones, weighed up. Those of infinite preference all stay besides.

    A case's draw comes from its pair and year, so that a small change to the extract changes the sample little.
    """
    wanted = np.where(cases.years_back > 0, preference * cases.weight, np.inf)
    is_optional = np.isfinite(wanted)
    if is_optional.sum() <= limit:
        return cases.reset_index(drop=True)
    chance = np.minimum(wanted * limit / wanted[is_optional].sum(), 1)
    # Steps of the golden ratio spread a pair's years evenly between kept and left. Each limit has its own draw.
    draw = (cases.pair_id % (limit + 1) / (limit + 1) + cases.as_of_date.dt.year * (5**0.5 - 1) / 2) % 1
    return cases.assign(weight=cases.weight / chance)[draw < chance].reset_index(drop=True)


def phase_spells_at(known: Tables, cutoff: Cutoff) -> pd.DataFrame:
    return run_sql("forecast/spells", tables=known, cutoff_date=cutoff.date, quiet_years=cutoff.quiet_years)


def facts_of(states: pd.DataFrame) -> pd.DataFrame:
    """Per state and reason: the facts behind it, in words."""
    return run_sql("forecast/facts", tables={"states": states.assign(case_id=range(len(states)))})


def describe(cases: pd.DataFrame, own: Tables, records: Tables, groups: pd.DataFrame | None = None) -> pd.DataFrame:
    """The state of each of `cases` (pair_id, as_of_date, years_back and any columns to carry along), in their order.

    A pair's own trials are read from `own` up to its as-of date. Other pairs are read from `records`, as they stood
    `years_back` years before the cutoff. `groups` replaces the records' `pair_groups`, for pairs that differ from
    the extract's.
    """
    # The SQL sees only the keys: a column that was carried along would take the place of one of its own names.
    cases = cases.reset_index(drop=True)
    tables = own | records | {"cases": cases[CASE_KEYS].reset_index(names="case_id")}
    tables["case_groups"] = records["pair_groups"] if groups is None else groups
    states = run_sql(*STATE_SQL, tables=tables, memory_years=MEMORY_YEARS)
    # Single precision halves the cost of storing them, and hides the order in which the sums were taken.
    carried = cases.drop(columns=CASE_KEYS).iloc[states.case_id].reset_index(drop=True)
    return pd.concat([states.drop(columns=TERMS), carried, states[TERMS].astype(np.float32)], axis=1)
