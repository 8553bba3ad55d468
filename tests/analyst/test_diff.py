"""`p2app diff` between cutoffs, versions of an extract, and homes."""

import json
import shutil

import pandas as pd
import pytest

from p2app_orchestration.storage.results import MODEL_FOLDER
from p2app_orchestration.tables.extract import make_extract, read_extract, write_extract
from tests.analyst.own_assets import publish_tables
from tests.command_line import p2app

PAIR = ["drug_id", "indication_id"]
ODD_NAME = "=1+1 [bold]\x1b[2J"


def diff(tmp_path, *arguments):
    """What is printed, and the CSV."""
    printed = p2app("diff", *arguments, "--out", tmp_path / "diff.csv")
    return printed, pd.read_csv(tmp_path / "diff.csv", dtype=dict.fromkeys(PAIR, "str")).set_index(PAIR)


def forecast_of(home, year):
    return pd.read_csv(home / "results" / str(year) / "forecast.csv").set_index(PAIR)


def edited_pairs(home):
    """Open pairs by what is done to them. Each has a drug of its own among them, and no phase 3 trial."""
    forecast = forecast_of(home, 2019).reset_index().drop_duplicates("drug_id")
    early = forecast[(forecast.stage == "Phase 2 ended") & (forecast.prob_approval > 0.05)].set_index(PAIR).index
    return dict(zip(["approved", "failed", "removed", "filed", "readout", "unlinked", "resized"], early, strict=False))


def edited_tables(extract, edited):
    pairs, trials = extract.pairs.set_index(PAIR), extract.trials.copy()
    links = extract.trial_pairs[["trial_id", *PAIR]].set_index(PAIR).sort_index()
    for status in ("approved", "failed"):
        pairs.loc[edited[status], ["status", "outcome_date"]] = status, pd.Timestamp("2019-07-01")
    pairs.loc[edited["filed"], "filing_date"] = pd.Timestamp("2019-06-01")
    trials.loc[trials.trial_id.isin(links.trial_id[[edited["resized"]]]), "sites"] = 999.0
    readout = trials.query("phase == '3' and end_date.notna() and sponsors.notna()").tail(1)
    readout = readout.assign(trial_id="007", status="completed", start_date=pd.Timestamp("2019-01-01"))
    readout = readout.assign(
        end_date=pd.Timestamp("2019-06-01"), outcomes="Completed, Positive outcome/primary endpoint(s) met"
    )
    links = links.drop([edited["removed"], edited["unlinked"]]).reset_index()
    links.loc[len(links)] = [*edited["readout"], "007"]
    drugs = extract.drugs.assign(name=extract.drugs.name.mask(extract.drugs.drug_id == edited["readout"][0], ODD_NAME))
    return {
        "drugs": drugs,
        "indications": extract.indications,
        "pairs": pairs.drop(edited["removed"]).reset_index(),
        "trials": pd.concat([trials, readout], ignore_index=True),
        "trial_pairs": links,
    }


@pytest.fixture(scope="module")
def refreshed_home(made_once, finished_home, small_extract):
    """The finished home after a run of the live cutoff on an edited extract. Only what `diff` reads is made."""

    def make(home):
        shutil.copytree(finished_home, home, ignore=shutil.ignore_patterns("dagster", "store"))
        extract = read_extract(small_extract)
        tables = edited_tables(extract, edited_pairs(finished_home))
        write_extract(make_extract(extract.snapshot, extract.source, tables), home / "extract")
        publish_tables(home / "extract", home)

    return made_once("refreshed-home", make)


def test_between_cutoffs_pairs_leave_by_their_outcome_and_the_steps_add_up(finished_home, small_extract, tmp_path):
    printed, table = diff(tmp_path, "--home", finished_home)
    before, after = forecast_of(finished_home, 2015), forecast_of(finished_home, 2019)
    left, entered = (table[table.change == change] for change in ("left", "entered"))
    assert set(left.index) == set(before.index) - set(after.index)
    assert set(entered.index) == set(after.index) - set(before.index)
    statuses = pd.read_csv(small_extract / "pairs.csv").set_index(PAIR).status
    assert left.cause.str.lower().tolist() == statuses[left.index].tolist()
    assert set(entered.cause) == {"First trial began"}
    kept = table.dropna(subset="prob_change")
    change = (after.prob_approval - before.prob_approval)[kept.index].to_numpy()
    assert kept.prob_change.to_numpy() == pytest.approx(change, abs=1e-5)
    assert kept.filter(like="from: ").sum(axis=1).to_numpy() == pytest.approx(change, abs=1e-4)
    assert kept[["news", "ageing", "refitting"]].sum(axis=1).to_numpy() == pytest.approx(change, abs=1e-5)
    quiet = kept[kept.detail.isna()]
    assert quiet.ageing.mean() < 0
    assert quiet.news.abs().mean() < kept.news.abs().mean() / 2
    assert (kept.prob_change[kept.change == "steady"].abs() < 0.02).all()
    assert set(table.data) == {"simulated"}
    assert p2app("diff", 2019, 2015, "--home", finished_home).splitlines()[:-1] == printed.splitlines()[:-1]


