"""An extract in memory."""

from dataclasses import dataclass
from datetime import date

import pandas as pd


@dataclass(frozen=True)
class Extract:
    """The five tables, each with every declared column in its declared type, and sorted by its key."""

    snapshot: date
    source: str
    drugs: pd.DataFrame
    indications: pd.DataFrame
    pairs: pd.DataFrame
    trials: pd.DataFrame
    trial_pairs: pd.DataFrame
    # The only cutoff of a pre-split extract, whose pairs come divided into training and test.
    presplit_cutoff: int | None = None
    # If failures are inferred from silence: after how many years without a trial under way.
    quiet_years: float | None = None
    # The last day that the lists of approvals cover, if the importer could tell.
    approvals_until: date | None = None
    # What its maker or its reader saw that may bias a forecast, in plain sentences without paths.
    doubts: tuple[str, ...] = ()
    # What is odd but usable, such as an unknown trial outcome: to be shown to the user.
    warnings: tuple[str, ...] = ()

    @property
    def is_simulated(self) -> bool:
        return self.source.casefold().startswith("simulated")
