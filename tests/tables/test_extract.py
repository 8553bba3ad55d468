import subprocess
import sys
from dataclasses import replace
from datetime import date
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from p2app_orchestration.cli.main import main
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.tables import EXTRACT_TABLES
from p2app_orchestration.tables.extract import make_extract, read_extract, write_extract
from p2app_orchestration.tables.layout import extract_files
from tests.tables.small_extract import FILES, assert_same_tables, contents, write_small_extract


@pytest.fixture(scope="module")
def extract(tmp_path_factory):
    return read_extract(write_small_extract(tmp_path_factory.mktemp("clean")))


def test_every_declared_column_is_there_and_typed(extract):
    assert all(list(getattr(extract, table.name)) == table.column_names for table in EXTRACT_TABLES)
    assert extract.trials[["sites", "end_date", "gender"]].dtypes.astype(str).tolist() == [
        "float64",
        "datetime64[us]",
        "str",
    ]


def test_rows_are_numbered_in_key_order_with_integers_by_value(extract):
    rows = extract.trial_pairs[["row_id", "trial_id", "drug_id"]].to_numpy().tolist()
    assert rows == [["1", "T1", "2"], ["2", "T1", "10"], ["3", "T2", "10"]]


def test_the_order_of_rows_changes_nothing(extract, tmp_path):
    tables = {name[:-4]: text.splitlines() for name, text in FILES.items() if name.endswith(".csv")}
    flipped = {name: "\n".join([lines[0], *lines[:0:-1]]) for name, lines in tables.items()}
    assert_same_tables(read_extract(write_small_extract(tmp_path, **flipped)), extract)


def test_known_values_get_their_canonical_spelling(extract, tmp_path):
    edits = {"trials": ('Breast,"Completed, Outcome', 'BREAST,"completed,outcome'), "indications": ("Onc", "onc")}
    assert_same_tables(read_extract(write_small_extract(tmp_path, pairs=("approved", " Approved"), **edits)), extract)


def test_ids_that_lost_their_zeros_in_one_table_still_join(tmp_path):
    extract = read_extract(write_small_extract(tmp_path, drugs=("\n2,", "\n002,"), pairs=("I2", "i2")))
    assert extract.pairs[["drug_id", "indication_id"]].to_numpy().tolist() == [
        ["002", "I1"],
        ["10", "I1"],
        ["10", "I2"],
    ]


def test_check_reports_all_problems_together_and_changes_no_file(tmp_path):
    write_small_extract(
        tmp_path,
        indications=None,
        drugs=FILES["drugs.csv"] + "2,again,\n",
        pairs="drug_id,indication_id,status,outcome_date\n2,I1,approved,2021-01-01\n10,I1,won,\n99,I1,failed,\n",
        trials="trial_id,phase,status,start_date,end_date,sponsors\nT1,2,completed,2013-01-15,2012-06-20,A\n",
    )
    before = contents(tmp_path)
    result = CliRunner().invoke(main, ["check", str(tmp_path)])
    assert result.exit_code == 1
    for message in [
        "table indications is missing",
        "drugs.csv, row 4, column drug_id: '2' is a duplicate of row 2",
        "pairs.csv, row 2, column outcome_date: '2021-01-01' is after the snapshot",
        "pairs.csv, row 3, column status: 'won' is not one of approved, failed, active",
        "pairs.csv, row 4, column drug_id: '99' is not in drugs.csv",
        "trials.csv, column disease_types: this required column is missing",
        "trials.csv, row 2, column end_date: '2012-06-20' is before the trial's start_date",
        "trial_pairs.csv, row 2, column trial_id: 'T2' is not in trials.csv",
        "trial_pairs.csv, row 2, column drug_id + indication_id: '10, I2' is not in pairs.csv",
    ]:
        assert message in result.output
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"extract": None}, "extract.toml: missing"),
        ({"extract": "source = 'x'"}, "snapshot is missing"),
        ({"extract": "snapshot = 1 July"}, "extract.toml.*line 1"),
        ({"extract": "snapshot = 2019-07-01\ndate-order = 'day-first'"}, "is it date_order"),
        ({"extract": "snapshot = 2019-07-01\npresplit_cutoff = 2015"}, "column split"),
        ({"pairs": ("active", "withheld")}, "'withheld' is not one of"),
        ({"trials": ("2012-06-20", "2020-06-20")}, "after the snapshot"),
        ({"trials": (",1/2,", ",,")}, "row 3, column phase: the cell is empty"),
        ({"trial_pairs": "trial_id,drug_id,indication_id\n"}, "no rows"),
        (
            {"trial_pairs": "trial_id,drug_id,indication_id,row_id\nT1,2,I1,5\nT1,10,I1,5\n"},
            "row_id: '5' is a duplicate",
        ),
        ({"trial_pairs": "trial_id,drug_id,indication_id,row_id\nT1,2,I1,5\nT1,10,I1,\n"}, "row 3, column row_id"),
    ],
)
def test_an_impossible_extract_is_refused(tmp_path, edits, message):
    with pytest.raises(InputError, match=message):
        read_extract(write_small_extract(tmp_path, **edits))


