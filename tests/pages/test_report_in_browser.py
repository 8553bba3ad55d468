"""report.html as its readers use it: in a real browser, with no network."""

import io
import re

import numpy as np
import pandas as pd
import pytest

from p2app_orchestration.pages.report.build import report_files
from tests.browser import browser_page, require_browser
from tests.pages.hostile import HOSTILE_NAMES, MARKUP
from tests.pages.made_up import NAMED, NSCLC, SCLC, made_up_inputs

TOP_PAIR = "#pair?drug=giredestrant&indication=Breast"
ROCHE, MERCK = "Hoffmann-La Roche", "Merck Sharp & Dohme"


@pytest.fixture(scope="session")
def has_browser():
    """Of the widest scope and asked for first, so that a skip comes before any costly run."""
    require_browser()


@pytest.fixture(scope="module")
def browser(has_browser):
    with browser_page(offline=True) as opened:
        opened[0].context.grant_permissions(["clipboard-read", "clipboard-write"])
        yield opened


@pytest.fixture(scope="module")
def inputs():
    return made_up_inputs()


@pytest.fixture(scope="module")
def made_up(inputs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("made-up")
    for name, content in report_files(inputs).items():
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture
def open_report(browser, made_up):
    """Opens a report, and fails the test on a console error or a request for anything else."""
    page, errors = browser
    requested = []

    def note(request):
        requested.append(request.url)

    def open_(address="", folder=made_up, width=1400):
        page.goto("about:blank")
        page.set_viewport_size({"width": width, "height": 900})
        page.goto((folder / "report.html").as_uri() + address)
        page.wait_for_selector("body[data-view]")
        return page

    errors.clear()
    page.on("request", note)
    yield open_
    page.remove_listener("request", note)
    assert errors == []
    assert {re.search(r"/([^/#]*)(#|$)", url)[1] for url in requested} == {"report.html"}


def shown(page):
    drugs, indications = (page.locator(f"#pairs td.{name} a").all_text_contents() for name in ("drug", "indication"))
    return list(zip(drugs, indications, strict=True))


def listed(pairs):
    return list(zip(pairs.drug, pairs.indication, strict=True))


def choose(page, key, *values):
    page.click(f"#filter-{key} summary")
    for value in values:
        page.locator(f"#filter-{key} label", has=page.get_by_text(value, exact=True)).click()
    page.keyboard.press("Escape")


def go_back(page):
    """Returns once the page has redrawn: its own listener is older than this one, and so runs first."""
    page.evaluate("new Promise((done) => (addEventListener('popstate', () => done(), {once: true}), history.back()))")


def words_of(page, selector):
    return " ".join(page.inner_text(selector).split())


def test_search_knows_synonyms_and_takes_no_word_for_a_longer_one(open_report, inputs):
    page, pairs = open_report(), inputs.pairs
    for query, wanted in {
        "keytruda": pairs.drug == "pembrolizumab",
        "MK3475": pairs.drug == "pembrolizumab",
        "pembro nsclc": (pairs.drug == "pembrolizumab") & (pairs.indication == NSCLC),
        "Lung, Small Cell": pairs.indication == SCLC,
        "non small cell lung cancer": pairs.indication == NSCLC,
        "lung": pairs.indication.isin([SCLC, NSCLC]),
        "hodgkin lymphoma": pairs.indication == "Lymphoma, Hodgkin's",
        "type 1 diabetes": pairs.indication == "Type 1 Diabetes",
        "roche": pairs.owner == ROCHE,
        "genentech": pairs.owner == ROCHE,
        "MSD phase III": (pairs.owner == MERCK) & (pairs.phase == "Phase 3"),
        "roche breast cancer": pairs.drug == "giredestrant",
        "teaching hospital 59": pairs.drug == "giredestrant",
        "SOHNE": pairs.owner == NAMED.owner.iloc[-1],
    }.items():
        page.fill("#search", query)
        assert wanted.any()
        assert shown(page) == listed(pairs[wanted])[:25], query
    page.fill("#search", "hoffm")
    assert page.inner_text("#matches").startswith("No open pair matches")
    page.get_by_role("button", name=f"Owner: {ROCHE}").click()
    assert shown(page) == listed(pairs[pairs.owner == ROCHE])


def test_filters_are_exact_and_the_view_survives_reload_and_back(open_report, inputs):
    page, pairs = open_report(), inputs.pairs
    choose(page, "owner", ROCHE, MERCK)
    owned = pairs[pairs.owner.isin([ROCHE, MERCK])]
    choose(page, "indication", SCLC, "Breast")
    wanted = owned[owned.indication.isin([SCLC, "Breast"])]
    page.get_by_role("button", name="Chance of approval").click()
    page.reload()
    page.wait_for_selector("#pairs td")
    assert shown(page) == listed(wanted)[::-1]
    totals = words_of(page, "#totals")
    assert f"{wanted.prob_approval_3y.sum():.1f} approvals expected within 3 years, by June 2025" in totals
    assert f"{wanted.prob_approval.sum():.1f} approvals expected in the end" in totals

    page.click("#pairs td.drug a")
    page.wait_for_selector(".path")
    go_back(page)
    assert shown(page) == listed(wanted)[::-1]
    for _ in range(3):
        go_back(page)
    assert shown(page) == listed(owned)
    assert page.locator(".chip").all_text_contents() == [f"Owner: {ROCHE}", f"Owner: {MERCK}"]
    page.get_by_role("button", name="Clear all").click()
    page.click("#next")
    assert shown(page) == listed(pairs)[25:50]
    choose(page, "modality", "Not stated")
    assert shown(page) == listed(pairs[pairs.modality.isna()])[:25]


def test_an_address_from_another_report_finds_nothing_rather_than_everything(open_report):
    assert shown(open_report("#pipeline?owner=Nobody&sort=nothing&page=99")) == []
    assert "no such open pair" in open_report("#pair?drug=nothing&indication=Breast").inner_text("#page")


def test_the_filtered_rows_are_downloaded_copied_and_printed_whole(open_report, inputs):
    page, wanted = open_report("#pipeline?phase=Phase+1&phase=Phase+2"), inputs.pairs.query("level < 2")
    with page.expect_download() as download:
        page.click("#download")
    saved = pd.read_csv(download.value.path(), encoding="utf-8-sig")
    assert saved.drug.tolist() == wanted.drug.str.replace("^=", "'=", regex=True).tolist()
    assert saved.owner.fillna("").tolist() == wanted.owner.fillna("").tolist()
    for name in ("prob_approval", "prob_high", "prob_pass_phase1", "likely_approval_year"):
        np.testing.assert_allclose(saved[name], wanted[name], atol=1e-4)

    page.click("#copy")
    page.wait_for_selector("#copied:not(:empty)")
    cells = pd.read_csv(io.StringIO(page.evaluate("navigator.clipboard.readText()")), sep="\t")
    pd.testing.assert_frame_equal(cells.set_axis(saved.columns, axis=1), saved)

    page.evaluate(
        "addEventListener('beforeprint', () => (printed = document.querySelectorAll('#pairs td.drug').length))"
    )
    page.pdf()
    assert page.evaluate("printed") == len(wanted) > 25
    page.wait_for_selector("#pairs tbody tr:nth-child(26)", state="detached")
    assert len(shown(page)) == 25


def test_on_paper_the_table_fits_and_says_what_was_chosen_and_how_far_to_trust_it(open_report):
    page = open_report("#pipeline?area=Oncology&q=lung", width=670)
    page.emulate_media(media="print")
    try:
        assert page.evaluate("document.documentElement.scrollWidth") == 670
        text = page.inner_text("body")
        assert all(words in text for words in ("Search: lung", "Area: Oncology", "Not checked yet", "Main reason"))
        assert "Download" not in text
    finally:
        page.emulate_media(media="null")


def test_the_keyboard_alone_filters_opens_a_pair_and_comes_back(open_report):
    page = open_report()

    def tab_to(text):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.textContent") == text:
                return page.keyboard.press("Enter")
        raise AssertionError(f"Tab does not reach {text}")

    tab_to("Owner")
    page.keyboard.type("roche")
    for key in ("Tab", "Space", "Escape"):
        page.keyboard.press(key)
    assert [drug for drug, _ in shown(page)] == ["giredestrant", "tiragolumab"]
    tab_to("tiragolumab")
    page.wait_for_selector("#page h2:focus")
    page.go_back()
    assert page.inner_text("#pairs a:focus") == "tiragolumab"


def test_on_a_phone_the_chances_are_in_sight_and_no_view_scrolls_sideways(open_report):
    for address, chances in {
        "#pipeline": "#pairs .chance strong",
        TOP_PAIR: ".steps td:last-child, .timeline td.result",
        "#owners": "#owners td.total",
        "#indications?name=Breast": ".card strong, .race td:last-child",
        "#benchmarks": ".benchmarks .chance",
        "#trust": "#findings li",
    }.items():
        page = open_report(address, width=390)
        edges = page.locator(chances).evaluate_all("all => all.map((each) => each.getBoundingClientRect().right)")
        assert 0 < min(edges) <= max(edges) <= 390, address
        assert page.evaluate("document.documentElement.scrollWidth") == 390, address


def test_a_pairs_page_leads_from_benchmark_to_forecast_and_shows_unknown_as_unknown(open_report, inputs):
    page, pair = open_report(TOP_PAIR), inputs.pairs.iloc[0]
    assert f"Now: phase 3 under way {pair.prob_pass_phase3:.0%} to pass" in words_of(page, ".path .now")
    sizes, facts = inputs.of_each_pair("contributions").iloc[0], inputs.of_each_pair("facts").iloc[0]
    steps, largest = page.locator(".steps tbody tr").all_inner_texts(), sizes.abs().idxmax()
    assert (steps[0].split()[-1], steps[-1].split()[-1]) == ("15%", "71%")
    assert all(words in steps[1] for words in (largest, facts[largest], f"×{np.exp(sizes[largest].round(2)):.1f}"))
    assert f"Number 1 of {pair.peer_count} among its peers" in page.inner_text("#page")
    assert page.locator(".similar tbody tr").count() == 5

    page.locator(".block", has_text="Its 14 trials").get_by_role("button", name="Show more").click()
    trials = inputs.known_extract["trial_facts"][:14]
    links = page.locator(".timeline a").evaluate_all("links => links.map((link) => link.href)")
    assert set(links) == {f"https://clinicaltrials.gov/study/{number}" for number in trials.registry_id[:13]}
    is_unknown = trials.end_date.notna() & trials.result.isna() & ~trials.is_stopped
    assert page.inner_text(".timeline").count("result not known") == is_unknown.sum() > 0


def test_an_experts_number_stands_beside_the_models_and_says_when_it_is_stale(open_report):
    page = open_report("#pipeline?sort=-expert_probability")
    assert page.locator("#pairs td.expert_probability").all_text_contents()[:3] == ["25%stale", "<0.1%", ""]
    page.get_by_role("link", name="tiragolumab").click()
    page.wait_for_selector(".path")
    assert re.match(r"68% .* 25% an expert's chance. Stale", words_of(page, "#page .tiles"))
    assert "Missed its <b>first</b> readout (A. Reader, 2022-06-06)" in page.inner_text("#page")


def test_landscapes_place_each_pair_by_phase_and_year_and_say_who_comes_first(open_report, inputs):
    page, pairs = open_report("#owners"), inputs.pairs
    page.get_by_label("Find an owner").fill("roche")
    page.click("#owners td.name a")
    page.wait_for_selector(".landscape")
    for pair in pairs[pairs.owner == ROCHE].itertuples():
        cell = page.locator(".landscape tr", has_text=pair.phase).locator(f"[data-year='{pair.likely_approval_year}']")
        assert pair.drug in cell.inner_text()
    page.get_by_role("link", name=NSCLC, exact=True).click()
    # The two are about as likely, and the one that is filed gets there sooner.
    page.wait_for_selector(".race")
    assert page.inner_text(".race td a") == "pembrolizumab"
    assert f"{(pairs.indication == NSCLC).sum()} open pairs" in page.inner_text("#page .tiles")


def test_benchmarks_show_the_files_figures_beside_the_published_rate(open_report, made_up):
    page = open_report("#benchmarks")
    page.get_by_label("Led by").select_option("Any sponsor")
    page.reload()
    rows = pd.read_csv(made_up / "benchmarks.csv").query(
        "area == 'All' and sponsors == 'All' and goal == 'pass the phase'"
    )
    found = rows.query("segment == 'Oncology' and phase == 'Phase 2'").iloc[0]
    cell = page.locator(".benchmarks tr", has_text="Oncology").locator("td").nth(2).inner_text()
    counts = f"{found.passed_count} passed, {found.failed_count} failed, {found.open_count} open"
    assert all(words in cell for words in (f"{found.chance:.0%}", f"{found.chance_high:.0%}", counts, "Published: 25%"))


def test_a_backtests_report_has_the_rows_of_its_forecast_and_what_became_of_them(
    open_report, finished_home, small_extract
):
    result = finished_home / "results" / "2015"
    page, forecast = open_report(folder=result), pd.read_csv(result / "forecast.csv")
    assert shown(page) == listed(forecast)[:25]
    statuses = forecast[:25].merge(pd.read_csv(small_extract / "pairs.csv"), on=["drug_id", "indication_id"]).status
    happened = page.locator("#pairs td.later_outcome").all_text_contents()
    assert [text.startswith("approved") for text in happened] == (statuses == "approved").tolist()
    page.click("#pairs td.drug a")
    page.wait_for_selector(".path")
    assert not re.search(r"undefined|NaN|null", page.text_content("#page"))


def test_hostile_names_stay_text(open_report, hostile_files):
    page = open_report(folder=hostile_files)
    forecast = pd.read_csv(hostile_files / "forecast.csv", dtype="str")
    ids = dict(zip(forecast.drug.str.removeprefix("'"), forecast.drug_id, strict=True))
    for name in reversed(HOSTILE_NAMES):
        page.fill("#search", ids[name])
        assert name in {drug for drug, _ in shown(page)}
    page.click("#filter-area summary")
    assert MARKUP in page.text_content("#filter-area")
    page.keyboard.press("Escape")
    page.locator("#pairs").get_by_role("link", name=MARKUP).first.click()
    page.click("#page h2 a")
    page.wait_for_selector(".landscape")
    for part in ("#page", "header", "#benchmarks", "#card"):
        assert MARKUP in page.text_content(part)
    assert page.locator("img, .injected").count() == 0


@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip.Exception), ("true", pytest.fail.Exception)])
def test_without_a_browser_a_test_skips_but_fails_in_ci(monkeypatch, tmp_path, ci, outcome):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CI", ci)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="no chromium") as raised:
        require_browser()
    assert raised.type is outcome
