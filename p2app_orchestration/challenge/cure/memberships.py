"""The groups over which pairs are partially pooled."""

import pandas as pd
import pyarrow as pa

from p2app_orchestration.schema.columns import LIST_SEPARATOR

SINGLE_KINDS = {
    "disease_group": "disease_group",
    "disease": "disease_type",
    "indication": "indication_id",
    "drug": "drug_id",
}
LIST_KINDS = {"mechanism": "mechanisms", "sponsor": "sponsors"}
# Arrow splits this type itself; plain text is split cell by cell in Python.
_ARROW_TEXT = pd.ArrowDtype(pa.large_string())


def memberships_of(pairs: pd.DataFrame) -> pd.DataFrame:
    """One row per pair and group. Several mechanisms or sponsors share a weight of one."""
    pairs = pairs.reset_index(drop=True)
    levels = {kind: pairs[column] for kind, column in SINGLE_KINDS.items()} | {
        kind: pairs[column].astype(_ARROW_TEXT).str.lower().str.split(LIST_SEPARATOR).explode().dropna().astype("str")
        for kind, column in LIST_KINDS.items()
    }
    members = pd.concat(levels, names=["kind", "row"]).astype("str").rename("level").reset_index().drop_duplicates()
    return members.assign(
        key=pairs.pair_id.to_numpy()[members.row],
        weight=1 / members.groupby(["kind", "row"])["level"].transform("size"),
    )
