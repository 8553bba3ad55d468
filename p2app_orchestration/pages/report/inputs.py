"""What a cutoff's report is drawn from."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.storage.sql import Tables


@dataclass(frozen=True)
class ReportInputs:
    """The stages' tables, under their stages' names. A pre-split extract has only the challenge's sections."""

    cutoff: Cutoff
    provenance: dict[str, Any]
    forecast: Tables
    known_extract: Tables
    drug_hindsight: Tables
    phase_spells: Tables
    later_approvals: Tables
    # By cutoff year.
    forecast_backtest: dict[int, Tables]
    backtests: Tables
    expert_review: Tables
    doubts: list[str] = field(default_factory=list)
    # Whether a doubt would have refused this cutoff, but for --allow-incomplete.
    is_insisted: bool = False
    # As HTML. A run of only the forecast has none.
    challenge_sections: list[str] = field(default_factory=list)

    @property
    def pairs(self) -> pd.DataFrame:
        """The open pairs, likeliest first."""
        return self.forecast["forecast"]

    @property
    def spells(self) -> pd.DataFrame:
        return self.phase_spells["spells"]

    @cached_property
    def failures(self) -> pd.Series:
        """For each pair that had failed by the cutoff, whether that is only inferred from silence."""
        failed_ids = self.spells.pair_id[self.spells.ending == "failed"].unique()
        stated = self.known_extract["pipeline_pairs"].set_index("pair_id").is_approved
        return stated.reindex(failed_ids).isna()

    def drug_names(self, ids: pd.Series) -> pd.Series:
        return ids.map(self.drug_hindsight["drugs"].set_index("drug_id").name).fillna(ids)

    def indication_names(self, ids: pd.Series) -> pd.Series:
        return ids.map(self.known_extract["indications"].set_index("indication_id").name).fillna(ids)

    def of_each_pair(self, name: str) -> pd.DataFrame:
        """One of the forecast's tables, in the order of `pairs`."""
        return self.forecast[name].set_index("pair_id").reindex(self.pairs.pair_id).reset_index(drop=True)
