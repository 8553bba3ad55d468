import shutil
from datetime import date

import pandas as pd
import pytest

from p2app_orchestration.cohort.rules import filter_pairs
from p2app_orchestration.cohort.staging import join_extract, source_tables_of
from p2app_orchestration.importers.citeline.diseases import Crosswalk, Mentions
from p2app_orchestration.importers.citeline.events import event_kind
from p2app_orchestration.importers.citeline.exports import read_exports
from p2app_orchestration.importers.citeline.importer import import_citeline
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.settings.cohort import CohortSettings
from p2app_orchestration.sources.simulator.industry import simulate
from p2app_orchestration.tables.extract import read_extract
from tests.command_line import p2app
from tests.importers.citeline_exports import pharmaprojects_diseases, write_citeline_exports
from tests.tables.small_extract import contents

LUNG, BREAST = "Cancer, lung, non-small cell", "Cancer, breast"
TRIAL = {
    "Trial ID": "1",
    "Trial Phase": "II",
    "Trial Status": "Completed",
    "Disease": "Oncology: Lung, Non-Small Cell",
    "Sponsor/Collaborator": "Acme, Inc.; Uni",
    "Primary Tested Drug": "alfamab",
    "Primary Completion Date": "2012-06-20",
    "Primary Completion Date Type": "Actual",
    "Last Modified Date": "2019-06-15",
}
DRUG = {
    "Citeline Drug ID": "5",
    "Generic Drug Name": "alfamab",
    "Drug Names": "AB-123; Alfa",
    "Global Status": "Launched",
    "Drug Disease": f"{LUNG}; {BREAST}",
    "Event Date": "2016/05/20\n2014/02/15",
    "Event Type": "Additional Launches\nFirst Approval",
    "Event Details": f"Japan; {LUNG}\nThe US; for non-small cell lung cancer",
}
PROGRAMME = {"drugId": "5", "drugPrimaryName": "alfamab", "diseaseName": LUNG, "currentStatus": "Launched"}
FEED = [{}, {"diseaseName": BREAST, "currentStatus": "Discontinued"}]


@pytest.fixture
def write(tmp_path):
    """Writes exports whose rows are given as their differences from the rows above."""

    def write(trials=({},), drugs=({},), feed=FEED, **corrections):
        for name, usual, rows in (("trials", TRIAL, trials), ("drugs", DRUG, drugs), ("feed", PROGRAMME, feed)):
            if rows:
                pd.DataFrame([usual | row for row in rows]).to_csv(tmp_path / f"{name}.csv", index=False)
        for name, text in corrections.items():
            (tmp_path / "out/corrections").mkdir(parents=True, exist_ok=True)
            (tmp_path / f"out/corrections/{name}.csv").write_text(text)

    return write


@pytest.fixture
def load(write, tmp_path):
    def load(snapshot=None, **files):
        write(**files)
        return import_citeline([tmp_path], tmp_path / "out", snapshot=snapshot)

    return load


def outcomes(extract):
    days = extract.pairs.outcome_date.dt.strftime(" %Y-%m-%d").fillna("")
    return dict(zip(extract.pairs.indication_id, extract.pairs.status + days, strict=True))


def links(extract):
    return [tuple(row) for row in extract.trial_pairs[["trial_id", "drug_id", "indication_id"]].to_numpy()]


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


def test_status_and_date_belong_to_the_pair_not_the_drug_even_if_the_feed_has_ids_of_its_own(load):
    extract, _ = load(feed=[row | {"drugId": "900"} for row in FEED])
    assert outcomes(extract) == {LUNG: "approved 2014-02-15", BREAST: "failed"}
    assert links(extract) == [("1", "5", LUNG)]
    trial = extract.trials.iloc[0]
    assert (trial.sponsors, trial.disease_types, trial.therapeutic_areas) == (
        "Acme, Inc.|Uni",
        "Lung, Non-Small Cell",
        "Oncology",
    )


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


