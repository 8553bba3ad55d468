import pytest

from tests.importers.public.registry_files import ASTHMA, fda, imported, labels, trial, write_files

SILENT = ("failed", "2015-03-11")
LISTED = {"list.csv": fda(("zorbatinib", "Asthma", "04/23/2016"))}


def outcome(tmp_path, files):
    return labels(imported(tmp_path, [trial()], files)[0])[ASTHMA]


def test_own_approvals_overrule_the_regulators_and_keep_their_precision(tmp_path):
    files = LISTED | {
        "drugs.csv": "name,synonyms\nZorbatinib,Zorbex|ACM-1234\n",
        "mine.csv": "Drug;Disease;Approval date\nZorbex;severe asthma;March 2014\nZorbex;Gout;2015\n",
    }
    extract, report = imported(tmp_path, [trial(drug="ACM1234")], files)
    assert labels(extract) == {ASTHMA: ("approved", "2014-03-31")}
    assert report.tables["reports/outcomes.csv"]["date_precision"].tolist() == ["month"]
    assert report.tables["reports/unmatched_outcomes.csv"][["row", "indication"]].to_numpy().tolist() == [[3, "Gout"]]


@pytest.mark.parametrize("header", ["Outcome", "Status", "Result", "Decision", "Verdict"])
def test_a_row_that_says_failed_is_a_failure(tmp_path, header):
    files = {"mine.csv": f"Drug,Indication,Date,{header}\nZorbatinib,Asthma,2013-05-20,failed\n"}
    assert outcome(tmp_path, files) == ("failed", "2013-05-20")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("readouts.csv", "Drug,Indication,Date,Note\nZorbatinib,Asthma,2014-05-20,Phase 3 data\n"),
        ("readouts.csv", "Drug,Indication,Date\nZorbatinib,Asthma,2014-05-20\n"),
        ("readouts.csv", "Drug,Indication,Date,Status\nZorbatinib,Asthma,Q3 2014,expected\n"),
        ("approvals.csv", "Drug,Indication,Date,Approved\nZorbatinib,Asthma,2014-05-20,no\n"),
        ("approvals.csv", "Drug,Indication,Approval date,Verdict\nZorbatinib,Asthma,2014-05-20,rejected\n"),
        ("approvals.csv", "Drug,Indication,Date,Verdict\nZorbatinib,Asthma,2014-05-20,rejected\n"),
    ],
)
def test_a_table_that_does_not_say_approved_approves_nothing_and_is_listed(tmp_path, name, text):
    extract, report = imported(tmp_path, [trial()], {name: text})
    assert labels(extract)[ASTHMA] == SILENT
    assert "add a column status" in report.tables["reports/unused_files.csv"].loc[0, "reason"]


def test_an_empty_status_is_no_approval(tmp_path):
    text = "drug,indication,date,status\nZorbatinib,Asthma,2014,\nOther,Gout,2014,failed\n"
    extract, report = imported(tmp_path, [trial()], {"mine.csv": text})
    assert labels(extract)[ASTHMA] == SILENT
    assert report.tables["reports/unmatched_outcomes.csv"].loc[0, "reason"] == "no status"


@pytest.mark.parametrize(("first", "second"), [(2013, 2014), (2014, 2013)])
def test_of_two_files_the_earliest_approval_counts(tmp_path, first, second):
    row = "drug,indication,status,date\nZorbatinib,Asthma,approved,{}-05-20\n"
    assert outcome(tmp_path, {"a.csv": row.format(first), "b.csv": row.format(second)}) == ("approved", "2013-05-20")


def test_a_row_without_a_date_leaves_the_regulators(tmp_path):
    files = LISTED | {"mine.csv": "drug,indication,status,date\nZorbatinib,Asthma,approved,\n"}
    assert outcome(tmp_path, files) == ("approved", "2016-04-23")


def test_an_approval_after_the_snapshot_leaves_the_pair_as_it_seemed_then(tmp_path):
    files = LISTED | {"mine.csv": "drug,indication,status,date\nZorbatinib,Asthma,approved,2024-05-20\n"}
    assert outcome(tmp_path, files) == SILENT


def test_a_correction_can_keep_a_silent_pair_active(tmp_path):
    write_files(
        tmp_path / "out/corrections", {"outcomes.csv": "drug,indication,status,date\nzorbatinib,Asthma,active,\n"}
    )
    pairs = imported(tmp_path, [trial()], LISTED)[0].pairs
    assert pairs.loc[0, ["status", "outcome_basis"]].tolist() == ["active", "recorded"]