def test_each_edit_of_an_extract_is_named_as_the_cause(refreshed_home, finished_home, tmp_path):
    printed, table = diff(tmp_path, 2019, "--home", refreshed_home)
    rows = {edit: table.loc[pair] for edit, pair in edited_pairs(finished_home).items()}
    assert {edit: row.cause for edit, row in rows.items()} == {
        "approved": "Approved",
        "failed": "Failed",
        "removed": "No longer in the extract",
        "filed": "Filed",
        "readout": "New trial",
        "unlinked": "Trial removed or redated",
        "resized": "Trial edited",
    }
    assert rows["filed"].detail == "filing date: none to 2019-06-01"
    assert "differs in sites" in rows["resized"].detail
    assert rows["readout"].change == "moved"
    assert rows["readout"].detail == "phase 3 trial 007 is new"
    assert rows["readout"]["from: Phase 3 results"] > 0
    assert rows["readout"].news > 10 * abs(rows["readout"].refitting)
    assert table.ageing.abs().max() < 2e-6
    assert table.cause.mode().item() == "Refitting"
    assert rows["readout"].drug == f"'{ODD_NAME}"
    assert "=1+1 [bold]" in printed
    assert "\x1b[2J" not in printed


def test_two_homes_compared_the_other_way_round_give_the_opposite_causes(refreshed_home, finished_home, tmp_path):
    p2app("diff", refreshed_home, finished_home / "results" / "2019", "--out", tmp_path / "diff.xlsx")
    causes = pd.read_excel(tmp_path / "diff.xlsx", engine="calamine").set_index(PAIR).cause
    assert [causes[pair] for pair in edited_pairs(finished_home).values()] == [
        *("Open again", "Open again", "New in the extract", "Filed"),
        *("Trial removed", "Trial added or redated", "Trial edited"),
    ]


def test_pairs_are_matched_by_their_ids_and_a_changed_setting_is_named(finished_home, tmp_path):
    result = finished_home / "results" / "2019"
    other = shutil.copytree(result, tmp_path / "other")
    for path in other.glob(f"{MODEL_FOLDER}/*/*.parquet"):
        if "pair_id" in (table := pd.read_parquet(path)):
            table.assign(pair_id=table.pair_id + 1).iloc[::-1].to_parquet(path, index=False)
    provenance = json.loads((other / "provenance.json").read_text())
    provenance["settings"]["seed"] = 5
    del provenance["checksums"]
    (other / "provenance.json").write_text(json.dumps(provenance))
    printed, table = diff(tmp_path, other, "--home", finished_home, "--points", 0)
    assert "seed went from 5 to 0" in printed
    assert "No pair entered, left or moved" in printed
    assert table.cause.isna().all()


def test_the_list_shows_replaced_results(refreshed_home):
    lines = p2app("diff", "--list", "--home", refreshed_home).splitlines()
    assert [" ".join(line.split()[:3]) for line in lines] == [
        *("current cutoff 2015", "replaced cutoff 2019", "current cutoff 2019")
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["2015"], "has replaced no other"),
        (["2015", "2017"], "It has results for 2015, 2019"),
        (["2015", "nowhere"], "nowhere is not a result"),
        (["--out", "diff.txt"], "expected a .csv or .xlsx file"),
    ],
)
def test_a_mistake_is_named(finished_home, arguments, message):
    assert message in p2app("diff", *arguments, "--home", finished_home, succeeds=False)


def test_a_result_is_neither_overwritten_nor_read_in_part(finished_home, tmp_path):
    result = shutil.copytree(finished_home / "results" / "2015", tmp_path / "result")
    assert "is a result" in p2app("diff", result, result, "--out", result / "forecast.csv", succeeds=False)
    shutil.rmtree(result / MODEL_FOLDER)
    assert "missing or damaged" in p2app("diff", result, result, succeeds=False)