@pytest.mark.parametrize(("filed_for", "count"), [(LUNG, 0), (f"{LUNG}; {BREAST}", 2)])
def test_filings_are_kept_unless_only_approved_pairs_have_them(load, filed_for, count):
    events = {"Event Date": "2014/02/15\n2013/01/20", "Event Type": "First Approval\nFirst Filing"}
    extract, _ = load(drugs=[events | {"Event Details": f"{LUNG}\n{filed_for}"}])
    assert extract.pairs.filing_date.dropna().tolist() == [pd.Timestamp("2013-01-20")] * count


def test_every_visible_sheet_of_a_workbook_is_read_and_named(load, tmp_path):
    with pd.ExcelWriter(tmp_path / "pull.xlsx", engine="xlsxwriter") as book:
        for number, name in enumerate(["Results", "Results (2)", "Old"]):
            pd.DataFrame([TRIAL | {"Trial ID": number}]).to_excel(book, sheet_name=name, index=False)
        book.sheets["Old"].hide()
    extract, report = load(trials=[])
    assert extract.trials.trial_id.tolist() == ["0", "1"]
    assert "Read pull.xlsx, sheet Results (2)." in report.lines


def test_a_users_failure_under_other_headers_is_a_failure_or_refused(load):
    row = f'5,"{LUNG}",2015-03-20,failed\n'
    assert outcomes(load(pair_outcomes=f"Drug ID,Indication ID,Date,Outcome\n{row}")[0])[LUNG] == "failed 2015-03-20"
    with pytest.raises(InputError, match=r"column Verdict: is not read\. Should it be status"):
        load(pair_outcomes=f"Drug ID,Indication ID,Date,Verdict\n{row}")


def test_without_the_feed_a_launch_approves_only_the_disease_that_it_names(load):
    assert outcomes(load(feed=[])[0]) == {LUNG: "approved 2014-02-15", BREAST: "active"}


def test_an_approval_that_names_no_disease_dates_a_drugs_only_approval_but_not_two(load):
    unnamed = {"Event Details": "Japan\nThe US"}
    other = {"drugId": "6", "drugPrimaryName": "betanib"}
    drugs = [unnamed, unnamed | {"Citeline Drug ID": "6", "Generic Drug Name": "betanib", "Drug Names": ""}]
    pairs = load(drugs=drugs, feed=[*FEED, other, other | {"diseaseName": BREAST}])[0].pairs
    approved = pairs[pairs.status == "approved"]
    assert approved.drug_id.tolist() == ["5", "6", "6"]
    assert approved.outcome_date.tolist() == [pd.Timestamp("2014-02-15"), pd.NaT, pd.NaT]


def test_events_that_do_not_line_up_date_nothing(load):
    extract, report = load(drugs=[{"Event Details": f"{LUNG}\na\nb"}])
    assert outcomes(extract)[LUNG] == "approved"
    assert len(report.tables["reports/unread_events.csv"]) == 1


def test_the_feed_alone_sums_up_a_pairs_countries_and_asks_for_dates(load):
    # Each country's current and highest status.
    cases = [
        ([("Registered", None), ("Discontinued", None)], "approved"),
        ([("Withdrawn", "Launched")], "approved"),
        ([("Discontinued", "Launched")], "approved"),
        ([("Withdrawn", "Pre-registration")], "failed"),
        ([("Pre-registration", None), ("Discontinued", None)], "active"),
        ([("Suspended", None), ("No Development Reported", None)], "failed"),
    ]
    feed = [
        {"diseaseName": f"Disease {number}", "currentStatus": current, "highestStatusReached": highest}
        for number, (countries, _) in enumerate(cases)
        for current, highest in countries
    ]
    extract, report = load(drugs=[], feed=[*feed, {}])
    assert list(outcomes(extract).values()) == ["approved", *(status for _, status in cases)]
    assert report.tables["reports/pairs_to_review.csv"].indication_id.tolist() == [LUNG]


