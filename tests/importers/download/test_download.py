"""`p2app download` against a local registry that misbehaves."""

import gzip
import json
import subprocess
import threading
import zipfile
from datetime import date, timedelta

import pytest

from p2app_orchestration.importers.download import api, studies
from p2app_orchestration.importers.download.folder import DownloadFolder
from p2app_orchestration.schema.vocabularies import THERAPEUTIC_AREAS
from p2app_orchestration.tables.extract import read_extract
from tests.command_line import p2app
from tests.importers.download.registry_server import (
    EMA_PATH,
    Registry,
    nct_id,
    openfda_files,
    serving_registry,
    workbook,
)
from tests.importers.public.registry_files import as_json, trial
from tests.processes import P2APP

DAY, WEEK_LATER = "2022-06-01", "2022-06-08"


@pytest.fixture
def registry():
    """Twelve trials in three full pages, so an empty fourth follows."""
    records = [as_json(trial(number, condition="Asthma" if number < 9 else "Psoriasis")) for number in range(1, 13)]
    with serving_registry(Registry([*records, as_json(trial(99, phase="NA"))], DAY, page_size=4)) as serving:
        yield serving


@pytest.fixture
def out(tmp_path):
    return tmp_path / "download"


@pytest.fixture
def download(registry, out):
    def call(*options, succeeds=True):
        registry.requests.clear()
        return p2app("download", "--out", out, *registry.options(), *options, succeeds=succeeds)

    return call


def held(out):
    with zipfile.ZipFile(out / "studies.zip") as archive:
        records = [record for name in archive.namelist() for record in json.loads(archive.read(name))["studies"]]
    assert len(records) == len(set(map(nct_id, records)))
    return {int(nct_id(record)[3:]): record for record in records}


def change(registry, number, **changes):
    record = as_json(trial(number, **changes))
    registry.records[nct_id(record)] = record


def edited(edit):
    return lambda status, _, body: (status, {}, json.dumps(edit(json.loads(gzip.decompress(body)))).encode())


def refusal(status, **headers):
    return lambda *_: (status, headers, b"No")


def test_a_download_imports_as_it_is_with_the_registrys_day_as_its_snapshot(download, out, tmp_path):
    said = download()
    assert list(held(out)) == list(range(1, 13))
    assert "Fetching studies: 8 of 12" in said and "orphan list" in said and "Warning" not in said
    p2app("import", "public", out, "--out", tmp_path / "extract")
    extract = read_extract(tmp_path / "extract")
    assert str(extract.snapshot) == DAY and len(extract.trials) == 12
    assert extract.pairs.query("status == 'approved'").outcome_date.astype(str).tolist() == ["2015-03-20"]


def test_a_condition_or_an_area_narrows_it_and_is_remembered(download, registry, out):
    download("--condition", ' "Psoriasis" ')
    download()
    assert list(held(out)) == [9, 10, 11, 12]
    assert "holds a download of psoriasis, not of Oncology" in download("--area", "oncology", succeeds=False)
    (out / "download.toml").write_text("areas = ['oncology']")
    registry.records["NCT00000003"]["derivedSection"] = {
        "conditionBrowseModule": {"ancestors": [{"term": "Neoplasms"}]}
    }
    download()
    assert list(held(out)) == [3]
    assert tuple(api.AREA_HEADINGS) == THERAPEUTIC_AREAS


def test_only_what_changed_is_fetched_and_the_result_is_that_of_a_new_download(download, registry, out, tmp_path):
    download()
    registry.day = WEEK_LATER
    change(registry, 2, patients=75, updated="2022-06-03")
    # Neither a status that lapses nor a study that enters the selection is dated as an update.
    change(registry, 3, status="UNKNOWN")
    change(registry, 13, updated="2015-01-01")
    change(registry, 4, phase="NA", updated="2022-06-03")
    del registry.records["NCT00000005"]
    said = download()
    assert "11 studies, of which 3 were fetched now" in said and said.count(": unchanged") == 2
    in_full = [asked["query"] for asked in registry.requests if "eligibility" in asked["query"].get("fields", "")]
    assert [query["filter.ids"] for query in in_full] == ["NCT00000002,NCT00000003,NCT00000013"]
    assert all("If-None-Match" in asked["headers"] for asked in registry.requests[-3:-1])
    p2app("download", "--out", tmp_path / "new", *registry.options())
    assert (out / "studies.zip").read_bytes() == (tmp_path / "new" / "studies.zip").read_bytes()


