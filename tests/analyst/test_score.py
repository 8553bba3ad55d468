import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from xlsxwriter import Workbook

from p2app_orchestration.analyst.scoring.names import Directory
from p2app_orchestration.analyst.scoring.scores import score_sheet
from p2app_orchestration.analyst.scoring.sheet import read_sheet
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.api import score
from p2app_orchestration.schema.errors import InputError
from tests.analyst.own_assets import KEY, publish_tables, published_forecast, read_csv, trial, typed_out
from tests.command_line import p2app

CHANCES = ["prob_approval_3y", "prob_approval_5y", "prob_approval"]


def scores_of(home, rows, what_if=None):
    result = StoredResult.open(home)
    return score_sheet(read_sheet(pd.DataFrame(rows), result.cutoff.snapshot), result, what_if)


@pytest.mark.filterwarnings("ignore:.*columns not read")
@pytest.mark.parametrize(("year", "form"), [(2019, "named"), (2019, "as published"), (2019, "typed"), (2015, "typed")])
def test_a_pair_of_the_extract_gets_its_row_of_the_forecast(finished_home, small_extract, year, form):
    forecast = published_forecast(finished_home, year)
    sheets = {"named": forecast[KEY], "as published": forecast}
    scores = score(sheets[form] if form in sheets else typed_out(forecast, small_extract), finished_home, cutoff=year)
    scores = pd.read_csv(io.StringIO(scores.to_csv(index=False)), dtype=dict.fromkeys(KEY, str))
    same = [name for name in forecast if name != "plain_3y" or form != "typed"]
    pd.testing.assert_frame_equal(scores[same], forecast[same], atol=2.1e-6)


@pytest.fixture(scope="module")
def giant(small_extract):
    trials = read_csv(small_extract / "trials.csv")
    alone = trials[
        (trials.sponsor_types == "Industry, Top 20 Pharma") & ~trials.sponsors.str.contains("|", regex=False)
    ]
    return alone.sponsors.mode()[0]


@pytest.fixture(scope="module")
def own(finished_home, small_extract, giant):
    """A sheet of own assets, scored once: the table, the states and the contributions, each by drug."""
    forecast = published_forecast(finished_home)
    top, early = forecast.iloc[0], forecast[forecast.phase == "Phase 1"].iloc[0]
    failed = read_csv(small_extract / "pairs.csv").query("status == 'failed' and outcome_date != ''").iloc[0]
    undated = {"start_date": None, "end_date": None}
    rows = [
        trial("sparse"),
        trial("positive", result="positive"),
        trial("negative", result="Negative"),
        trial("half stated", design_keywords="randomized", locations="France|Spain"),
        trial("Half  Stated."),
        trial("giant", sponsors=f"{giant.upper()}, Inc."),
        trial("hospital", sponsors="University Hospital of Nowhere"),
        trial("stranger", sponsors=giant[1:], mechanisms="Unheard-of agonist", indication="Moon fever"),
        trial("uncovered", indication="Moon sores", therapeutic_area="Dermatology"),
        trial("subtype", indication="Triple-negative breast cancer"),
        trial("later", end_date="2020-06-30", result="positive"),
        trial("improved", result="positive", sponsors="Newco", patients=300, orphan_date="2019-07-01"),
        trial("started"),
        trial("started", phase="3", start_date="2019-07-01", end_date=None),
        trial("unsafe"),
        trial("unsafe", phase="3", start_date="2019-07-01", end_date="2019-07-01", result="safety"),
        trial("filed", filing_date="2019-07-01"),
        *(trial(f"bare {phase}", phase=phase, **undated) for phase in ("1", "2", "3", "4", "Filed")),
        trial("won", phase="3", result="positive", **undated),
        trial("planned", orphan_date="2135-01-01", filing_date="2135-01-01"),
        trial("running", end_date=None),
        trial("overdue", status="ongoing"),
        trial("worded", phase="P3", result="Met primary endpoint", **undated),
        trial("rough", start_date="2018", end_date="2018-11-30"),
        trial("denied", design_keywords="unblinded|not randomized"),
        {"drug": top.drug.upper(), "indication": top.indication_id.lower(), "sponsors": "Newco"},
        {"drug": top.drug_id, "indication": top.indication, "phase": "IV", "start_date": "2019-06-01"},
        {"drug": early.drug_id, "indication": early.indication_id, "phase": "2"},
        {"drug": failed.drug_id, "indication": failed.indication_id},
    ]
    scores = scores_of(finished_home, rows)
    names = pd.Series([*scores.table.drug[:-3], "top", "advanced", "failed"])
    return [part.rename(index=names) for part in (scores.table, scores.states, scores.contributions)]


def test_what_is_not_stated_neither_raises_nor_lowers_the_number(own):
    table, states, contributions = own
    assert (contributions.loc["sparse", ["Kind of drug", "Mechanism's record", "Sponsor's record"]] == 0).all()
    assert states.loc["sparse", ["randomized", "countries", "sites", "biomarker_share"]].isna().all()
    assert table.prob_approval["negative"] < table.prob_approval["sparse"] < table.prob_approval["positive"]
    assert "taken as average: patients, sites, locations, design_keywords, origins" in table.notes["sparse"]


