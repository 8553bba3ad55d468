"""The rows of forecast.csv: the model's numbers, with each pair's reasons, its place among its peers and its labels."""

import numpy as np
import pandas as pd

from p2app_orchestration.forecast.model import Forecast
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.results import COMBINED_REASON, COMMON_REASON, FORECAST_COLUMNS
from p2app_orchestration.storage.sql import Tables, run_sql
from p2app_orchestration.tables.company_names import Companies

REASON_COUNT = 3
# A smaller step, in log odds, is not worth naming.
LEAST_REASON = 0.005
# Every company tests a generic, and none has this share of its trials.
LEAST_OWNER_SHARE = 0.2
KEYS = ["pair_id", "drug_id", "indication_id"]
LABELS = ["therapeutic_area", "disease_group", "modality", "sponsors", "mechanisms", "phase2_end_date"]
PEERS = ["phase", "disease_group"]


def forecast_table(states: pd.DataFrame, forecast: Forecast, peers: pd.DataFrame | None = None) -> pd.DataFrame:
    """A row per state, in their order. `peers` is a published forecast to rank them in; else they are their own."""
    table = pd.concat([states[KEYS + LABELS].reset_index(drop=True), forecast.numbers], axis=1)
    return table.assign(**_ranks(table, table if peers is None else peers), **_top_reasons(forecast.contributions))


def with_owners(drugs: pd.DataFrame, known: Tables, cutoff: Cutoff) -> pd.DataFrame:
    """If the extract names no owner at all, it is the company that is most behind the drug's trials."""
    if drugs.owner.notna().any():
        return drugs
    backers = run_sql("forecast/owners", tables=known, cutoff_date=cutoff.date)
    companies = Companies(backers.sponsor)
    backers["owner"] = backers.sponsor.map({name: companies.parent(name, cutoff.date) for name in set(backers.sponsor)})
    shares = backers.groupby(["drug_id", "owner", "trial_id"]).share.max().groupby(["drug_id", "owner"]).sum().round(6)
    leaders = shares[shares >= LEAST_OWNER_SHARE].sort_values(ascending=False, kind="stable").reset_index()
    return drugs.assign(owner=drugs.drug_id.map(leaders.drop_duplicates("drug_id").set_index("drug_id").owner))


def labelled(table: pd.DataFrame, drugs: pd.DataFrame, indications: pd.DataFrame) -> pd.DataFrame:
    """The table as it is published, likeliest first. Names and owners are hindsight, so they are joined last."""
    drugs, indications = drugs.set_index("drug_id"), indications.set_index("indication_id")
    table = table.assign(
        drug=table.drug_id.map(drugs["name"]).astype("str").fillna(table.drug_id),
        indication=table.indication_id.map(indications["name"]).astype("str").fillna(table.indication_id),
        owner=table.drug_id.map(drugs.owner).astype("str"),
    )
    table = table.sort_values(["prob_approval", "drug_id", "indication_id"], ascending=[False, True, True])
    return table[["pair_id", *(name for name in FORECAST_COLUMNS if name in table)]].reset_index(drop=True)


def _ranks(table: pd.DataFrame, peers: pd.DataFrame) -> dict[str, np.ndarray]:
    """A pair is among its own peers once, whether or not the published forecast has it."""
    ranks, counts = np.ones(len(table), dtype=int), np.ones(len(table), dtype=int)
    peers_of, chances, theirs = (
        peers.groupby(PEERS).indices,
        table.prob_approval.to_numpy(),
        peers.prob_approval.to_numpy(),
    )
    own = (
        table[["pair_id", *PEERS]]
        .merge(peers[["pair_id", *PEERS, "prob_approval"]], how="left")
        .prob_approval.to_numpy()
    )
    for key, rows in table.groupby(PEERS).indices.items():
        others = np.sort(theirs[peers_of.get(key, [])])
        better = len(others) - np.searchsorted(others, chances[rows], side="right")
        ranks[rows], counts[rows] = 1 + better - (own[rows] > chances[rows]), len(others) + np.isnan(own[rows])
    return {"peer_rank": ranks, "peer_count": counts}


def _top_reasons(contributions: pd.DataFrame) -> dict[str, pd.Series]:
    """The largest steps that have facts of their own."""
    own = contributions.drop(columns=[COMMON_REASON, COMBINED_REASON])
    values = own.to_numpy()
    order = np.argsort(-np.abs(values.round(9)), axis=1, kind="stable")[:, :REASON_COUNT]
    words = np.array([[f"{name} (lowers)", f"{name} (raises)"] for name in own], dtype=object)
    steps = np.take_along_axis(values, order, axis=1)
    named = words[order, (steps > 0).astype(int)]
    named[np.abs(steps) < LEAST_REASON] = None
    return {f"reason_{rank + 1}": pd.Series(named[:, rank], dtype="str") for rank in range(REASON_COUNT)}
