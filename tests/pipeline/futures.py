"""Extracts that differ only in what happens after the cutoff."""

from dataclasses import replace

import pandas as pd

from p2app_orchestration.cohort.rules import filter_pairs
from p2app_orchestration.cohort.staging import join_extract, source_tables_of
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.settings.cohort import CohortSettings
from p2app_orchestration.schema.tables import EXTRACT_TABLES
from p2app_orchestration.schema.vocabularies import OUTCOME_SCORES
from p2app_orchestration.tables.extract import make_extract, read_extract, write_extract
from tests.pipeline.stages import plan_for

CUTOFF_DATE = pd.Timestamp("2015-12-31")


def with_dated_outcomes(folder, by="pipeline_pairs"):
    """The extract with the dates that the forecast or the challenge assumes, which then stay put if trials change."""
    extract = read_extract(folder)
    sources, settings = source_tables_of(extract), CohortSettings()
    joined = join_extract(sources, Cutoff(2019, extract.snapshot), settings)
    outcomes = filter_pairs(sources, joined, extract.snapshot, settings)[by][["pair_id", "outcome_date"]]
    outcomes = outcomes.merge(joined["pairs"])[["drug_id", "indication_id", "outcome_date"]]
    pairs = extract.pairs.drop(columns="outcome_date").merge(outcomes, how="left")
    if by == "pipeline_pairs":
        pairs.loc[pairs.outcome_date.isna(), "status"] = "active"
    return replace(extract, pairs=pairs)


def write_changed(extract, folder):
    tables = {table.name: getattr(extract, table.name) for table in EXTRACT_TABLES}
    write_extract(make_extract(extract.snapshot, extract.source, tables, quiet_years=extract.quiet_years), folder)


def plan_of(extract, folder):
    write_changed(extract, folder / "extract")
    return plan_for(folder / "extract", folder / "home")


def rewrite_the_future(extract, random):
    def later_dates(count):
        return CUTOFF_DATE + pd.to_timedelta(random.integers(1, 1200, count), unit="D")

    def shuffle(table, rows, columns):
        for column in columns:
            table.loc[rows, column] = random.permutation(table.loc[rows, column].to_numpy())

    trials, pairs, drugs = extract.trials.copy(), extract.pairs.copy(), extract.drugs.copy()
    is_unknown = ~(trials.start_date.fillna(trials.end_date) <= CUTOFF_DATE)
    is_unfinished = ~(trials.end_date <= CUTOFF_DATE)
    shuffle(trials, is_unknown, ["phase", "sponsors", "disease_types", "therapeutic_areas", "target_accrual", "sites"])
    trials.loc[is_unknown, ["start_date", "registered_date"]] = pd.NaT
    shuffle(trials, is_unknown, ["lead_sponsor", "lead_sponsor_type", "attributes"])
    is_unpublished = trials.results_date > CUTOFF_DATE
    shuffle(trials, is_unpublished, ["outcomes"])
    trials.loc[is_unfinished, "results_date"] = pd.NaT
    count = is_unfinished.sum()
    trials.loc[is_unfinished, "end_date"] = later_dates(count)
    trials.loc[is_unfinished, "status"] = random.choice(["completed", "terminated"], count)
    trials.loc[is_unfinished, "outcomes"] = random.choice(list(OUTCOME_SCORES), count)
    trials.loc[is_unfinished, "actual_accrual"] = random.integers(1, 900, count)
    trials = trials[~(is_unknown & (random.random(len(trials)) < 0.3))]

    is_undecided = (pairs.outcome_date > CUTOFF_DATE) | (pairs.status == "active")
    pairs.loc[is_undecided, "status"] = random.choice(["approved", "failed", "active"], is_undecided.sum())
    pairs.loc[is_undecided, "outcome_date"] = later_dates(is_undecided.sum())
    pairs.loc[pairs.status == "active", "outcome_date"] = pd.NaT
    pairs.loc[is_undecided, "outcome_basis"] = None
    for column in ("orphan_date", "filing_date", "expanded_access_date"):
        is_to_come = ~(pairs[column] <= CUTOFF_DATE) & is_undecided
        pairs.loc[is_to_come, column] = later_dates(is_to_come.sum())
    shuffle(drugs, drugs.index, ["name", "countries", "media"])
    links = extract.trial_pairs[extract.trial_pairs.trial_id.isin(trials.trial_id)].drop(columns="row_id")
    return replace(extract, trials=trials, pairs=pairs, drugs=drugs, trial_pairs=links)