def test_a_phase_3_without_its_earlier_trials_says_that_they_count(own):
    says_so = own[0].notes.str.contains("No phase 1 or 2 trial is listed")
    assert (says_so["bare 3"], says_so["started"], says_so["bare 2"]) == (True, False, False)


def test_the_trials_that_state_a_fact_speak_for_those_that_do_not(own):
    pair = own[1].loc["half stated"]
    assert (pair.trial_count, pair.randomized, pair.blinded) == (2, 1, 0)
    assert pair.countries == pytest.approx(np.log(2.5))


def test_a_phase_alone_is_enough(own):
    table = own[0]
    chances = table.prob_approval[["bare 1", "bare 2", "bare 3", "won"]]
    assert chances.notna().all()
    assert chances.is_monotonic_increasing
    assert table.stage[["bare 1", "won", "bare Filed"]].tolist() == ["Phase 1 under way", "Phase 3 ended", "Filed"]
    assert table.prob_approval[["won", "bare Filed"]].between(0.6, 0.95).all()


def test_a_later_phase_beside_a_pair_of_the_extract_adds_to_its_trials(own):
    pair = own[1].loc["advanced"]
    assert (pair.furthest_phase, pair.furthest_running_count) == (2, 1)
    assert pair.trial_count > 1


def test_plans_are_not_facts(own):
    table = own[0]
    assert table.prob_approval["planned"] == table.prob_approval["sparse"]
    assert table.prob_approval["overdue"] == table.prob_approval["running"] != table.prob_approval["sparse"]


def test_cells_mean_what_people_mean_by_them(own):
    table, states, _ = own
    assert table.prob_approval["worded"] == table.prob_approval["won"]
    assert states.phase2_end_date["rough"] == pd.Timestamp("2018-11-30")
    assert (states.randomized["denied"], states.blinded["denied"]) == (0, 0)


def test_a_sponsor_brings_its_type_and_record_under_any_spelling(own, giant):
    table, states, _ = own
    assert (states.lead_sponsor["giant"], states.has_large_company["giant"]) == (giant, 1)
    assert states.sponsor_pair_count["giant"] > 0
    assert f"is read as '{giant}'" in table.notes["giant"]
    assert states.company_trial_count["hospital"] == 0


def test_an_unseen_sponsor_mechanism_or_disease_is_scored_and_pointed_out(own, giant):
    stranger = own[0].loc["stranger"]
    assert 0 < stranger.prob_low < stranger.prob_approval < stranger.prob_high < 1
    for words in (f"Did you mean '{giant}'", "mechanism 'Unheard-of agonist' is new", "indication is new"):
        assert words in stranger.notes


def test_a_new_disease_gains_nothing_from_having_no_record(own):
    table, states, _ = own
    assert states.loc["subtype"][["indication_pairs", "indication_approval_lift"]].isna().all()
    assert table.therapeutic_area["subtype"] == "Oncology"
    assert "Did you mean 'Breast'" in table.notes["subtype"]


def test_an_area_that_the_extract_lacks_gets_published_rates(own):
    table, _, contributions = own
    assert table.basis[["stranger", "uncovered"]].eq("published rates").all()
    assert table.notes[["stranger", "uncovered"]].str.contains("rests on published rates").all()
    assert contributions.loc["uncovered", "Recent activity"] == 0 != contributions.loc["sparse", "Recent activity"]


@pytest.mark.parametrize(
    ("kind", "typed", "meant"),
    [
        ("indication", "nsclc", ["a"]),
        ("indication", "Non-small-cell lung carcinomas", ["a"]),
        ("indication", "small cell lung cancer", ["b"]),
        ("indication", "1L locally advanced or metastatic NSCLC", ["a"]),
        ("indication", "lung cancer", None),
        ("indication", "cancer", None),
        ("indication", "liver disease", None),
        ("drug", "KEYTRUDA®", ["d"]),
        ("drug", "mk3475", ["d"]),
        ("drug", "Liver", ["c"]),
        ("drug", "shared", ["b", "c"]),
    ],
)
def test_things_are_found_by_their_other_names(kind, typed, meant):
    names = ["Lung, Non-Small Cell", "Lung, Small Cell", "Liver", "pembrolizumab"]
    synonyms = [None, "shared", "shared", "Keytruda|MK-3475|liver"]
    directory = Directory(kind, pd.DataFrame({f"{kind}_id": list("abcd"), "name": names, "synonyms": synonyms}))
    assert directory.matches(pd.Series([typed])).get(typed) == meant


def test_news_after_the_snapshot_is_scored_on_its_day(own):
    later = own[0].loc["later"]
    assert (later.as_of_date, later.phase2_end_date) == (pd.Timestamp("2020-06-30"),) * 2
    assert later.likely_approval_year >= 2020


def test_a_row_that_names_a_pair_keeps_its_trials_beside_typed_ones(own, finished_home):
    table, states, _ = own
    assert states.phase4_trials["top"] > 0
    assert "A sponsor is read only on a trial's row" in table.notes["top"]
    assert table.sponsors["top"] == published_forecast(finished_home).sponsors[0]


