"""Nothing dated after a cutoff reaches its predictions."""

import io
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from p2app_orchestration.schema.tables import EXTRACT_TABLES
from tests.pipeline.futures import CUTOFF_DATE, plan_of, rewrite_the_future, with_dated_failures
from tests.pipeline.stages import ancestors, file_of, plan_for

pytestmark = pytest.mark.slow

SPLIT = ("known_extract", "holdout_pairs", "drug_hindsight")


@pytest.fixture(scope="module")
def dated(small_extract):
    return with_dated_failures(small_extract)


def test_the_lineage_keeps_later_outcomes_from_every_prediction():
    assert not {"later_outcomes", "filtered_pairs", "joined_extract"} & ancestors("submission", stop_at=SPLIT)
    assert ancestors("landmark_model", stop_at=SPLIT) & set(SPLIT) == {"known_extract"}
    assert "later_outcomes" in ancestors("metrics")


@pytest.mark.parametrize(("seed", "has_classes"), [(0, True), (1, False)])
def test_rewriting_the_future_and_the_hindsight_changes_no_number_in_the_forecast(dated, tmp_path, seed, has_classes):
    extract = dated if has_classes else replace(dated, indications=dated.indications[["indication_id", "name"]])
    original, rewritten = (
        plan_of(version, tmp_path / name).stored("forecast").tables()["forecast"]
        for name, version in (
            ("original", extract),
            ("rewritten", rewrite_the_future(extract, np.random.default_rng(seed))),
        )
    )
    assert (original.drug != rewritten.drug).any()
    pd.testing.assert_frame_equal(original.drop(columns="drug"), rewritten.drop(columns="drug"), check_exact=True)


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
