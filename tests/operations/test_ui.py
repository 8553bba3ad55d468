"""`p2app ui` in a real browser. The tests share one server, and the last one kills it."""

import json
import re
import shutil
import socket
from types import SimpleNamespace

import dagster as dg
import psutil
import pytest

from p2app_orchestration.defs.instance import open_instance
from p2app_orchestration.storage.home import Home
from p2app_orchestration.storage.results import published_years, read_provenance
from p2app_orchestration.storage.writer import checksum
from p2app_orchestration.tables.folder_swap import RECEIPT_NAME
from tests.browser import browser_page, require_browser
from tests.command_line import p2app
from tests.operations.homes import forget, predictions_in, still_running
from tests.processes import JOB_PAGE, free_port, graphql, serving, wait_for

pytestmark = pytest.mark.slow

PATIENCE_MS = 120_000
SENSOR = """query ($name: String!) {
  sensorOrError(
    sensorSelector: {repositoryLocationName: "p2app", repositoryName: "__repository__", sensorName: $name}
  ) { ... on Sensor { sensorState { id ticks(limit: 1) { status } } } }
}"""


@pytest.fixture(scope="module")
def ui(request, small_extract, tmp_path_factory):
    require_browser()
    folder = tmp_path_factory.mktemp("ui")
    home = shutil.copytree(request.getfixturevalue("finished_home"), folder / "home")
    extract = shutil.copytree(small_extract, folder / "extract")
    with (
        serving(extract, home) as (url, process),
        open_instance(Home(home)) as instance,
        browser_page() as (page, _),
    ):
        # It would run a stale year again before the tests have seen it marked.
        stop = "mutation ($id: String!) { stopSensor(id: $id) { __typename } }"
        graphql(url, stop, id=sensor_state(url, "missing_backtests")["id"])
        # An extract that the sensor has yet to see cannot change.
        wait_for(lambda: sensor_state(url, "extract_changed")["ticks"] == [{"status": "SKIPPED"}], pause=1)
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.set_default_timeout(PATIENCE_MS)
        yield SimpleNamespace(
            url=url, process=process, home=home, extract=extract, instance=instance, page=page, requested=requested
        )


def sensor_state(url, name):
    return wait_for(lambda: graphql(url, SENSOR, name=name)["sensorOrError"], pause=1)["sensorState"]


def edit_pairs(extract, old, new):
    """Changes a cell. The receipt says that the file is whole, which spares the sensor's half minute of waiting."""
    path, receipt = extract / "pairs.csv", json.loads((extract / RECEIPT_NAME).read_text())
    path.write_text(path.read_text().replace(old, new, 1))
    receipt["files"][path.name] = checksum(path)
    (extract / RECEIPT_NAME).write_text(json.dumps(receipt))


def finished_runs(instance, filters, count):
    runs = instance.get_runs(filters)
    return len(runs) == count and all(run.is_finished for run in runs) and runs


def materialize(page, years):
    page.get_by_role("button", name=re.compile("Materialize.*…")).click()
    page.get_by_text("Select a partition or create one").click()
    for year in years:
        page.get_by_placeholder("Filter partitions").fill(year)
        page.get_by_role("menuitem", name=year).click()
    page.get_by_text("Partition selection").click()
    page.get_by_role("button", name=re.compile("^Launch")).click()
    page.get_by_role("dialog").wait_for(state="hidden")
    # An open page keeps the browser and the server busy, and the runs need the cores.
    page.goto("about:blank")


def test_a_backfill_finishes_with_the_command_lines_results(ui, finished_home):
    shutil.rmtree(ui.home / "results")
    forget(ui.home, 2015, "super_learner", "submission", "forecast")
    ui.page.goto(ui.url + JOB_PAGE)
    materialize(ui.page, ["2015", "2019"])
    (backfill,) = wait_for(ui.instance.get_backfills)
    runs = wait_for(lambda: finished_runs(ui.instance, dg.RunsFilter.for_backfill(backfill.backfill_id), 2), pause=1)
    assert all(run.is_success for run in runs), (ui.home / "dagster" / "ui.log").read_text()
    for year in ("2015", "2019"):
        assert predictions_in(ui.home / "results" / year) == predictions_in(finished_home / "results" / year)


def test_an_edit_marks_the_old_years_and_runs_the_live_one(ui):
    def see_current(count):
        ui.page.goto(f"{ui.url}/assets/up_to_date?view=partitions")
        ui.page.get_by_text(f"Materialized ({count})").wait_for()
        ui.page.goto("about:blank")

    see_current(len(published_years(Home(ui.home))))
    before = read_provenance(ui.home / "results" / "2019")["extract_hash"]
    edit_pairs(ui.extract, ",failed,,", ",active,,")
    live = dg.RunsFilter(tags={"dagster/sensor_name": "extract_changed", "dagster/partition": "2019"})
    (run,) = wait_for(lambda: finished_runs(ui.instance, live, 1), pause=1)
    assert run.is_success
    assert read_provenance(ui.home / "results" / "2019")["extract_hash"] != before

    assert ui.instance.get_materialized_partitions(dg.AssetKey("up_to_date")) == {"2019"}
    see_current(1)
    ui.page.goto(f"{ui.url}{JOB_PAGE}/partitions")
    missing = len(ui.instance.get_dynamic_partitions("cutoff")) - 1
    ui.page.get_by_text(re.compile(rf"^{missing}\s*Missing partitions")).first.wait_for()
    ui.page.goto(f"{ui.url}/assets/results?view=partitions&partition=2015")
    ui.page.get_by_text("Unsynced").first.wait_for()
    ui.page.goto(f"{ui.url}/assets/results?view=checks")
    ui.page.get_by_text("Stale: 2015.").first.wait_for()
    ui.page.goto("about:blank")


def test_an_invalid_edit_shows_its_cause_in_red_beside_the_earlier_runs(ui):
    earlier = ui.instance.get_runs(dg.RunsFilter(job_name="run_cutoff"))[0]
    edit_pairs(ui.extract, ",approved,", ",perhaps,")
    wait_for(lambda: sensor_state(ui.url, "extract_changed")["ticks"] == [{"status": "FAILURE"}], pause=1)
    ui.page.goto(f"{ui.url}/locations/p2app/sensors/extract_changed")
    ui.page.get_by_text("View", exact=True).first.click()
    cause = ui.page.get_by_text(re.compile(r"pairs\.csv, row \d+, column status: 'perhaps'")).first
    red, green, blue = map(int, re.findall(r"\d+", cause.evaluate("cause => getComputedStyle(cause).color"))[:3])
    assert red > 2 * max(green, blue)
    ui.page.goto(f"{ui.url}/assets/results?view=checks")
    ui.page.get_by_text("Stale: 2015, 2019.").first.wait_for()
    ui.page.goto(f"{ui.url}/runs")
    ui.page.get_by_text(earlier.run_id[:8]).filter(visible=True).first.wait_for()


def test_the_lineage_leads_from_the_submission_to_the_source_and_not_to_later_outcomes(ui):
    ui.page.goto(f"{ui.url}/assets/submission?view=lineage&lineageScope=upstream&lineageDepth=99")
    ui.page.get_by_text("trial_pairs").first.wait_for(state="attached")
    assert ui.page.get_by_text("xgboost_1").count()
    assert not ui.page.get_by_text("later_outcomes").count()


def test_a_report_asset_carries_its_plots(ui):
    metadata = ui.instance.get_latest_materialization_event(
        dg.AssetKey("challenge_report")
    ).asset_materialization.metadata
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
