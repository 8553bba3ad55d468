import pandas as pd
import pytest
from click.testing import CliRunner

from p2app_orchestration.cli.main import main
from p2app_orchestration.sources.simulator.industry import simulate
from p2app_orchestration.tables.extract import read_extract
from tests.importers.challenge_files import challenge_rows, write_challenge_files
from tests.tables.small_extract import contents

HEADER = "row_id,DrugKey,indicationkey,intClinicalTrialID,intphaseendyear,intpriorapproval,strSponsor,intduration"
TRAINING = [f"{HEADER},outcome", "1,d1,i1,t1,2010,[],[A|(N/A)|()],100,1", "2,d2,i1,t2,1900,['0'],\"B, Inc.\",-3,0"]
TEST = [HEADER, "7,d3,i1,t3,2018,['0'],[C],300"]


@pytest.fixture
def run(tmp_path):
    def run(training=TRAINING, test=TEST):
        paths = [tmp_path / "train.csv", tmp_path / "test.csv"]
        for path, lines in zip(paths, (training, test), strict=True):
            path.write_text("\n".join(lines) + "\n")
        return CliRunner().invoke(main, ["import", "challenge", *map(str, paths), "--out", str(tmp_path / "out")])

    return run


def test_every_row_of_a_simulated_challenge_comes_through(tmp_path):
    source = simulate(seed=2, scale=0.01).extract
    files = map(str, write_challenge_files(source, tmp_path))
    result = CliRunner().invoke(
        main, ["import", "challenge", *files, "--out", f"{tmp_path}/out", "--source", "simulated"]
    )
    assert result.exit_code == 0, result.output
    extract, expected = read_extract(tmp_path / "out"), challenge_rows(source, 2015).set_index("row_id").sort_index()
    rows = extract.trial_pairs.merge(extract.trials.drop(columns="status")).merge(extract.pairs).merge(extract.drugs)
    rows = rows.set_index("row_id").sort_index()
    same = ["trial_id", "end_year", "prior_approval", "duration_days", "sponsor_phase2_trials", "name", "countries"]
    same += ["media", "outcomes", "sponsors", "mechanisms", "attributes", "actual_accrual"]
    pd.testing.assert_frame_equal(rows[same], expected[same], check_dtype=False)
    assert rows.status.tolist() == expected.status.where(expected.is_training, "withheld").tolist()
    assert set(rows.split) == {"train", "test"}
    assert (extract.presplit_cutoff, extract.is_simulated) == (2015, True)
    assert rows[["start_date", "end_date", "outcome_date"]].isna().all(axis=None)


def test_the_files_own_codes_are_understood_and_a_refused_import_changes_nothing(run, tmp_path):
    assert "'-3' is negative" in run().output
    before = contents(tmp_path / "out")
    assert run(test=[HEADER]).exit_code == 1
    assert contents(tmp_path / "out") == before
    extract = read_extract(tmp_path / "out")
    assert extract.trial_pairs.prior_approval.tolist() == [1, 0, 0]
    assert extract.trial_pairs.end_year.fillna(0).tolist() == [2010, 0, 2018]
    assert extract.trials.sponsors.tolist() == ["A", "B, Inc.", "C"]


def test_test_rows_keep_their_ids_when_they_repeat_or_collide_with_training_rows(run, tmp_path):
    run(test=[*TEST, "1,d3,i1,t3,2018,[],[C],300"])
    rows = read_extract(tmp_path / "out").trial_pairs
    assert rows.row_id.tolist() == ["train-1", "train-2", "1", "7"]
    assert rows.prior_approval.tolist() == [1, 0, 1, 0]


def test_a_test_pair_never_trains_and_test_labels_are_never_read(run, tmp_path):
    result = run(test=[TRAINING[0], "7,d1,i1,t3,2018,[],[C],300,1"])
    assert "Training rows left out: 1" in result.output
    assert read_extract(tmp_path / "out").pairs.status.tolist() == ["withheld", "failed"]


def test_disagreeing_rows_unite_their_lists_and_vote_on_the_rest(run, tmp_path):
    run(training=[*TRAINING, "3,d1,i2,t1,2010,[],[Z],200,0", "4,d1,i3,t1,2010,[],[A],200,0"])
    trial = read_extract(tmp_path / "out").trials.iloc[0]
    assert (trial.sponsors, trial.duration_days) == ("A|Z", 200)
    assert len(pd.read_csv(tmp_path / "out/reports/disagreements.csv")) == 2


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"test": [HEADER.lower() + ",intoutcomeyear", TEST[1] + ",2019"]}, "test.csv, column intoutcomeyear"),
        ({"training": TEST, "test": TRAINING}, "Give the training file first"),
        ({"test": TRAINING}, "none is left to train on"),
        ({"test": [HEADER]}, "no rows"),
        ({"test": [*TEST, "7,d4,i1,t4,2018,[],[C],1"]}, "row 3, column row_id: '7' is a duplicate of row 2"),
        ({"test": [HEADER, "7,d4,i1,t4,2018,maybe,[C],1"]}, "row 2, column intpriorapproval"),
        ({"training": [*TRAINING, "3,d1,i1,t9,2010,[],[A],1,0"]}, "row 4, column outcome: '0' contradicts"),
    ],
)
def test_files_that_cannot_be_used_are_refused(run, files, message):
    result = run(**files)
    assert result.exit_code == 1
    assert message in result.output
