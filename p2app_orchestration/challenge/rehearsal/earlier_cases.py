"""Describes cases at an earlier cutoff, from what the true cutoff has described.

A case dated by the earlier cutoff has the same features at both, unless a result of its own came out between them.
Only the others need the SQL.
"""

import pandas as pd

from p2app_orchestration.features.cases import describe_cases, holdout_cases, known_cases
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.storage.sql import Tables

CASE = ["pair_id", "as_of_date"]
KEYS = [*CASE, "awaits_result"]


def describe_earlier(
    known_then: Tables, holdout_rows: pd.DataFrame, described: Tables, known: Tables, histories: Tables, earlier: Cutoff
) -> list[Tables]:
    """The earlier cutoff's known and holdout pairs. `described`, `known` and `histories` are the true cutoff's."""
    day, pairs = pd.Timestamp(earlier.date), described["pair_features"]
    late = known["trial_results"].loc[lambda rows: (rows.end_date <= day) & (rows.results_date > day), ["trial_id"]]
    waiting = known["trial_pairs"].merge(late).pair_id
    groups = [
        known_cases(known_then).assign(awaits_result=lambda cases: cases.pair_id.isin(waiting)),
        # The task gives a holdout pair's own results, whenever they came out.
        holdout_cases(holdout_rows).assign(awaits_result=False),
    ]
    usable = pairs.loc[pairs.as_of_date <= day, [*CASE, "case_id"]].assign(awaits_result=False)
    sources = pd.concat(groups)[KEYS].drop_duplicates().merge(usable, how="left", validate="one_to_one")
    batches = [(sources.case_id.isna() & ~sources.awaits_result, known)]
    if sources.awaits_result.any():
        batches.append((sources.awaits_result, known | {"trial_results": known_then["trial_results"]}))
    parts, first = [], len(pairs)
    for is_new, own in batches:
        new = describe_cases(sources.loc[is_new, CASE], own, histories, earlier, with_trials=True)
        parts.append({name: table.assign(case_id=table.case_id + first) for name, table in new.items()})
        sources.loc[is_new, "case_id"] = range(first, first + is_new.sum())
        first += is_new.sum()
    # Only the new tables' columns are kept: the others are the later course of a pair.
    pool = {
        name: pd.concat([described[name][table.columns], *(part[name] for part in parts)])
        for name, table in parts[0].items()
    }
    return [_select(pool, cases.reset_index(drop=True), sources) for cases in groups]


def _select(pool: Tables, cases: pd.DataFrame, sources: pd.DataFrame) -> Tables:
    wanted = pd.Index(cases[KEYS].merge(sources, how="left").case_id.astype(int))
    tables = {}
    for name, table in pool.items():
        rows = table.assign(case_id=wanted.get_indexer(table.case_id))
        tables[name] = rows[rows.case_id >= 0].sort_values("case_id", kind="stable", ignore_index=True)
    return tables | {"pair_features": tables["pair_features"].join(cases.drop(columns=KEYS))}
