"""Benchmarks to quote: the chance and length of each phase in the extract's own history, allowing for open pairs."""

from datetime import date
from itertools import product

import numpy as np
import pandas as pd

from p2app_orchestration.schema.cutoff import DAYS_PER_YEAR
from p2app_orchestration.stats.competing_risks import FAILURE, SUCCESS, WAITING, eventual_success, life_table

ALL = "All"
COMPANIES = "Companies"
NOT_KNOWN = "Not known"
PASS, APPROVAL = "pass the phase", "approval"
# The columns of the spells by which they are split, with their headings.
SPLITS = {
    "therapeutic_area": "Area",
    "disease_group": "Disease group",
    "indication": "Indication",
    "modality": "Modality",
    "uses_biomarker": "Biomarker",
    "is_orphan": "Orphan status",
    "sponsor_kind": "Kind of sponsor",
}
FLAG_WORDS = {
    "uses_biomarker": {1: "Uses a biomarker", 0: "No biomarker recorded"},
    "is_orphan": {1: "Orphan designation", 0: "No designation recorded"},
}
# A row needs this many pairs that entered the phase, and a figure this many pairs that it rests on.
LEAST_ENTERED, LEAST_RESOLVED, LEAST_TIMED = 10, 5, 5
# If more than this share would outlast all follow-up, the pairs that ended early would speak for too many.
MOST_UNSEEN = 0.5
_ENDINGS = {"passed": SUCCESS, "failed": FAILURE, "open": WAITING}


def benchmark_table(spells: pd.DataFrame, cutoff_date: date) -> pd.DataFrame:
    """A row per area, kind of sponsor, segment, phase and goal. A figure that rests on too little is left empty.

    `spells` are the stage phase_spells', with each `indication`'s name and whether the sponsor `is_company`.
    The goal is to pass the phase, or to be approved; both are timed from the start of the phase.
    """
    spells = spells.sort_values(["pair_id", "phase"], ignore_index=True)
    ends = spells[["ending", "end_date"]].fillna({"end_date": pd.Timestamp(cutoff_date)})
    waits = {
        goal: ((end.end_date - spells.start_date).dt.days.to_numpy() / DAYS_PER_YEAR, end.ending.map(_ENDINGS).values)
        for goal, end in ((PASS, ends), (APPROVAL, ends.groupby(spells.pair_id).transform("last")))
    }
    labels = {name: spells[name].map(FLAG_WORDS[name]) if name in FLAG_WORDS else spells[name] for name in SPLITS}
    segments = {SPLITS[name]: _coded(values) for name, values in labels.items() if values.notna().any()}
    everything = (np.zeros(len(spells), int), np.array([ALL], object))
    phases, areas = _coded(spells.phase), _coded(spells.therapeutic_area)
    sponsors = {
        ALL: np.arange(len(spells)),
        COMPANIES: np.flatnonzero(spells.is_company.to_numpy(bool, na_value=False)),
    }

    keys, tables = [], []
    for area, (sponsor, rows), (split, segment) in product(
        (everything, areas), sponsors.items(), ({ALL: everything} | segments).items()
    ):
        rows, groups, names = _groups(rows, area=area, segment=segment, phase=phases)
        for goal, (years, endings) in waits.items():
            keys.append(names.assign(sponsors=sponsor, split=split, goal=goal))
            tables.append(life_table(groups, years[rows], endings[rows].astype(int), len(names)))
    estimates = pd.concat([eventual_success(table) for table in tables], ignore_index=True)
    table = pd.concat(keys, ignore_index=True)[["area", "sponsors", "split", "segment", "phase", "goal"]]
    return table.join(_without_thin_figures(estimates))


def _coded(values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    codes, names = pd.factorize(values.astype("str").fillna(NOT_KNOWN), sort=True)
    return codes, names.to_numpy(object)


def _groups(rows: np.ndarray, **keys: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """Those of the rows that are in a large enough group, their groups' numbers, and each group's keys."""
    shape = [max(len(names), 1) for _, names in keys.values()]
    cells = np.ravel_multi_index([codes[rows] for codes, _ in keys.values()], shape)
    is_large = np.bincount(cells, minlength=1) >= LEAST_ENTERED
    places = np.unravel_index(np.flatnonzero(is_large), shape)
    names = pd.DataFrame({key: names[place] for (key, (_, names)), place in zip(keys.items(), places, strict=True)})
    return rows[is_large[cells]], (np.cumsum(is_large) - 1)[cells[is_large[cells]]], names


def _without_thin_figures(estimates: pd.DataFrame) -> pd.DataFrame:
    is_thin = (estimates.passed_count + estimates.failed_count < LEAST_RESOLVED) | (
        estimates.unseen_share > MOST_UNSEEN
    )
    estimates.loc[is_thin, ["chance", "chance_low", "chance_high"]] = np.nan
    estimates.loc[is_thin | (estimates.passed_count < LEAST_TIMED), ["years_low", "years", "years_high"]] = np.nan
    return estimates.drop(columns="unseen_share")
