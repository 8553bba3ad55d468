"""ClinicalTrials.gov's CSV, the API's pages, and the registry's MeSH terms."""

import json
from contextlib import ExitStack

import pandas as pd
import pytest

from p2app_orchestration.importers.input_files import list_files
from p2app_orchestration.importers.public.registry import RegistryFiles, read_registry
from p2app_orchestration.schema.errors import InputError
from tests.importers.public.registry_files import CASES, aact_texts, as_json, import_files, trial, write_files


def page(*numbers, **more):
    return json.dumps({"studies": [as_json(trial(number)) for number in numbers]} | more)


def test_the_sites_csv_is_read(tmp_path):
    extract, _ = import_files(tmp_path, [CASES / "ctgov_csv_download"])
    assert extract.trial_pairs.loc[0, ["drug_id", "indication_id"]].tolist() == ["examplinib", "Asthma"]
    row = extract.trials.loc[0, ["phase", "end_date", "actual_accrual", "lead_sponsor"]]
    assert row.tolist() == ["2", pd.Timestamp("2014-06-15"), 200, "Example Pharma"]


def test_the_csv_gives_design_and_countries_but_no_planned_end(tmp_path):
    text = (
        "NCT Number,Study Status,Conditions,Interventions,Sponsor,Phases,Study Design,Start Date,"
        "Primary Completion Date,Last Update Posted,Locations\n"
        "NCT00000001,RECRUITING,Asthma,DRUG: Zorbatinib|DRUG: Placebo,Acme,PHASE2|PHASE3,"
        '"Allocation: RANDOMIZED|Masking: DOUBLE (PARTICIPANT, INVESTIGATOR)",2020-01,2021-06,2022-01-20,'
        '"Site, Seoul, Korea, Republic of|Site, Austin, Texas, 78701, United States"\n'
    )
    row = import_files(tmp_path, [write_files(tmp_path / "in", {"ctg-studies.csv": text})])[0].trials.loc[0]
    assert row[["phase", "status", "locations"]].tolist() == ["2/3", "ongoing", "Korea, Republic of|United States"]
    assert row["design_keywords"] == "randomized|double blind/blinded|placebo control"
    assert pd.isna(row["end_date"])


def test_a_download_that_is_short_of_its_total_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"page1\.json: the download is incomplete.* 1 of the 5,000"):
        import_files(tmp_path, [CASES / "api_page_incomplete"])


def test_a_download_without_its_last_page_is_refused(tmp_path):
    with pytest.raises(InputError, match="the last is missing"):
        import_files(tmp_path, [write_files(tmp_path / "in", {"1.json": page(1, nextPageToken="a")})])


@pytest.mark.parametrize(
    "pages",
    [
        [page(1, totalCount=2, nextPageToken="a"), page(2, nextPageToken="b")],
        [page(1, 2, nextPageToken="a"), page()],
        ["\ufeff" + page(1, 2)],
    ],
)
def test_a_token_may_follow_a_full_last_page(tmp_path, pages):
    folder = write_files(tmp_path / "in", {f"{number}.json": text for number, text in enumerate(pages)})
    assert len(import_files(tmp_path, [folder])[0].trials) == 2


def test_mesh_terms_are_read_without_their_ancestors_or_the_interventions_terms(tmp_path):
    derived = {"conditionBrowseModule": {"meshes": [{"term": "Asthma"}], "ancestors": [{"term": "Lung Diseases"}]}}
    header = "id|nct_id|mesh_term|mesh_type\n"
    texts = aact_texts([trial(1)]) | {
        "browse_conditions.txt": header + "1|NCT00000001|Asthma|mesh-list\n2|NCT00000001|Lung Diseases|mesh-ancestor\n",
        "browse_interventions.txt": header + "1|NCT00000001|Zorbatinib|mesh-list\n",
        "study.json": json.dumps(as_json(trial(2)) | {"derivedSection": derived}),
    }
    files = RegistryFiles()
    assert all(map(files.take, list_files([write_files(tmp_path / "in", texts)], tmp_path / "out", ExitStack())))
    studies = read_registry(files, tmp_path / "out", None, None, print).studies
    assert [study.mesh_terms for study in studies] == [("Asthma",), ("Asthma",)]
