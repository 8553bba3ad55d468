"""Which files and versions are read, and what comes through."""

import shutil
from datetime import date

import pandas as pd
import pytest

from p2app_orchestration.cohort.rules import filter_pairs
from p2app_orchestration.cohort.staging import join_extract, source_tables_of
from p2app_orchestration.importers.citeline.exports import read_exports
from p2app_orchestration.importers.citeline.importer import import_citeline
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.settings.cohort import CohortSettings
from p2app_orchestration.sources.simulator.industry import simulate
from p2app_orchestration.tables.extract import read_extract
from tests.command_line import p2app
from tests.importers.citeline.small_exports import BREAST, FEED, LUNG, TRIAL, links, outcomes
from tests.importers.citeline_exports import pharmaprojects_diseases, write_citeline_exports


def cohort_of(extract):
    """Each usable trial of each pair, with the pair's label and its date."""
    sources, settings = source_tables_of(extract), CohortSettings()
    joined = join_extract(sources, Cutoff(extract.snapshot.year, extract.snapshot), settings)
    tables = filter_pairs(sources, joined, extract.snapshot, settings)
    rows = tables["usable_trials"].merge(joined["pairs"]).merge(tables["pair_outcomes"], how="left", on="pair_id")
    return rows[["trial_id", "drug_id", "indication_id", "is_approved", "outcome_date"]]


def test_a_simulated_extract_survives_being_exported(tmp_path):
    source = simulate(seed=1, scale=0.01).extract
    exports = shutil.make_archive(tmp_path / "pull", "zip", write_citeline_exports(source, tmp_path / "in"))
    p2app("import", "citeline", exports, "--out", tmp_path / "out")
    extract, names = read_extract(tmp_path / "out"), pharmaprojects_diseases(source)
    assert extract.snapshot == source.snapshot
    pd.testing.assert_frame_equal(*(each.drugs.drop(columns=["synonyms", "modality"]) for each in (extract, source)))
    pd.testing.assert_frame_equal(*(each.trials.drop(columns="investigators") for each in (extract, source)))
    pairs = source.pairs.assign(indication_id=source.pairs.indication_id.map(names))
    pairs["expanded_access_date"] = extract.pairs.expanded_access_date
    pd.testing.assert_frame_equal(extract.pairs, pairs.sort_values(["drug_id", "indication_id"], ignore_index=True))
    true_links = {(trial, drug, names[indication]) for trial, drug, indication in links(source)}
    assert true_links <= set(links(extract))
    # Exports do not say which of a trial's drugs was tested in which of its diseases.
    drug_counts = source.trial_pairs.groupby("trial_id").drug_id.nunique()
    assert all(drug_counts[trial] > 1 for trial, _, _ in set(links(extract)) - true_links)
    expected = cohort_of(source).replace({"indication_id": names.to_dict()})
    found = cohort_of(extract).merge(expected, how="outer", indicator=True)
    assert len(expected) > 100
    assert (found._merge == "both").all()


def test_trials_link_by_synonym_and_only_to_pairs_that_exist_but_never_by_a_comparator(load):
    trials = [
        {"Primary Tested Drug": "alfamab; betanib", "Disease": f"{TRIAL['Disease']}; Oncology: Breast"},
        {"Trial ID": "2", "Primary Tested Drug": "ab 123"},
        {"Trial ID": "3", "Primary Tested Drug": "x", "Other Tested Drug": "Alfa"},
    ]
    extract, report = load(trials=trials, feed=[*FEED, {"drugId": "6", "drugPrimaryName": "betanib"}])
    assert links(extract) == [("1", "5", BREAST), ("1", "5", LUNG), ("1", "6", LUNG), ("2", "5", LUNG)]
    assert len(report.tables["reports/uncertain_links.csv"]) == 3


