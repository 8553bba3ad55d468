"""What is not understood, and the user's corrections."""

from p2app_orchestration.tables.extract import read_extract
from tests.command_line import p2app
from tests.importers.citeline.small_exports import BREAST, LUNG, links, outcomes
from tests.tables.small_extract import contents


def test_what_is_not_understood_is_reported_and_can_be_corrected(load):
    trials = [{"Trial Status": "Finished", "Trial Outcomes": "Went well", "Target Accrual": "about 40"}]
    extract, report = load(trials=trials)
    assert report.tables["reports/unknown_values.csv"].value.tolist() == ["Finished"]
    assert "Went well" in extract.warnings[0]
    assert any("'about 40' is not a number" in line for line in report.lines)
    values = (
        'column,value,means\nTrial Status,finished,Completed\noutcomes,Went well,"Completed, Early positive outcome"'
    )
    extract, _ = load(trials=trials, values=values)
    assert (extract.trials.status[0], extract.warnings) == ("completed", ())


def test_suggestions_serve_as_corrections_and_survive_a_new_import(write, tmp_path):
    write(trials=[{"Primary Tested Drug": "alfamab (iv)", "Disease": "Oncology: Lung, Non-Small Cell, Squamous"}])
    out, arguments = tmp_path / "out", ["import", "citeline", str(tmp_path), "--out", str(tmp_path / "out")]
    assert "cannot be run until" in p2app(*arguments)
    (out / "corrections/drug_names.csv").write_bytes((out / "reports/unmatched_drugs.csv").read_bytes())
    (out / "corrections/disease_names.csv").write_bytes((out / "reports/unmatched_diseases.csv").read_bytes())
    corrections = contents(out / "corrections")
    p2app(*arguments)
    assert links(read_extract(out)) == [("1", "5", LUNG)]
    assert contents(out / "corrections") == corrections
    assert not (out / "reports/unmatched_drugs.csv").exists()


def test_users_can_correct_outcomes_links_and_headers(load):
    extract, report = load(
        trials=[{"Centres": "12"}],
        headers="table,header,means\nciteline,Centres,Identified Sites\n",
        pair_outcomes=f"drug_id;indication_id;status;outcome_date\n5;{LUNG};failed;\n5;{BREAST.upper()};;25.03.2015\n6;x;;\n",
        trial_links=f"trial_id;drug_id;indication_id\n1;5;{BREAST}\n",
    )
    assert outcomes(extract) == {LUNG: "failed", BREAST: "failed 2015-03-25"}
    assert links(extract) == [("1", "5", BREAST)]
    assert extract.trials.sites.tolist() == [12]
    assert any("row 4, column drug_id: '6' is not in the exports" in line for line in report.lines)
