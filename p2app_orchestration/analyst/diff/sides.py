"""The two results of a comparison: finding them, and reading their tables under the extract's own ids."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import pandas as pd

from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.results import DROPPED
from p2app_orchestration.schema.tables import PAIRS
from p2app_orchestration.storage.home import Home
from p2app_orchestration.storage.results import published_years, replaced_results, result_folder
from p2app_orchestration.tables.reader.table import read_table

PAIR = list(PAIRS.key)


class Side(StoredResult):
    """One result of a comparison. `pair_id` means nothing outside it, so pairs go by drug and indication."""

    @property
    def date(self) -> pd.Timestamp:
        return pd.Timestamp(self.cutoff.date)

    def table(self, name: str) -> pd.DataFrame:
        """A stored table, such as `known_extract/trials`."""
        table = self.read(name)
        if "pair_id" in table and "drug_id" not in table:
            pairs = self._pairs[["pair_id", *PAIR]]
            table = pairs.merge(table.astype({"pair_id": "int64"}), on="pair_id", validate="one_to_many")
        return table.drop(columns="pair_id", errors="ignore")

    @cached_property
    def forecast(self) -> pd.DataFrame:
        return self.table("forecast/forecast").set_index(PAIR)

    @cached_property
    def states(self) -> pd.DataFrame:
        return self.read("forecast/open_pairs").set_index(PAIR, drop=False)

    @cached_property
    def facts(self) -> pd.DataFrame:
        """Each open pair's state, with the dates of the pair and the columns of its drug."""
        pairs = self.table("known_extract/pipeline_pairs") if self.has_whole_pipeline else self._pairs
        known = pairs.merge(self.read("known_extract/drugs"), on="drug_id")
        states = self.states.reset_index(drop=True)
        return known.merge(states[[*PAIR, *states.columns.difference(known.columns)]], on=PAIR)

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """Per resolved pair: `is_approved`, `outcome_date` and `is_date_assumed`."""
        if not self.has_whole_pipeline:
            return self.table("known_extract/pair_outcomes").set_index(PAIR)
        pairs = self.table("known_extract/pipeline_pairs").dropna(subset="is_approved").set_index(PAIR)
        return pairs.assign(is_date_assumed=pairs.outcome_basis == "assumed")

    def trials(self, pairs: pd.Index, *, as_first_release: bool = False) -> pd.DataFrame:
        """The pairs' known trials: `phase`, `public_date`, `end_date`, `status`, `result` and all else that is stored.

        Every result still has the tables of the first release, so any two can be compared in those.
        """
        links, trials = self._first_trials if as_first_release or not self.has_whole_pipeline else self._trials
        return links.merge(pairs.to_frame(index=False), on=PAIR).merge(trials, on="trial_id", validate="many_to_one")

    @cached_property
    def dropped(self) -> pd.DataFrame:
        """The trials that the cohort rules kept from the forecast. They did so only in the first release."""
        return self._dropped.head(0) if self.has_whole_pipeline else self._dropped

    @cached_property
    def known_pairs(self) -> pd.DataFrame:
        return pd.concat([self._pairs[PAIR], self._dropped[PAIR]]).drop_duplicates()

    @cached_property
    def _trials(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        trials = self.read("known_extract/trial_facts")
        status = trials.is_stopped.map({True: "terminated", False: "completed"}).where(trials.end_date.notna())
        return self.table("known_extract/pipeline_trials"), trials.assign(status=status)

    @cached_property
    def _first_trials(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        results = self.read(
            "known_extract/trial_results", ["trial_id", "end_date", "status", "outcomes", "actual_accrual"]
        )
        trials = self.read("known_extract/trials").merge(results, on="trial_id", how="left")
        names = {"known_date": "public_date", "outcomes": "result"}
        return self.table("known_extract/trial_pairs"), trials.rename(columns=names)

    @cached_property
    def _dropped(self) -> pd.DataFrame:
        return read_table(self.folder / "dropped.csv", DROPPED)

    @cached_property
    def _pairs(self) -> pd.DataFrame:
        return self.read("known_extract/pairs")


def find_sides(names: Sequence[str], home: Path) -> tuple[Side, Side]:
    """Each name is a cutoff year of the home, a result's folder, or another home for its latest cutoff.

    One year means that cutoff and the result that it replaced; one folder, that and the home's result of its cutoff.
    No name means the latest cutoff and the result that it replaced or, with none, the cutoff before it.
    """
    sides = [Side.at(_folder_of(name, home)) for name in names]
    if len(sides) == 2:
        return sides[0], sides[1]
    own = Home.existing(home)
    current = Side.at(result_folder(own, sides[0].provenance["cutoff"] if sides else None))
    if sides and sides[0].folder.resolve() != current.folder:
        return sides[0], current
    year = current.provenance["cutoff"]
    earlier = replaced_results(own, year)
    if not earlier and not names:
        earlier = [result_folder(own, other) for other in published_years(own)[:-1]]
    if not earlier:
        raise InputError(
            f"The result of cutoff {year} has replaced no other. Name two results; `p2app diff --list` shows them."
        )
    return Side.at(earlier[-1]), current


def _folder_of(name: str, home: Path) -> Path:
    if re.fullmatch(r"[0-9]{4}", name):
        return result_folder(Home.existing(home), int(name))
    folder = Path(name).expanduser()
    return result_folder(Home.existing(folder), None) if (folder / "results").is_dir() else folder