@pytest.mark.parametrize("header", ["Latest Change Date", "Last Updated", "Remark"])
def test_the_newest_version_of_a_drug_wins_although_the_older_is_fuller(write, tmp_path, header):
    write(trials=[{"Disease": "Asthma", "Last Modified Date": "2018/03/20"}], drugs=[], feed=[])
    headers = f"Citeline Drug ID,Generic Drug Name,Global Status,Drug Disease,Drug Country,{header}\n"
    (tmp_path / "2020.csv").write_text(headers + "7,alfamab,Phase II Clinical Trial,Asthma,USA,2020/01/15\n")
    (tmp_path / "2024.csv").write_text(headers + "7,alfamab,Discontinued,Asthma,,2024/05/20\n")
    extract, _ = import_citeline([tmp_path], tmp_path / "out")
    assert outcomes(extract) == {"Asthma": "failed"}
    assert extract.snapshot == (date(2018, 3, 20) if header == "Remark" else date(2024, 5, 20))


@pytest.mark.parametrize("modified", ["2019-06-15", None])
@pytest.mark.parametrize("mistyped", ["Primary Completion Date", "Last Modified Date"])
def test_one_mistyped_date_does_not_set_the_snapshot(load, modified, mistyped):
    ends = pd.date_range(end="2019-06-15", periods=30, freq="20D").date
    trials = [{"Trial ID": end, "Primary Completion Date": end, "Last Modified Date": modified} for end in ends]
    trials[0][mistyped] = "2026-03-01"
    assert load(trials=trials)[0].snapshot == date(2019, 6, 15)


def test_owner_synonyms_registry_number_and_the_day_of_the_results_come_through(load):
    trial = {"Protocol/Trial ID": "AB-7\nNCT01234567", "Primary Endpoints Reported Date": "2013-02-01"}
    extract, _ = load(trials=[trial], drugs=[{"Company": "Acme, Inc.\nLicensee Ltd"}])
    assert extract.drugs.loc[0, ["owner", "synonyms"]].tolist() == ["Acme, Inc.", "AB-123|Alfa"]
    assert extract.trials.loc[0, ["registry_id", "results_date"]].tolist() == [
        "NCT01234567",
        pd.Timestamp("2013-02-01"),
    ]


def test_every_visible_sheet_of_a_workbook_is_read_and_named(load, tmp_path):
    with pd.ExcelWriter(tmp_path / "pull.xlsx", engine="xlsxwriter") as book:
        for number, name in enumerate(["Results", "Results (2)", "Old"]):
            pd.DataFrame([TRIAL | {"Trial ID": number}]).to_excel(book, sheet_name=name, index=False)
        book.sheets["Old"].hide()
    extract, report = load(trials=[])
    assert extract.trials.trial_id.tolist() == ["0", "1"]
    assert "Read pull.xlsx, sheet Results (2)." in report.lines


def test_the_newest_version_of_a_trial_wins_in_any_order(load):
    versions = [{"Trial Status": "Terminated"}, {"Last Modified Date": "2018-01-20", "Identified Sites": "4"}]
    extract, _ = load(trials=[*versions, *(row | {"Trial ID": "2"} for row in versions[::-1])])
    assert extract.trials.status.tolist() == ["terminated"] * 2
    assert extract.trials.sites.isna().all()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"trials": []}, "No trials"),
        ({"drugs": [], "feed": []}, "No drugs"),
        ({"headers": "table,header,means\ntrial,Centres,sites"}, "headers.csv, row 2, column table: .* citeline"),
        ({"trials": [{"Primary Completion Date": "03/04/2012"}]}, "column Primary Completion Date.*--date-order"),
        ({"drugs": [{"Event Date": "2016/05/20\nlater"}]}, "drugs.csv, row 2, column Event Date: 'later'"),
    ],
)
def test_exports_that_cannot_be_used_are_refused(load, files, message):
    with pytest.raises(InputError, match=message):
        load(**files)


def test_another_table_is_skipped_in_a_folder_and_refused_by_name(write, tmp_path):
    write()
    (tmp_path / "budget.csv").write_text("Sponsor,Target\nAcme,5\n")
    assert read_exports([tmp_path], tmp_path / "out", lambda line: None).skipped == [tmp_path / "budget.csv"]
    with pytest.raises(InputError, match=r"budget\.csv: not a Citeline export"):
        import_citeline([tmp_path / "budget.csv"], tmp_path / "out")