def test_what_the_cohort_rules_drop_is_no_error(tmp_path):
    trials = "trial_id,phase,status,end_date,sponsors,disease_types\nT1,2,completed,,,\nT2,2,ongoing,2021-05-01,A,B\n"
    assert read_extract(write_small_extract(tmp_path, pairs=("2016-03-25", ""), trials=trials)).warnings == ()


def test_untidy_dates_are_mended_with_a_warning(tmp_path):
    edits = {"pairs": ("active,", "active,2018-01-20"), "trials": ("2010-01-15", "2012-06")}
    extract = read_extract(write_small_extract(tmp_path, **edits))
    assert extract.pairs.outcome_date.count() == 1
    assert extract.trials.start_date[0] == extract.trials.end_date[0]
    assert len(extract.warnings) == 2


def test_two_files_for_one_table_are_refused(tmp_path):
    (write_small_extract(tmp_path) / "drugs.tsv").write_text("drug_id\n2\n")
    with pytest.raises(InputError, match=r"drugs\.csv and drugs\.tsv"):
        read_extract(tmp_path)


def test_the_date_order_comes_from_the_manifest_or_the_option(tmp_path):
    write_small_extract(tmp_path, pairs=("2016-03-25", "03/04/2016"))
    assert CliRunner().invoke(main, ["check", str(tmp_path)]).exit_code == 1
    assert CliRunner().invoke(main, ["check", str(tmp_path), "--date-order", "day-first"]).exit_code == 0
    (tmp_path / "extract.toml").write_text('snapshot = "2019-07-01"\ndate_order = "month-first"', encoding="utf-16")
    assert read_extract(tmp_path).pairs.outcome_date[0] == pd.Timestamp("2016-03-04")


def test_an_unknown_outcome_is_a_warning_until_the_user_says_what_it_means(extract, tmp_path):
    write_small_extract(tmp_path, trials=("Completed, Outcome unknown", "No idea"), drugs=("drug_id", "Compound"))
    (tmp_path / "corrections").mkdir()
    (tmp_path / "corrections/headers.csv").write_text("table,header,means\ndrugs,Compound,drug_id\n")
    assert "row 2, column outcomes: 'No idea'" in CliRunner().invoke(main, ["check", str(tmp_path)]).stderr
    (tmp_path / "corrections/values.csv").write_text(
        'column,value,means\noutcomes,no idea,"Completed, Outcome unknown"'
    )
    assert read_extract(tmp_path).warnings == ()
    assert_same_tables(read_extract(tmp_path), extract)
    assert set(extract_files(tmp_path)) == {tmp_path / name for name in contents(tmp_path)}