def test_the_newest_version_of_a_trial_wins_in_any_order(load):
    versions = [{"Trial Status": "Terminated"}, {"Last Modified Date": "2018-01-20", "Identified Sites": "4"}]
    extract, _ = load(trials=[*versions, *(row | {"Trial ID": "2"} for row in versions[::-1])])
    assert extract.trials.status.tolist() == ["terminated"] * 2
    assert extract.trials.sites.isna().all()


def test_an_anticipated_date_or_closed_enrolment_is_no_end(load):
    trials = [
        {"Primary Completion Date Type": "Anticipated"},
        {"Trial ID": "2", "Trial Status": "Closed"},
        {"Trial ID": "3", "Primary Completion Date": "", "Full Completion Date": "2013-01-20"},
    ]
    extract, _ = load(trials=trials)
    assert extract.trials.status.tolist() == ["completed", "ongoing", "completed"]
    assert extract.trials.end_date.notna().tolist() == [False, False, True]


def test_an_earlier_snapshot_hides_what_happened_after_it(load):
    extract, _ = load(snapshot=date(2012, 1, 1))
    assert (outcomes(extract)[LUNG], extract.trials.status[0]) == ("active", "ongoing")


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


DISEASES = [
    *(
        LUNG,
        "Cancer, lung, small cell",
        "Cancer, head and neck",
        "Cancer, leukaemia, acute myelogenous",
        "Renal disease",
    ),
    *("Diabetes, Type 1", "Diabetes, Type 2", "Infection, hepatitis-C virus", "Cancer, breast, triple-negative"),
]


@pytest.mark.parametrize(
    ("disease", "same"),
    [
        ("Oncology: Lung, Non-Small Cell", [LUNG]),
        ("Oncology: Lung, Small Cell", ["Cancer, lung, small cell"]),
        ("Oncology: Head/Neck", ["Cancer, head and neck"]),
        ("Oncology: Leukemia, Acute Myelogenous", ["Cancer, leukaemia, acute myelogenous"]),
        ("Metabolic/Endocrinology: Type 2 Diabetes", ["Diabetes, Type 2"]),
        ("Infectious Disease: HCV", ["Infection, hepatitis-C virus"]),
        ("Oncology: Renal", []),
        ("Oncology: Breast", []),
    ],
)
def test_diseases_match_by_their_words_and_never_by_likeness(disease, same):
    assert Crosswalk(DISEASES, {}).same(disease) == same


def test_a_subtype_is_narrower_than_its_disease_but_no_tumour_is_a_subtype_of_cancer():
    assert Crosswalk(DISEASES, {}).narrower("Oncology: Breast") == ["Cancer, breast, triple-negative"]
    assert Crosswalk(DISEASES, {}).narrower("Oncology: Unspecified Cancer") == []


def test_non_small_cell_lung_cancer_is_no_mention_of_small_cell():
    mentions = Mentions((name, name) for name in DISEASES)
    assert mentions.found_in("For non-small-cell lung cancer and type 2 diabetes") == {LUNG, "Diabetes, Type 2"}


@pytest.mark.parametrize(
    ("event_type", "details", "kind"),
    [
        ("First Registrations", "", "approval"),
        ("Approval", "after a phase III trial", "approval"),
        ("Disease Phase Change", "Launched; Asthma", "approval"),
        ("Disease Phase Change", "Pre-registration; Asthma", "filing"),
        ("Registration Submissions", "", "filing"),
        ("IND Filing", "", "other"),
        ("Filing Withdrawn", "", "other"),
        ("Approval Recommendation", "", "other"),
        ("IND Approval", "", "other"),
        ("Non-approval", "", "other"),
        ("First Filing", "for approval", "filing"),
        ("No Development Reported", "", "failure"),
        ("Orphan Drug Status Granted", "", "orphan"),
    ],
)
def test_only_a_marketing_approval_is_an_approval(event_type, details, kind):
    assert event_kind(event_type, details) == kind
