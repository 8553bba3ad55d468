"""report.html in a real browser, with no network."""

import pandas as pd
import pytest

from tests.browser import browser_page, require_browser
from tests.pages.hostile import HOSTILE_NAMES, MARKUP


@pytest.fixture(scope="session")
def has_browser():
    """Of the widest scope and asked for first, so that a skip comes before any costly run."""
    require_browser()


@pytest.fixture(scope="module")
def browser():
    with browser_page(offline=True) as opened:
        yield opened


@pytest.fixture
def open_report(browser):
    """Opens a result's report, and fails the test on a console error or a request for anything else."""
    page, errors = browser
    requested = []

    def note(request):
        requested.append(request.url)

    def open_(folder):
        page.goto((folder / "report.html").as_uri())
        return page

    page.on("request", note)
    yield open_
    page.remove_listener("request", note)
    assert errors == []
    assert [url.rpartition("/")[2] for url in requested] == ["report.html"]


def shown(page, column):
    return page.locator(f"#pairs tr.pair td.{column}").all_text_contents()


def test_the_table_pages_filters_searches_and_sorts(has_browser, open_report, finished_home):
    result = finished_home / "results" / "2019"
    page, forecast = open_report(result), pd.read_csv(result / "forecast.csv")
    assert shown(page, "drug") == forecast.drug[:15].tolist()
    page.click("#next")
    assert shown(page, "drug") == forecast.drug[15:30].tolist()

    page.get_by_label("Therapeutic area").select_option(label="Oncology")
    oncology = forecast[forecast.therapeutic_area == "Oncology"]
    assert shown(page, "drug") == oncology.drug[:15].tolist()
    assert f"of {len(oncology)}. " in page.inner_text("#matches")
    expected = float(page.inner_text("#matches").split()[-1].rstrip("."))
    assert expected == pytest.approx(oncology.prob_approval.sum(), abs=0.5)

    page.get_by_role("button", name="Chance of approval").click()
    assert shown(page, "drug") == oncology.sort_values("prob_approval", kind="stable").drug[:15].tolist()
    page.get_by_role("button", name="Stage").click()
    assert shown(page, "stage") == sorted(oncology.stage, key=str.casefold)[:15]

    wanted = oncology.iloc[-1]
    page.fill("#search", f" {wanted.indication_id.lower()} {wanted.drug_id}")
    assert shown(page, "drug") == [wanted.drug]
    page.click("#pairs tr.pair")
    assert wanted.reason_3 in page.inner_text("#pairs tr.facts")
    page.fill("#search", "no such drug")
    assert page.inner_text("#matches") == "No pair matches."


def test_hostile_names_stay_text(has_browser, open_report, hostile_files):
    page = open_report(hostile_files)
    forecast = pd.read_csv(hostile_files / "forecast.csv", dtype="str")
    ids = dict(zip(forecast.drug.str.removeprefix("'"), forecast.drug_id, strict=True))
    for name in HOSTILE_NAMES:
        page.fill("#search", f"{name} {ids[name]}")
        assert set(shown(page, "drug")) == {name}
    page.fill("#search", "ZOE'S")
    assert set(shown(page, "drug")) == {HOSTILE_NAMES[-1]}
    page.click("#pairs tr.pair >> nth=0")
    for part in ("#pairs tr.facts", "select >> nth=0", "header", "#rates", "#learned", "#card"):
        assert MARKUP in page.text_content(part)
    assert page.locator("img, .injected").count() == 0


@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip.Exception), ("true", pytest.fail.Exception)])
def test_without_a_browser_a_test_skips_but_fails_in_ci(monkeypatch, tmp_path, ci, outcome):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CI", ci)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="no chromium") as raised:
        require_browser()
    assert raised.type is outcome
