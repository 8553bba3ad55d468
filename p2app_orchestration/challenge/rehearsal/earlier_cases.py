"""Describes cases at an earlier cutoff, from what the true cutoff has described.

A case dated by the earlier cutoff has the same features at both, so only the others need the SQL.
"""

from collections.abc import Sequence

import pandas as pd

from p2app_orchestration.features.cases import describe_cases
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.storage.sql import Tables

KEYS = ["pair_id", "as_of_date"]


def describe_earlier(
    groups: Sequence[pd.DataFrame], described: Tables, known: Tables, histories: Tables, earlier: Cutoff
) -> list[Tables]:
    """Each table of cases, described. `described`, `known` and `histories` are those of the true cutoff."""
    pairs = described["pair_features"]
    usable = pairs.loc[pairs.as_of_date <= pd.Timestamp(earlier.date), [*KEYS, "case_id"]]
    sources = pd.concat(groups)[KEYS].drop_duplicates().merge(usable, how="left", validate="one_to_one")
    is_new = sources.case_id.isna()
    new = describe_cases(sources.loc[is_new, KEYS], known, histories, earlier, with_trials=True)
    sources.loc[is_new, "case_id"] = range(len(pairs), len(pairs) + is_new.sum())
    # Only the columns of `new` are kept: the others are the later course of a pair.
    pool = {
        name: pd.concat([described[name][table.columns], table.assign(case_id=table.case_id + len(pairs))])
        for name, table in new.items()
    }
    return [_select(pool, cases.reset_index(drop=True), sources) for cases in groups]


def _select(pool: Tables, cases: pd.DataFrame, sources: pd.DataFrame) -> Tables:
    wanted = pd.Index(cases[KEYS].merge(sources, how="left").case_id.astype(int))
    tables = {}
    for name, table in pool.items():
        rows = table.assign(case_id=wanted.get_indexer(table.case_id))
        tables[name] = rows[rows.case_id >= 0].sort_values("case_id", kind="stable", ignore_index=True)
    return tables | {"pair_features": tables["pair_features"].join(cases.drop(columns=KEYS))}