def test_many_changes_fit_the_longest_address_that_a_server_takes(download, registry, out):
    download()
    registry.page_size = 1000
    for number in range(100, 101 + studies.IDS_PER_REQUEST):
        change(registry, number)
    download()
    assert len(held(out)) == 13 + studies.IDS_PER_REQUEST


def test_an_import_that_reads_more_fields_gets_every_study_again(download, monkeypatch):
    download()
    monkeypatch.setattr(studies, "API_FIELDS", (*studies.API_FIELDS, "hasResults"))
    assert "12 were fetched now" in download()


FAULTS = {
    "busy": refusal(503),
    "too many requests": refusal(429),
    "no reply": lambda *_: (None, {}, b""),
    "cut before its length": lambda status, headers, body: (status, headers | {"Content-Length": len(body)}, body[:50]),
    "cut gzip": lambda status, headers, body: (status, headers, body[:-30]),
    "cut JSON": lambda status, _, body: (status, {}, gzip.decompress(body)[:-30]),
    "no body": lambda *_: (200, {}, b""),
    "a web page": lambda *_: (200, {}, b"<html>Down for maintenance</html>"),
    "other JSON": lambda *_: (200, {}, b'{"error": "busy"}'),
    "a study without its id": edited(lambda page: page | {"studies": [{"protocolSection": {}}]}),
    "an empty page": edited(lambda page: page | {"studies": []}),
    "a study twice": edited(lambda page: page | {"studies": page["studies"][:1] * 4}),
    "an early end": edited(lambda page: {name: page[name] for name in page.keys() - {"nextPageToken"}}),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("page", [0, 1])
def test_one_bad_reply_loses_no_study(download, registry, out, fault, page):
    registry.faults[page] = FAULTS[fault]
    download()
    assert not registry.faults and list(held(out)) == list(range(1, 13))


def test_a_release_in_the_middle_of_a_download_is_caught_up_with(download, registry, out):
    def release(*reply):
        registry.day = WEEK_LATER
        change(registry, 1, patients=75, updated="2022-06-03")
        return reply

    registry.faults[1] = release
    download()
    assert held(out)[1]["protocolSection"]["designModule"]["enrollmentInfo"]["count"] == 75
    assert {record["derivedSection"]["miscInfoModule"]["versionHolder"] for record in held(out).values()} == {
        WEEK_LATER
    }


@pytest.mark.parametrize("day", [DAY, WEEK_LATER])
def test_a_failed_download_cannot_be_imported_and_goes_on_where_it_stopped(download, registry, out, tmp_path, day):
    registry.faults = dict.fromkeys(range(2, 2 + api.TRIES), refusal(500))
    said = download(succeeds=False)
    assert "answered 500" in said and "not complete" in said
    p2app("import", "public", out, "--out", tmp_path / "extract", succeeds=False)
    registry.day = day
    assert "12 studies, of which 4 were fetched now" in download()


def test_a_killed_download_goes_on_where_it_stopped_and_two_never_run_at_once(download, registry, out):
    is_waiting, may_answer = threading.Event(), threading.Event()
    registry.faults[2] = lambda *_: (is_waiting.set(), may_answer.wait(60)) and (None, {}, b"")
    with subprocess.Popen([*P2APP, "download", "--out", out, *map(str, registry.options())]) as process:
        assert is_waiting.wait(60)
        assert "Another download" in download(succeeds=False)
        process.kill()
    may_answer.set()
    assert not (out / "studies.zip").exists()
    assert "12 studies, of which 4 were fetched now" in download()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (refusal(403), "answered 403"),
        (refusal(400), "'No'"),
        (refusal(429, **{"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), "not to be asked again"),
        (lambda *_: (200, {}, b'{"totalCount": 12, "studies": [], "nextPageToken": "same"}'), "never end"),
        (lambda *_: (200, {}, b'{"totalCount": 12, "studies": []}'), "do not add up"),
        (lambda *_: (200, {}, b'{"totalCount": 0, "studies": []}'), "lists no trial"),
        (lambda *_: (200, {}, b'{"studies": []}'), "no totalCount"),
    ],
)
def test_a_failed_update_names_its_cause_and_leaves_the_last_whole_download(download, registry, out, fault, cause):
    download()
    before = (out / "studies.zip").read_bytes()
    registry.faults = dict.fromkeys(range(20), fault)
    assert cause in download(succeeds=False)
    assert (out / "studies.zip").read_bytes() == before and len(registry.requests) <= api.TRIES


def test_requests_keep_their_pace_and_wait_as_long_as_they_are_told(download, registry):
    registry.faults[1] = refusal(429, **{"Retry-After": "1"})
    download("--requests-per-minute", 1200)
    times = [asked["at"] for asked in registry.requests]
    assert times[2] - times[1] >= 1
    # The first request may be slow to arrive, but each later one is sent after the one before was seen.
    assert times[-1] - times[2] >= 0.05 * (len(times) - 4)


def test_nothing_of_the_users_is_sent(download, registry, tmp_path, monkeypatch):
    (tmp_path / ".netrc").write_text("default login me password made-up")
    monkeypatch.setenv("HOME", str(tmp_path))
    download()
    sent = {name for asked in registry.requests for name in asked["headers"]}
    assert sent == {"Host", "User-Agent", "Accept-Encoding", "Connection"}
    assert tmp_path.name not in str(registry.requests)


@pytest.mark.parametrize("spoil", [lambda _: b"<html>Are you a robot?</html>", lambda content: content[:-40]])
def test_a_list_that_does_not_arrive_whole_is_reported_and_its_older_copy_stays(download, registry, out, spoil):
    good = registry.files[EMA_PATH]
    registry.files[EMA_PATH] = spoil(good)
    assert "Its approvals are missing. Save https://www.ema.europa.eu/" in download()
    assert {path.name for path in (out / "lists").iterdir()} == {"fda_new_drugs.xlsx", "openfda.json"}
    registry.files[EMA_PATH] = good
    download()
    del registry.files[EMA_PATH]
    assert "Its older copy lacks" in download()
    assert (out / "lists" / "ema_medicines.xlsx").read_bytes() == good


def test_the_fdas_labels_are_renewed_monthly_and_only_whole(download, registry, out, tmp_path):
    download()
    kept = (out / "lists" / "openfda.json").read_text()
    assert "gout" in kept and "acne" not in kept and "warnings" not in kept
    registry.files |= openfda_files(str(date.fromisoformat(DAY) + timedelta(days=7)), "psoriasis")
    assert f"kept as of {DAY}" in download()
    newer = openfda_files(str(date.fromisoformat(DAY) + timedelta(days=30)), "psoriasis")
    registry.files |= newer | {"/drug/label/part-1.json.zip": b"<html>"}
    assert "Its older copy lacks" in download() and (out / "lists" / "openfda.json").read_text() == kept
    registry.files |= newer
    download()
    p2app("import", "public", out, "--out", tmp_path / "extract")
    pairs = read_extract(tmp_path / "extract").pairs.set_index("indication_id")
    assert str(pairs.outcome_date["Psoriasis"].date()) == "2016-03-20"


def test_a_folder_does_without_the_labels_until_they_are_asked_for_again(download, out):
    download("--no-labels")
    download()
    assert {path.name for path in (out / "lists").iterdir()} == {"fda_new_drugs.xlsx", "ema_medicines.xlsx"}
    download("--labels")
    assert (out / "lists" / "openfda.json").exists()


def test_a_list_that_the_user_edited_is_kept(download, out):
    download()
    own = workbook([{"drug": "mine"}])
    (out / "lists" / "ema_medicines.xlsx").write_bytes(own)
    assert "your own copy" in download()
    assert [path.read_bytes() for path in (out / "lists").glob("replaced-*")] == [own]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--mirror", "127.0.0.1"), "mirror: expected an address"),
        (("--requests-per-minute", "nan"), "requests_per_minute"),
        (("--condition", " "), "expected the name of a disease"),
        (("--area", "Dentistry"), "Dentistry"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_asked_or_written(download, registry, out, options, cause):
    assert cause in download(*options, succeeds=False)
    assert not registry.requests and not out.exists()


def test_a_misspelt_condition_can_be_put_right_in_the_same_folder(download, out):
    assert "no trial with a phase for asthmaa" in download("--condition", "asthmaa", succeeds=False)
    download("--condition", "asthma")
    assert len(held(out)) == 8


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("studies.zip", "mine", "is not a download"),
        ("download.toml", "area = 'CNS'", "setting area"),
        (".cache.sqlite", "not a database, but long enough to be looked at", "is damaged"),
    ],
)
def test_a_folder_that_is_not_as_a_download_left_it_is_refused(download, out, name, content, cause):
    out.mkdir()
    (out / name).write_text(content)
    assert cause in download(succeeds=False)
    assert (out / name).read_text() == content


def test_only_a_downloads_own_extract_belongs_to_it(download, out):
    assert DownloadFolder.of_extract(out / "extract") is None
    download()
    assert DownloadFolder.of_extract(out / "extract") == DownloadFolder(out)
    assert DownloadFolder.of_extract(out / "copy") is None
