"""Nothing dated after a cutoff reaches its predictions."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from p2app_orchestration.schema.tables import EXTRACT_TABLES
from p2app_orchestration.sources.simulator.industry import simulate
from p2app_orchestration.sources.simulator.regimes import REGIMES
from tests.pipeline.futures import CUTOFF_DATE, plan_of, rewrite_the_future, with_dated_outcomes, write_changed
from tests.pipeline.stages import ancestors, file_of, plan_for

pytestmark = pytest.mark.slow

SPLIT = ("known_extract", "holdout_pairs", "drug_hindsight")


@pytest.fixture(scope="module")
def dated(small_extract):
    return with_dated_outcomes(small_extract)


def test_the_lineage_keeps_later_outcomes_from_every_prediction():
    assert not {"later_outcomes", "filtered_pairs", "joined_extract"} & ancestors("submission", stop_at=SPLIT)
    assert "later_approvals" not in ancestors("forecast")
    assert ancestors("forecast_model", stop_at=SPLIT) & set(SPLIT) == {"known_extract"}
    assert "later_outcomes" in ancestors("metrics")


def assert_same_numbers(original, rewritten):
    original, rewritten = (plan.stored("forecast").tables()["forecast"] for plan in (original, rewritten))
    assert (original.drug != rewritten.drug).any()
    pd.testing.assert_frame_equal(original.drop(columns="drug"), rewritten.drop(columns="drug"), check_exact=True)


def test_the_future_does_not_reach_the_forecast_through_inferred_indication_classes(dated, tmp_path):
    extract = replace(dated, indications=dated.indications[["indication_id", "name"]])
    rewritten = rewrite_the_future(extract, np.random.default_rng(1))
    assert_same_numbers(plan_of(extract, tmp_path / "original"), plan_of(rewritten, tmp_path / "rewritten"))


def test_rewriting_the_future_and_the_hindsight_changes_no_number_in_the_forecast(dated, tmp_path):
    rewritten = rewrite_the_future(dated, np.random.default_rng(0))
    rewritten = replace(rewritten, trials=rewritten.trials.sample(frac=1, random_state=0))
    assert_same_numbers(plan_of(dated, tmp_path / "original"), plan_of(rewritten, tmp_path / "rewritten"))


def test_where_failures_are_inferred_a_pair_that_comes_back_to_life_changes_no_earlier_forecast(tmp_path):
    extract = simulate(3, 0.04, regime=REGIMES["registry"]).extract
    rewritten = rewrite_the_future(extract, np.random.default_rng(2))
    revived = rewritten.pairs.outcome_basis == "inferred"
    rewritten.pairs.loc[revived, ["status", "outcome_date", "outcome_basis"]] = ["active", pd.NaT, None]
    assert revived.sum() > 100
    assert_same_numbers(plan_of(extract, tmp_path / "original"), plan_of(rewritten, tmp_path / "rewritten"))


def test_flipping_and_redating_every_holdout_label_and_shuffling_rows_changes_no_prediction(
    small_extract, finished_home, tmp_path
):
    dated = with_dated_outcomes(small_extract, by="pair_outcomes")
    pairs, is_later = dated.pairs.copy(), dated.pairs.outcome_date > CUTOFF_DATE
    pairs.loc[is_later, "status"] = pairs.status[is_later].map({"approved": "failed", "failed": "approved"})
    last_ends = dated.trial_pairs.merge(dated.trials).groupby(["drug_id", "indication_id"]).end_date.max()
    # Moving an outcome past a trial's end would make that trial usable.
    has_no_later_trial = pairs.join(last_ends, on=["drug_id", "indication_id"]).end_date <= pairs.outcome_date
    pairs.loc[is_later & has_no_later_trial, "outcome_date"] = pd.Timestamp(dated.snapshot)
    write_changed(replace(dated, pairs=pairs), tmp_path / "extract")
    for table in EXTRACT_TABLES:
        path = tmp_path / "extract" / f"{table.name}.csv"
        pd.read_csv(path, dtype=str, keep_default_na=False).sample(frac=1, random_state=0).to_csv(path, index=False)
    plan = plan_for(tmp_path / "extract", tmp_path / "home")

    flipped = pd.read_csv(io.BytesIO(file_of(plan, "metrics", "holdout.csv")))
    before = pd.read_csv(finished_home / "results/2015/holdout.csv")
    assert (flipped.outcome == 1 - before.outcome).all()
    pd.testing.assert_frame_equal(flipped.drop(columns="outcome"), before.drop(columns="outcome"), check_exact=True)
    assert file_of(plan, "submission", "submission.csv") == (finished_home / "results/2015/submission.csv").read_bytes()
