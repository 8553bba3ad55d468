import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from p2app_orchestration.analyst.scoring.scores import score_sheet
from p2app_orchestration.analyst.scoring.sheet import read_sheet
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.api import score
from p2app_orchestration.schema.errors import InputError
from tests.analyst.own_assets import KEY, published_forecast, read_csv, trial, typed_out
from tests.command_line import p2app

SAME_TEXTS = ["drug", "indication", "stage", "decision", "reason_1", "reason_2", "reason_3", "sponsors"]
SAME_NUMBERS = ["prob_approval", "prob_low", "prob_high", "prob_approval_3y", "likely_approval_year", "benchmark_rate"]


def scores_of(home, rows, what_if=None):
    result = StoredResult.open(home)
    return score_sheet(read_sheet(pd.DataFrame(rows), result.cutoff.snapshot), result, what_if)


@pytest.mark.parametrize(("year", "is_typed_out"), [(2019, False), (2019, True), (2015, True)])
def test_a_pair_of_the_extract_gets_the_number_of_the_forecast(finished_home, small_extract, year, is_typed_out):
    forecast = published_forecast(finished_home, year)
    sheet = typed_out(forecast, small_extract) if is_typed_out else forecast[KEY]
    scores = score(sheet, finished_home, cutoff=year)
    np.testing.assert_allclose(scores[SAME_NUMBERS].astype(float), forecast[SAME_NUMBERS], atol=1.1e-6)
    assert scores[SAME_TEXTS].to_dict("list") == forecast[SAME_TEXTS].to_dict("list")


@pytest.fixture(scope="module")
def own(finished_home, small_extract):
    """A sheet of own assets, scored once, with its features and contributions by drug."""
    trials = read_csv(small_extract / "trials.csv")
    giant = trials[
        (trials.sponsor_types == "Industry, Top 20 Pharma") & ~trials.sponsors.str.contains("|", regex=False)
    ]
    sponsor, top = giant.sponsors.mode()[0], published_forecast(finished_home).iloc[0]
    failed = read_csv(small_extract / "pairs.csv").query("status == 'failed' and outcome_date != ''").iloc[0]
    rows = [
        trial("sparse"),
        trial("positive", result="positive"),
        trial("negative", result="Negative"),
        trial("half stated", design_keywords="randomized", locations="France|Spain", patients=100),
        trial("Half  Stated."),
        trial("giant", sponsors=sponsor.upper()),
        trial("stranger", sponsors=sponsor[:-1], mechanisms="Unheard-of agonist", indication="Moon fever"),
        trial("later", end_date="2020-06-30", result="positive"),
        trial("improved", result="positive", sponsors="Newco", patients=300, target_accrual=300, orphan_date="2018"),
        trial("started"),
        trial("started", phase="3", start_date="2019-07-01", end_date=None),
        trial("unsafe"),
        trial("unsafe", phase="3", start_date="2019-07-01", end_date="2019-07-01", result="safety"),
        trial("too early", phase="1"),
        {"drug": top.drug.upper(), "indication": top.indication_id.lower(), "sponsors": "Newco"},
        {"drug": top.drug_id, "indication": top.indication, "phase": "IV", "start_date": "2019-06-01"},
        {"drug": failed.drug_id, "indication": failed.indication_id},
    ]
    scores = scores_of(finished_home, rows)
    names = scores.table.drug.replace({top.drug: "top"}).mask(scores.table.index == len(scores.table) - 1, "failed")
    parts = scores.table, scores.forecasts.features, scores.forecasts.contributions
    return (*(part.rename(index=names) for part in parts), sponsor)


def test_what_is_not_stated_neither_raises_nor_lowers_the_number(own):
    table, _, contributions, _ = own
    assert (contributions.loc["sparse", ["Phase 1 results", "Kind of drug", "Mechanism's record"]] == 0).all()
    assert table.prob_approval["negative"] < table.prob_approval["sparse"] < table.prob_approval["positive"]
    assert "taken as average: outcomes, phase 1 trials, mechanisms" in table.notes["sparse"]


def test_the_trials_that_state_a_fact_speak_for_those_that_do_not(own):
    pair = own[1].loc["half stated"]
    assert (pair.randomized_share, pair.blinded_share, pair.patient_count) == (1, 0, 200)
    assert pair.mean_log_countries == pytest.approx(np.log(2.5))


def test_a_known_sponsor_brings_its_type_and_record(own):
    table, features, _, _ = own
    assert features.top20_share["giant"] == 1
    assert features.sponsor_phase2_trials["giant"] > 0
    assert "The sponsor" not in table.notes["giant"]


def test_an_unseen_sponsor_mechanism_or_disease_is_scored_and_pointed_out(own):
    table, _, _, sponsor = own
    stranger = table.loc["stranger"]
    assert 0 < stranger.prob_low < stranger.prob_approval < stranger.prob_high < 1
    for words in (f"Did you mean '{sponsor}'", "mechanism 'Unheard-of agonist' is new", "indication is new"):
        assert words in stranger.notes


