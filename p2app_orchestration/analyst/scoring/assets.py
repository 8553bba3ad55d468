"""Pairs to score, with their trials in the form of an extract's."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

ENDED = ("completed", "terminated")


class Notes:
    """What to tell the user about each asset."""

    def __init__(self) -> None:
        self._texts: dict[int, dict[str, None]] = defaultdict(dict)

    def add(self, assets: Iterable[int], text: str) -> None:
        for asset in assets:
            self._texts[asset][text] = None

    def add_each(self, texts: pd.Series) -> None:
        """`texts` is indexed by asset."""
        for asset, text in texts.items():
            self._texts[asset][text] = None

    def of(self, assets: Iterable[int]) -> list[str]:
        return [" ".join(self._texts.get(asset, ())) for asset in assets]


@dataclass(frozen=True)
class Assets:
    # Indexed by asset, from 0 in the sheet's order: ids and labels, the sheet's columns of drug, indication and pair,
    # `as_of_date`, and the flags `is_new`, `is_new_drug`, `is_resolved` and `is_phase1_unstated`.
    pairs: pd.DataFrame
    # `asset`, the sheet's trial columns, and an `unstated_` flag for each of those that `blanks` looks after.
    # Nothing is dated after the asset's as-of date.
    trials: pd.DataFrame


def phase_numbers(phases: pd.Series, phase2_phases: list[str]) -> pd.Series:
    """1 to 4, as staging counts them."""
    return phases.str[0].astype(float).mask(phases == "2/3", 3).mask(phases.isin(phase2_phases), 2)


def status_for(outcomes: pd.Series) -> pd.Series:
    """The status of trials that ended with these results."""
    is_terminated = outcomes.str.contains(r"(?:^|\|)Terminated")
    return pd.Series("completed", outcomes.index, dtype="str").mask(is_terminated, "terminated")
