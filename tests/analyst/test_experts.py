"""Experts' overrides and the scorecard, across two snapshots of one simulated industry."""

import json
from datetime import date

import pandas as pd
import pytest

from p2app_orchestration.analyst.overrides import read_kept
from p2app_orchestration.analyst.scorecard import score_published
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.storage.home import Home
from p2app_orchestration.storage.home_records import HomeRecords
from tests.analyst.own_assets import KEY, published_forecast
from tests.command_line import p2app

OPINION = {"author": "Dr Who", "reason": "Seen the data", "date": "2019-07-02"}


def test_overrides_outlive_runs_go_stale_train_nothing_and_are_scored(tmp_path):
    home = tmp_path / "home"
    for year in (2019, 2022):
        p2app("simulate", tmp_path / str(year), "--seed", 5, "--scale", 0.03, "--snapshot", f"{year}-07-01")
    p2app("run", tmp_path / "2019", "--home", home, "--cutoff", 2019, "--only", "forecast")
    first = published_forecast(home)
    first[KEY].assign(PoS="40%", **OPINION).to_csv(tmp_path / "experts.csv", index=False)
    assert f"Overrides kept: {len(first)}." in p2app("override", tmp_path / "experts.csv", "--home", home)

    p2app("run", tmp_path / "2019", "--home", home, "--cutoff", 2019, "--only", "forecast")
    pd.testing.assert_frame_equal(published_forecast(home), first)
    book = pd.read_excel(home / "results/2019/forecast.xlsx", engine="calamine")
    assert set(book.expert_probability) == {0.4}
    assert not book.expert_note.str.contains("Stale").any()
    owner = first.owner.mode()[0]
    printed = p2app("portfolio", "--sponsor", owner, "--experts", "--home", home, "--out", tmp_path / "portfolio")
    assert f"Expected approvals: {0.4 * (first.owner == owner).sum():.2f}" in printed

    # Taken back today, after the facts: the scorecard still holds the expert to it.
    late = pd.read_csv(tmp_path / "experts.csv", dtype=str).head(40).assign(PoS="withdrawn", date=None)
    late.to_csv(tmp_path / "late.csv", index=False)
    p2app("override", tmp_path / "late.csv", "--home", home)
    p2app("run", tmp_path / "2022", "--home", home, "--cutoff", 2022, "--only", "forecast")
    notes = pd.read_excel(home / "results/2022/forecast.xlsx", engine="calamine").expert_note.dropna()
    assert 0 < notes.str.contains("Stale").sum() < len(notes)
    later = first[KEY].merge(pd.read_csv(tmp_path / "2022/pairs.csv", dtype=str)).dropna(subset="outcome_date")
    card = pd.read_csv(home / "results/2022/scorecard.csv").set_index("forecaster")
    assert set(card.forecast_date) == {"2019-07-01"}
    assert card.expected["The model"] == pytest.approx(first.prob_approval_3y.sum(), rel=0.01)
    assert card.observed["The model"] == pytest.approx((later.status == "approved").sum(), abs=1)
    assert card.pair_count["Experts"] > card.pair_count["The model"] - 5
    assert card.brier["Experts"] > card.brier["The model, on the experts' pairs"]
    assert "Overrides not scored" in card.note["The model"]

    # The old file loads again, though some pairs are resolved. An entry that is backdated now is never scored.
    p2app("override", tmp_path / "experts.csv", "--home", home)
    backdated = published_forecast(home, 2022).merge(first[KEY])[KEY].set_axis(["drug", "indication"], axis=1)
    backdated.assign(probability="0%", **OPINION).to_csv(tmp_path / "backdated.csv", index=False)
    p2app("override", tmp_path / "backdated.csv", "--home", home)
    pairs = StoredResult.open(home).read("known_extract/pipeline_pairs")
    records, kept = HomeRecords.before(Home(home), date(2022, 7, 1)), read_kept(Home(home))
    again, sooner = (
        score_published(records, kept, pairs, Cutoff(year, date(year, 7, 1)), True) for year in (2022, 2020)
    )
    assert again.expected.tolist() == pytest.approx(card.expected.tolist(), rel=1e-4)
    assert sooner.observed[0] == pytest.approx(
        len(later.query("status == 'approved' and outcome_date < '2020-07'")), abs=1
    )
    assert json.loads((home / "results/2019/provenance.json").read_text())["snapshot"] == "2019-07-01"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (["0.4", "1"], "1% or 100%"),
        (["0.4", "140%"], "no share"),
        (["0.5", "40"], "add % to each"),
        (["0,5", "40"], "add % to each"),
        (["40%", ""], "is empty"),
        ([], "no override"),
    ],
)
def test_a_file_with_an_unclear_chance_keeps_nothing(home_copy, tmp_path, typed, cause):
    rows = published_forecast(home_copy).head(len(typed))
    rows = pd.DataFrame({"drug": rows.drug_id, "indication": rows.indication_id, "probability": typed} | OPINION)
    rows.to_csv(tmp_path / "experts.csv", index=False)
    assert cause in p2app("override", tmp_path / "experts.csv", "--home", home_copy, succeeds=False)
    assert not (home_copy / "overrides.csv").exists()


def test_loading_an_undated_file_again_leaves_the_first_date(home_copy, tmp_path):
    drug, indication = published_forecast(home_copy)[KEY].iloc[0]
    row = {"drug": drug, "indication": indication, "probability": "30%"} | OPINION
    for day in (OPINION["date"], None):
        pd.DataFrame([row | {"date": day}]).to_csv(tmp_path / "experts.csv", index=False)
        p2app("override", tmp_path / "experts.csv", "--home", home_copy)
    assert read_kept(Home(home_copy)).date.tolist() == [pd.Timestamp(OPINION["date"])]


def test_a_withdrawn_override_no_longer_stands_but_is_kept(home_copy):
    pair = [
        "--pair",
        *published_forecast(home_copy)[KEY].iloc[0],
        "--author",
        "A",
        "--reason",
        "=1+1",
        "--home",
        home_copy,
    ]
    assert "100.0%" in p2app("override", *pair, "--probability", "100%")
    assert "12.5%" in p2app("override", *pair, "--probability", "12,5 %")
    assert "No open pair has an expert's number" in p2app("override", *pair, "--probability", "withdrawn")
    kept = read_kept(Home(home_copy))
    assert kept.probability.fillna(-1).tolist() == [1, 0.125, -1]
    assert set(kept.reason) == {"=1+1"}