def test_finding_an_extracts_files_does_not_load_pandas():
    code = "import sys, p2app_orchestration.tables.layout; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_frames_in_memory_are_conformed_like_files(extract):
    tables = {
        table.name: getattr(extract, table.name).dropna(axis="columns", how="all")[::-1] for table in EXTRACT_TABLES
    }
    tables["drugs"] = tables["drugs"].astype({"drug_id": int})
    tables["trial_pairs"] = tables["trial_pairs"].drop(columns="row_id")
    assert_same_tables(make_extract(extract.snapshot, "", tables), extract)


def test_a_written_extract_reads_back_the_same_in_either_format(extract, tmp_path):
    extract = replace(extract, drugs=extract.drugs.assign(name=["=SUM(A1)", "'+x"]), source='a "b"')
    for file_format in ("csv", "parquet"):
        assert write_extract(extract, tmp_path, file_format=file_format) is None
        assert_same_tables(read_extract(tmp_path), extract)
    assert read_extract(tmp_path).source == 'a "b"'


def test_rewriting_keeps_the_users_files_and_drops_outdated_reports(extract, tmp_path):
    write_extract(extract, tmp_path, {"reports/old.txt": "old", "corrections/mine.csv": "blank"})
    (tmp_path / "corrections/mine.csv").write_text("edited")
    (tmp_path / "notes.txt").write_text("notes")
    write_extract(extract, tmp_path, {"corrections/mine.csv": "blank"})
    assert (tmp_path / "corrections/mine.csv").read_text() == "edited"
    assert (tmp_path / "notes.txt").exists()
    assert not (tmp_path / "reports/old.txt").exists()


def test_an_extract_that_a_user_made_is_set_aside_whole(extract, tmp_path):
    before = contents(write_small_extract(tmp_path))
    assert contents(write_extract(extract, tmp_path)) == before


def test_simulating_over_an_import_does_not_lose_it(extract, tmp_path):
    write_extract(replace(extract, source="Citeline"), tmp_path)
    assert read_extract(write_extract(replace(extract, source="simulated"), tmp_path)).source == "Citeline"


def test_tables_in_a_folder_that_is_no_extract_are_not_overwritten(extract, tmp_path):
    (tmp_path / "trials.csv").write_text("my export")
    with pytest.raises(InputError, match="not an extract"):
        write_extract(extract, tmp_path)
    assert contents(tmp_path) == {Path("trials.csv"): b"my export"}


def test_an_invalid_extract_is_not_written(extract, tmp_path):
    with pytest.raises(InputError, match="after the snapshot"):
        write_extract(replace(extract, snapshot=date(2001, 1, 1)), tmp_path / "new")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("failing_move", [4, 13])
def test_a_failure_midway_leaves_the_old_extract_as_it_was(extract, tmp_path, monkeypatch, failing_move):
    write_extract(extract, tmp_path)
    before, move, moves = contents(tmp_path), Path.replace, iter(range(100))

    def move_or_fail(origin, destination):
        if next(moves) == failing_move:
            raise OSError("disk full")
        return move(origin, destination)

    monkeypatch.setattr(Path, "replace", move_or_fail)
    with pytest.raises(OSError, match="disk full"):
        write_extract(replace(extract, snapshot=date(2020, 1, 1)), tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("header", ["result", "Results", "Trial Outcomes", "outcome"])
def test_results_under_a_usual_other_header_are_read(tmp_path, header):
    text = f"trial_id,phase,status,end_date,sponsor,disease_type,{header}\nT1,2,completed,2012-06-20,A,B,positive\n"
    trials = read_extract(write_small_extract(tmp_path, trials=text + "T2,2,terminated,,A,B,lack of efficacy\n")).trials
    assert trials.outcomes.tolist() == [
        "Completed, Positive outcome/primary endpoint(s) met",
        "Terminated, Lack of efficacy",
    ]


def test_a_start_that_is_only_a_year_may_hold_the_end(tmp_path):
    trials = read_extract(write_small_extract(tmp_path, trials=("2010-01-15", "2012"))).trials
    assert trials.start_date[0] == trials.end_date[0]
