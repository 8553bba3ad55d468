"""`p2app ui` in a real browser. The tests share one server, and the last one kills it."""

import re
import shutil
import socket
from types import SimpleNamespace

import dagster as dg
import psutil
import pytest

from p2app_orchestration.defs.instance import open_instance
from p2app_orchestration.storage.home import Home
from tests.browser import browser_page, require_browser
from tests.command_line import p2app
from tests.operations.homes import predictions_in, still_running
from tests.processes import JOB_PAGE, free_port, serving, wait_for

pytestmark = pytest.mark.slow

# The finished home has the stages of 2015 and 2019, but none of this year, which is early and therefore small.
NEW_YEAR = "2002"
PATIENCE_MS = 300_000


@pytest.fixture(scope="module")
def ui(request, small_extract, tmp_path_factory):
    require_browser()
    home = tmp_path_factory.mktemp("ui") / "home"
    shutil.copytree(request.getfixturevalue("finished_home"), home, ignore=shutil.ignore_patterns("dagster", "results"))
    with (
        serving(small_extract, home) as (url, process),
        open_instance(Home(home)) as instance,
        browser_page() as (page, _),
    ):
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.set_default_timeout(PATIENCE_MS)
        yield SimpleNamespace(url=url, process=process, home=home, instance=instance, page=page, requested=requested)


def materialize(page, years):
    page.get_by_role("button", name=re.compile("Materialize( all)?…")).click()
    page.get_by_text("Select a partition or create one").click()
    for year in years:
        page.get_by_placeholder("Filter partitions").fill(year)
        page.get_by_role("menuitem", name=year).click()
    page.get_by_text("Partition selection").click()
    page.get_by_role("button", name=re.compile("^Launch")).click()
    page.get_by_role("dialog").wait_for(state="hidden")
    # An open page keeps the browser and the server busy, and the runs need the cores.
    page.goto("about:blank")


def test_a_cutoff_is_materialized(ui):
    ui.page.goto(ui.url + JOB_PAGE)
    materialize(ui.page, [NEW_YEAR])
    (run_id,) = wait_for(ui.instance.get_run_ids)
    wait_for(lambda: ui.instance.get_run_by_id(run_id).is_finished, pause=1)
    assert ui.instance.get_run_by_id(run_id).is_success, (ui.home / "dagster" / "ui.log").read_text()
    assert (ui.home / "results" / NEW_YEAR / "report.html").exists()


def test_a_backfill_of_three_finishes_with_the_command_lines_results(ui, finished_home):
    # Of one asset, since the test above has run every step.
    ui.page.goto(f"{ui.url}/assets/results")
    materialize(ui.page, [NEW_YEAR, "2015", "2019"])
    (backfill,) = wait_for(ui.instance.get_backfills)
    wait_for(lambda: ui.instance.get_backfill(backfill.backfill_id).status.value != "REQUESTED", pause=1)
    assert ui.instance.get_backfill(backfill.backfill_id).status.value == "COMPLETED_SUCCESS"
    ui.page.goto(f"{ui.url}/runs/b/{backfill.backfill_id}")
    ui.page.get_by_text("100% completed").first.wait_for()
    runs = ui.instance.get_runs(dg.RunsFilter.for_backfill(backfill.backfill_id))
    assert {run.tags.get("dagster/partition") for run in runs} >= {NEW_YEAR, "2015", "2019"}
    for year in ("2015", "2019"):
        assert predictions_in(ui.home / "results" / year) == predictions_in(finished_home / "results" / year)


def test_the_lineage_leads_from_the_submission_to_the_source_and_not_to_later_outcomes(ui):
    ui.page.goto(f"{ui.url}/assets/submission?view=lineage&lineageScope=upstream&lineageDepth=99")
    ui.page.get_by_text("source_tables").first.wait_for(state="attached")
    assert ui.page.get_by_text("xgboost_1").count()
    assert not ui.page.get_by_text("later_outcomes").count()


def test_the_report_asset_carries_its_plots(ui):
    metadata = ui.instance.get_latest_materialization_event(dg.AssetKey("report")).asset_materialization.metadata
    assert "](data:image/png;base64," in metadata["plot: rates"].value


def test_nothing_leaves_the_machine(ui):
    assert not ui.instance.telemetry_enabled
    assert {url.split("/")[2] for url in ui.requested if url.startswith("http")} == {ui.url.split("/")[2]}
    processes = still_running(psutil.Process(ui.process.pid).children(recursive=True))
    listening = {each.laddr.ip for each in psutil.net_connections() if each.pid in {p.pid for p in processes}}
    assert listening == {"127.0.0.1"}


def test_a_second_ui_is_refused(ui, small_extract):
    assert "already serving" in p2app("ui", small_extract, "--home", ui.home, "--port", free_port(), succeeds=False)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in p2app("ui", "--home", ui.home, "--port", taken.getsockname()[1], succeeds=False)


def test_a_killed_ui_leaves_no_process(ui):
    ui.page.goto("about:blank")
    processes = psutil.Process(ui.process.pid).children(recursive=True)
    assert len(processes) >= 3
    ui.process.kill()
    wait_for(lambda: not still_running(processes), seconds=60)