def test_a_pair_without_a_forecast_says_why(own):
    table = own[0]
    assert table.prob_approval[["bare 4", "failed"]].isna().all()
    assert "no trial of phase 1, 2 or 3" in table.notes["bare 4"]
    assert "failed on" in table.notes["failed"]


@pytest.mark.parametrize(
    ("what_if", "typed"),
    [
        ({"readout": "positive", "Sponsor": "Newco", "patients": "300", "orphan": "yes"}, "improved"),
        ({"phase3": "started"}, "started"),
        ({"phase3": "safety"}, "unsafe"),
        ({"filing": "yes"}, "filed"),
    ],
)
def test_a_what_if_equals_typing_its_facts(finished_home, own, what_if, typed):
    changed, chances = scores_of(finished_home, [trial("a")], what_if).table.iloc[0], own[0].prob_approval
    assert changed.prob_before == chances["sparse"]
    assert changed.prob_approval == chances[typed] != changed.prob_before
    assert changed.prob_change == pytest.approx(changed.prob_approval - changed.prob_before)
    assert changed.get("prob_started") == (chances["started"] if typed == "unsafe" else None)


def test_a_phase_3_that_a_what_if_starts_is_a_company_s(finished_home, giant):
    rows = [trial("a", sponsors=giant), trial("b", sponsors="Newco", sponsor_types="academic")]
    states = scores_of(finished_home, rows, {"phase3": "started"}).states
    assert states.late_company_count.tolist() == [1, 1]
    assert states.late_large_standing[0] == 1
    assert states[["sites", "randomized"]].isna().all(axis=None)


@pytest.fixture(scope="module")
def registry_home(made_once):
    """Of a simulated extract like a public one: few known results, and failures that are inferred from silence."""

    def make(home):
        p2app("simulate", home / "extract", "--seed", 7, "--scale", 0.05, "--regime", "registry")
        publish_tables(home / "extract", home)

    return made_once("registry-home", make)


@pytest.mark.parametrize("home", ["finished_home", "registry_home"])
def test_better_news_never_gives_any_pair_a_lower_chance(request, home):
    result = StoredResult.open(request.getfixturevalue(home))
    forecast = result.read("forecast/forecast")
    sheet = read_sheet(forecast[KEY], result.cutoff.snapshot)

    def chances(**what_if):
        return score_sheet(sheet, result, what_if).table[CHANCES]

    # Where phase 3 is over, `started` adds a trial that the readouts do not.
    is_over = forecast.stage.isin(["Phase 3 ended", "Filed"])
    started = chances(phase3="started").mask(is_over, axis=0)
    for name, running in (("readout", forecast[CHANCES]), ("phase3", started)):
        positive, unreported, negative = (chances(**{name: word}) for word in ("positive", "unreported", "negative"))
        for better, worse in ((positive, unreported), (unreported, negative), (positive, running), (running, negative)):
            assert not (better < worse - 2e-6).any(axis=None)
        assert (positive > negative).mean(axis=None) > 0.8


@pytest.mark.parametrize(
    ("rows", "what_if", "message"),
    [
        ([{"drug": "x"}], None, "column indication: this required column is missing"),
        ([{"drug": "x", "indication": "Asthm"}], None, "row 1, column indication: 'Asthm' .* Did you mean 'Asthma'"),
        ([trial("x", result="great")], None, "column outcomes: 'great' is not one of positive"),
        ([trial("x", **{"Trial result": "great"})], None, "'great' is not one of positive"),
        ([trial("x", phase=None)], None, "column phase: the cell is empty"),
        ([trial("x", end_date="2016-01-01")], None, "is before the trial's start_date"),
        ([trial("x", end_date="2150-01-01", status="completed")], None, "is in the future"),
        ([trial("x", value=1), trial("X", phase="1", value=2)], None, "row 2, column value: .* differs from an"),
        ([{"drug": "x", "indication": "Asthma", "phase": "2", "value": 1000}] * 2, None, "row 2, .* second amount"),
        ([trial("x")], {"filing": "2150-01-01"}, "cannot be dated after"),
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


def test_a_workbook_as_people_fill_it_in_gives_what_a_clean_sheet_does(finished_home, own, tmp_path):
    with Workbook(tmp_path / "mine.xlsx") as book:
        sheet, day = book.add_worksheet(), book.add_format({"num_format": "yyyy-mm-dd"})
        sheet.write_row(0, 0, ["Drug", "Indication", "Phase", "Start date", "End date", "Value"])
        sheet.write_row(1, 0, ["a", "Asthma", 2, None, "2018-11-30", "$1,000"])
        sheet.write(1, 3, 2018, day)
        sheet.write_row(2, 0, ["Total", None, None, None, None, "$1,000"])
    result = StoredResult.open(finished_home)
    scores = score_sheet(read_sheet(tmp_path / "mine.xlsx", result.cutoff.snapshot), result)
    assert scores.table.prob_approval.tolist() == [own[0].prob_approval["rough"]]
    assert scores.pairs.value.tolist() == [1000]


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
