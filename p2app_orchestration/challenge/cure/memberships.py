"""The groups over which pairs are partially pooled."""

import pandas as pd

from p2app_orchestration.features.indicators import members_of

SINGLE_KINDS = {
    "disease_group": "disease_group",
    "disease": "disease_type",
    "indication": "indication_id",
    "drug": "drug_id",
}
LIST_KINDS = {"mechanism": "mechanisms", "sponsor": "sponsors"}


def memberships_of(pairs: pd.DataFrame) -> pd.DataFrame:
    """One row per pair and group. Several mechanisms or sponsors share a weight of one."""
    pairs = pairs.reset_index(drop=True)
    levels = {kind: pairs[column] for kind, column in SINGLE_KINDS.items()} | {
        kind: members_of(pairs[column]).str.lower() for kind, column in LIST_KINDS.items()
    }
    members = pd.concat(levels, names=["kind", "row"]).astype("str").rename("level").reset_index().drop_duplicates()
    return members.assign(
        key=pairs.pair_id.to_numpy()[members.row],
        weight=1 / members.groupby(["kind", "row"])["level"].transform("size"),
    )
