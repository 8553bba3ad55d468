import json
import zipfile

import pandas as pd
import pytest

from p2app_orchestration.importers import input_files
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.extract import read_extract
from tests.command_line import p2app
from tests.importers.public.registry_files import (
    aact_texts,
    as_json,
    import_files,
    imported,
    labels,
    save,
    trial,
    write_files,
)
from tests.tables.small_extract import contents

TRIALS = [
    trial(1, phase="PHASE1/PHASE2", p_value="0.01", results_on="2012-09-01", title='A "quoted" | study'),
    trial(2, "Veltuximab", "Schizophrenia", status="TERMINATED", why_stopped="Slow accrual"),
    trial(3, status="ACTIVE_NOT_RECRUITING", end="2023-01-01", end_type="ESTIMATED", patients_type="ESTIMATED"),
]
RECORDS = [as_json(trial) for trial in TRIALS]
SINGLE_FILES = {f"{number}.json": json.dumps(record) for number, record in enumerate(RECORDS)}


def zipped(path, texts):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in texts.items():
            archive.writestr(name, text)
    return path


def as_parquet(folder):
    for path in list(write_files(folder, aact_texts(TRIALS)).iterdir()):
        pd.read_csv(path, sep="|").to_parquet(path.with_suffix(".parquet"))
        path.unlink()
    return folder


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return imported(tmp_path_factory.mktemp("page"), TRIALS)[0]


@pytest.mark.parametrize(
    "write",
    [
        lambda path: write_files(path, aact_texts(TRIALS)),
        lambda path: write_files(path, aact_texts(TRIALS[::-1], old_spelling=True)),
        lambda path: zipped(path.with_suffix(".zip"), aact_texts(TRIALS)),
        lambda path: write_files(path, {name: f"{text}  \n" for name, text in aact_texts(TRIALS).items()}),
        as_parquet,
        lambda path: write_files(path, SINGLE_FILES),
        lambda path: zipped(path.with_suffix(".zip"), SINGLE_FILES),
        lambda path: write_files(path, {"ctg-studies.json": json.dumps(RECORDS)}),
    ],
)
def test_every_form_of_the_registry_gives_the_same_extract(tmp_path, expected, write):
    found, _ = import_files(tmp_path, [write(tmp_path / "other")])
    assert list(expected.trials["status"]) == ["completed", "terminated", "ongoing"]
    assert found.snapshot == expected.snapshot
    for table in ("drugs", "indications", "pairs", "trials", "trial_pairs"):
        pd.testing.assert_frame_equal(getattr(found, table), getattr(expected, table))


def test_the_newest_record_wins_but_a_few_new_ones_do_not_move_the_snapshot(tmp_path):
    newer = trial(1, sponsor="Buyer", updated="2025-01-01")
    extract, _ = imported(tmp_path, [newer], aact_texts(TRIALS))
    assert (str(extract.snapshot), extract.trials.loc[0, "sponsors"]) == ("2022-06-01", "Buyer")


def test_corrections_survive_a_new_import_and_take_effect(tmp_path):
    trials = [trial(1), trial(2, "The Blue Pill Of Ours", "Wheeze"), trial(3, "Veltuximab")]
    save(tmp_path, *imported(tmp_path, trials))
    assert "The Blue Pill" in (tmp_path / "out/reports/unmatched_interventions.csv").read_text()
    corrections = {
        "drug_names.csv": "text,drug\nthe blue pill of ours,Zorbatinib\nveltuximab,\n",
        "conditions.csv": "text,disease\nwheeze,asthma\n",
        "outcomes.csv": "drug,indication,status,date,evidence\nzorbatinib,Asthma,approved,2015-05-05,PMDA\n",
    }
    write_files(tmp_path / "out/corrections", corrections)
    save(tmp_path, *imported(tmp_path, trials))
    extract = read_extract(tmp_path / "out")
    assert labels(extract) == {("zorbatinib", "Asthma"): ("approved", "2015-05-05")}
    assert list(extract.trial_pairs["trial_id"]) == ["NCT00000001", "NCT00000002"]
    assert all((tmp_path / "out/corrections" / name).read_text() == text for name, text in corrections.items())


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("cut.json", json.dumps(RECORDS)[:-40], "cut off"),
        ("odd.json", '{"protocolSection": {"identificationModule": []}}', "study 1"),
        ("cut.zip", "PK\x03\x04", "cut off"),
        ("cut.xlsx", "PK\x03\x04", "cut off"),
        ("orphans.xls", "<html><table><tr><td>Generic Name", "web page"),
        ("mine.csv", "drug,indication,date\nzorbatinib,Asthma,soon\n", "row 2, column date"),
        ("mine.csv", "drug,indication,date\nzorbatinib,Asthma,03/04/2015\n", "--date-order"),
        ("mine.csv", "drug,indication,status\nzorbatinib,Asthma,approved\n", "column date"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        import_files(
            tmp_path, [write_files(tmp_path / "in", SINGLE_FILES), write_files(tmp_path, {name: content}) / name]
        )


def test_a_refused_import_leaves_the_extract_as_it_was(tmp_path):
    command = ["import", "public", write_files(tmp_path / "in", SINGLE_FILES), "--out", tmp_path / "out"]
    p2app(*command)
    before = contents(tmp_path / "out")
    write_files(tmp_path / "in", {"cut.json": "{"})
    assert "cut.json" in p2app(*command, succeeds=False)
    assert contents(tmp_path / "out") == before


def test_a_cut_off_or_missing_aact_table_is_refused(tmp_path):
    texts = aact_texts(TRIALS)
    folder = write_files(tmp_path / "in", texts | {"studies.txt": texts["studies.txt"][:-60]})
    with pytest.raises(InputError, match=r"studies\.txt: the table is cut off"):
        import_files(tmp_path, [folder])
    (folder / "conditions.txt").unlink()
    with pytest.raises(InputError, match="table conditions is missing"):
        import_files(tmp_path, [folder])


def test_a_zip_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(input_files, "MAX_ZIP_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="limit of 1,000 bytes when unpacked"):
        import_files(tmp_path, [zipped(tmp_path / "aact.zip", aact_texts(TRIALS))])


def test_other_files_in_a_folder_are_listed_and_an_extract_in_it_is_not_read(tmp_path):
    save(tmp_path, *imported(tmp_path, TRIALS, {"README.txt": "Downloaded, at last,\nin June\n"}))
    _, report = import_files(tmp_path, [tmp_path])
    assert report.tables["reports/unused_files.csv"]["file"].tolist() == [str(tmp_path / "in/README.txt")]
    assert "README.txt: not recognised" in "".join(report.lines)