def test_news_after_the_snapshot_is_scored_on_its_day(own):
    later = own[0].loc["later"]
    assert (later.as_of_date, later.phase2_end_date) == (pd.Timestamp("2020-06-30"),) * 2
    assert later.likely_approval_year >= 2020


def test_a_row_that_names_a_pair_keeps_its_trials_beside_typed_ones(own, finished_home):
    table, features, _, _ = own
    assert features.phase4_count["top"] >= 1
    assert "A sponsor is read only on a trial's row" in table.notes["top"]
    assert table.sponsors["top"] == published_forecast(finished_home).sponsors[0]


def test_a_pair_without_a_forecast_says_why(own):
    table = own[0]
    assert table.prob_approval[["too early", "failed"]].isna().all()
    assert "no usable phase 2 trial" in table.notes["too early"]
    assert "failed on" in table.notes["failed"]


@pytest.mark.parametrize(
    ("what_if", "typed"),
    [
        ({"readout": "positive", "Sponsor": "Newco", "patients": "300", "orphan": "yes"}, "improved"),
        ({"phase3": "started"}, "started"),
        ({"phase3": "safety"}, "unsafe"),
    ],
)
def test_a_what_if_equals_typing_its_facts(finished_home, own, what_if, typed):
    changed = scores_of(finished_home, [trial("a")], what_if).table.iloc[0]
    assert changed.prob_before == own[0].prob_approval["sparse"]
    assert changed.prob_approval == own[0].prob_approval[typed] != changed.prob_before
    assert changed.prob_change == pytest.approx(changed.prob_approval - changed.prob_before)


@pytest.mark.parametrize(
    ("rows", "what_if", "message"),
    [
        ([{"drug": "x"}], None, "column indication: this required column is missing"),
        ([{"drug": "x", "indication": "Asthm"}], None, "row 1, column indication: 'Asthm' .* Did you mean 'Asthma'"),
        ([trial("x", result="great")], None, "column outcomes: 'great' is not one of positive"),
        ([trial("x", phase=None)], None, "column phase: the cell is empty"),
        ([trial("x", end_date="2016-01-01")], None, "is before the trial's start_date"),
        ([trial("x", end_date=None, result="positive")], None, "needs its end"),
        ([trial("x", end_date="2150-01-01", status="completed")], None, "is in the future"),
        ([trial("x", value=1), trial("X", value=2)], None, "row 2, column value: .* differs from an earlier row"),
        ([trial("x")], {"redout": "positive"}, "Did you mean 'readout'"),
        ([trial("x")], {"phase3": "soon"}, "takes one of started, positive"),
    ],
)
def test_bad_input_is_refused_with_its_cause(finished_home, rows, what_if, message):
    with pytest.raises(InputError, match=message):
        score(pd.DataFrame(rows), finished_home, what_if=what_if)


def test_the_template_scores_as_it_is_and_is_never_overwritten(finished_home, tmp_path):
    sheet = tmp_path / "mine.xlsx"
    p2app("score", "--template", sheet, "--home", finished_home)
    written = sheet.read_bytes()
    printed = p2app("score", sheet, "--home", finished_home, "--out", tmp_path / "scores.xlsx")
    assert "simulated" in printed
    assert "My drug in Asthma: Phase 2 ended" in printed
    assert pd.read_excel(tmp_path / "scores.xlsx", engine="calamine").data.tolist() == ["simulated"]
    (tmp_path / "link.xlsx").symlink_to(sheet)
    for arguments in (["--template", sheet], [sheet, "--out", sheet], [sheet, "--out", tmp_path / "link.xlsx"]):
        p2app("score", *arguments, "--home", finished_home, succeeds=False)
    assert sheet.read_bytes() == written


def test_a_saved_sheet_is_scored_without_the_heavy_libraries_and_its_text_stays_text(finished_home, own, tmp_path):
    (tmp_path / "mine.csv").write_text(
        "Our assets\n\nDrug;Indication;Phase;Start date;End date\n"
        "=1+1;asthma;II;15.01.2017;01.03.2019\n0099;ASTHMA;Phase 2;15.01.2017;01.03.2019\n"
    )
    drug = published_forecast(finished_home).drug_id[0]
    program = f"""
import sys
from p2app_orchestration.cli.main import main
for arguments in (["score", "mine.csv", "--out", "scores.csv"], ["explain", "{drug}"]):
    main([*arguments, "--home", sys.argv[1]], standalone_mode=False)
sys.exit(" ".join({{"dagster", "sklearn", "xgboost", "scipy", "matplotlib"}} & set(sys.modules)) or None)"""
    done = subprocess.run([sys.executable, "-c", program, finished_home], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    scores = read_csv(tmp_path / "scores.csv")
    assert scores.drug.tolist() == ["'=1+1", "0099"]
    assert scores.prob_approval.astype(float).tolist() == [own[0].prob_approval["sparse"]] * 2
