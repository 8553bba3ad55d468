"""Nothing dated after a cutoff reaches its predictions."""

import io
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from p2app_orchestration.cohort.rules import filter_pairs
from p2app_orchestration.cohort.staging import join_extract, source_tables_of
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.settings.cohort import CohortSettings
from p2app_orchestration.schema.tables import EXTRACT_TABLES
from p2app_orchestration.schema.vocabularies import OUTCOME_SCORES
from p2app_orchestration.sources.extract import make_extract, read_extract, write_extract
from tests.pipeline.stages import ancestors, built, file_of, plan_for

CUTOFF_DATE = pd.Timestamp("2015-12-31")
SPLIT = ("known_extract", "holdout_pairs", "drug_hindsight")


@pytest.fixture(scope="module")
def dated(small_extract):
    """The small extract with its failures dated by the cohort rule, so that dates stay put when trials change."""
    extract = read_extract(small_extract)
    sources, settings = source_tables_of(extract), CohortSettings()
    joined = join_extract(sources, Cutoff(2019, extract.snapshot), settings)
    outcomes = filter_pairs(sources, joined, extract.snapshot, settings)["pair_outcomes"].merge(joined["pairs"])
    pairs = extract.pairs.drop(columns="outcome_date").merge(
        outcomes[["drug_id", "indication_id", "outcome_date"]], how="left"
    )
    return replace(extract, pairs=pairs)


def plan_of(extract, folder):
    tables = {table.name: getattr(extract, table.name) for table in EXTRACT_TABLES}
    write_extract(make_extract(extract.snapshot, extract.source, tables), folder / "extract")
    return plan_for(folder / "extract", folder / "home")


def test_the_lineage_keeps_later_outcomes_from_every_prediction():
    assert not {"later_outcomes", "filtered_pairs", "joined_extract"} & ancestors("submission", stop_at=SPLIT)
    assert ancestors("landmark_model", stop_at=SPLIT) & set(SPLIT) == {"known_extract"}
    assert "later_outcomes" in ancestors("metrics")


def test_flipping_and_redating_every_holdout_label_changes_no_prediction(dated, finished_home, small_extract, tmp_path):
    pairs, is_later = dated.pairs.copy(), dated.pairs.outcome_date > CUTOFF_DATE
    pairs.loc[is_later, "status"] = pairs.status[is_later].map({"approved": "failed", "failed": "approved"})
    last_ends = dated.trial_pairs.merge(dated.trials).groupby(["drug_id", "indication_id"]).end_date.max()
    # Moving an outcome past a trial's end would make that trial usable.
    has_no_later_trial = pairs.join(last_ends, on=["drug_id", "indication_id"]).end_date <= pairs.outcome_date
    pairs.loc[is_later & has_no_later_trial, "outcome_date"] = pd.Timestamp(dated.snapshot)
    flipped = pd.read_csv(io.BytesIO(file_of(plan_of(replace(dated, pairs=pairs), tmp_path), "metrics", "holdout.csv")))
    original = pd.read_csv(finished_home / "results/2015/holdout.csv")
    assert (flipped.outcome == 1 - original.outcome).all()
    pd.testing.assert_frame_equal(flipped.drop(columns="outcome"), original.drop(columns="outcome"), check_exact=True)


def test_shuffling_input_rows_changes_nothing(small_extract, finished_home, tmp_path):
    shuffled = shutil.copytree(small_extract, tmp_path / "extract")
    for table in EXTRACT_TABLES:
        path = shuffled / f"{table.name}.csv"
        pd.read_csv(path, dtype=str, keep_default_na=False).sample(frac=1, random_state=0).to_csv(path, index=False)
    plan = plan_for(shuffled, tmp_path / "home")
    for stage in ("submission", "forecast"):
        assert file_of(plan, stage, f"{stage}.csv") == (finished_home / f"results/2015/{stage}.csv").read_bytes()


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
    trials.loc[is_unknown, "start_date"] = pd.NaT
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
    is_undesignated = ~(pairs.orphan_date <= CUTOFF_DATE)
    pairs.loc[is_undesignated, "orphan_date"] = later_dates(is_undesignated.sum())
    shuffle(drugs, drugs.index, ["name", "countries", "media"])
    links = extract.trial_pairs[extract.trial_pairs.trial_id.isin(trials.trial_id)].drop(columns="row_id")
    return replace(extract, trials=trials, pairs=pairs, drugs=drugs, trial_pairs=links)


@pytest.mark.parametrize(("seed", "has_classes"), [(0, True), (1, False)])
def test_rewriting_the_future_and_the_hindsight_changes_no_number_in_the_forecast(dated, tmp_path, seed, has_classes):
    extract = dated if has_classes else replace(dated, indications=dated.indications[["indication_id", "name"]])
    original, rewritten = (
        built(plan_of(version, tmp_path / name), "forecast").tables()["forecast"]
        for name, version in (
            ("original", extract),
            ("rewritten", rewrite_the_future(extract, np.random.default_rng(seed))),
        )
    )
    assert (original.drug != rewritten.drug).any()
    pd.testing.assert_frame_equal(original.drop(columns="drug"), rewritten.drop(columns="drug"), check_exact=True)
