"""Pairs as the cure model reads them: their terms, and the groups over which they are partially pooled."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from p2app_orchestration.challenge.cure.terms import terms_of
from p2app_orchestration.features.indicators import members_of
from p2app_orchestration.schema.cutoff import Cutoff

SINGLE_KINDS = {
    "disease_group": "disease_group",
    "disease": "disease_type",
    "indication": "indication_id",
    "drug": "drug_id",
}
LIST_KINDS = {"mechanism": "mechanisms", "sponsor": "sponsors"}


@dataclass(frozen=True)
class Cases:
    """A pair's terms and groups owe nothing to other pairs, so all folds can share them."""

    pairs: pd.DataFrame
    terms: pd.DataFrame
    memberships: pd.DataFrame

    @classmethod
    def of(cls, pairs: pd.DataFrame, cutoff: Cutoff, *, uses_hindsight: bool = True) -> "Cases":
        pairs = pairs.reset_index(drop=True)
        course = ["pair_id", "is_approved", "has_ongoing_phase2", "phase3_count", *pairs.filter(regex="_date$")]
        return cls(pairs.filter(course), terms_of(pairs, cutoff, uses_hindsight=uses_hindsight), _memberships(pairs))

    def where(self, is_kept: pd.Series) -> "Cases":
        kept = is_kept.to_numpy()
        members = self.memberships[kept[self.memberships.row]]
        return Cases(self.pairs[kept], self.terms[kept], members.assign(row=np.cumsum(kept)[members.row] - 1))


def _memberships(pairs: pd.DataFrame) -> pd.DataFrame:
    """One row per pair and group. Several mechanisms or sponsors share a weight of one."""
    levels = {kind: pairs[column] for kind, column in SINGLE_KINDS.items()} | {
        kind: members_of(pairs[column]).str.lower() for kind, column in LIST_KINDS.items()
    }
    members = pd.concat(levels, names=["kind", "row"]).astype("str").rename("level").reset_index().drop_duplicates()
    return members.assign(
        key=pairs.pair_id.to_numpy()[members.row],
        weight=1 / members.groupby(["kind", "row"])["level"].transform("size"),
    )
