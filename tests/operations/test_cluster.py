"""The deployment of docs/cluster.md, on one machine."""

import re
import shutil
import textwrap
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

import dagster as dg
import pytest

from p2app_orchestration.defs.instance import open_instance
from p2app_orchestration.storage.home import Home
from tests.command_line import p2app
from tests.operations.homes import forget, kill, predictions_in, started
from tests.operations.servers import postgres_url, redis_url
from tests.processes import P2APP, free_port, graphql, serving, wait_for
from tests.requirements import required

GUIDE = Path(__file__).parents[2] / "docs" / "cluster.md"
LAUNCH = """
mutation ($assets: [AssetKeyInput!]) {
  launchRun(executionParams: {
    selector: {
      repositoryLocationName: "p2app", repositoryName: "__repository__", jobName: "run_cutoff", assetSelection: $assets
    }
    executionMetadata: {tags: [{key: "dagster/partition", value: "2015"}]}
  }) { ... on LaunchRunSuccess { run { runId } } }
}"""
# The finished home has the other stages. Each step costs a second, so the run leaves those out.
RECOMPUTED = ("submission", "forecast")


@pytest.fixture
def extra():
    required(find_spec("dagster_celery"), "no cluster extra (pip install '.[cluster]')")


@pytest.fixture
def servers(extra, tmp_path, monkeypatch):
    with redis_url(tmp_path) as broker, postgres_url() as database:
        monkeypatch.setenv("P2APP_BROKER", broker)
        monkeypatch.setenv("P2APP_DATABASE", database)
        yield


def workers_by_step(instance, run_id):
    """The process id of the worker that took each step."""
    events = [entry.dagster_event for entry in instance.all_logs(run_id, dg.DagsterEventType.ENGINE_EVENT)]
    names = {
        event.step_key: name for event in events if (name := event.engine_event_data.metadata.get("Celery worker"))
    }
    return {step: int(re.match(r"p2app-(\d+)@", name.value)[1]) for step, name in names.items()}


@pytest.mark.slow
def test_two_workers_match_a_local_run_though_one_is_killed(servers, small_extract, finished_home, home_copy, tmp_path):
    home = Home(home_copy)
    shutil.rmtree(home.results)
    forget(home_copy, 2015, *RECOMPUTED)
    home.dagster.mkdir()
    (home.dagster / "dagster.yaml").write_text(textwrap.dedent(GUIDE.read_text().split("```yaml\n")[1].split("```")[0]))

    with ExitStack() as stack:
        # They are told of no extract or home, and must not fall back on the defaults in their own folder.
        workers = [stack.enter_context(started([*P2APP, "worker", "--processes=1"], cwd=tmp_path)) for _ in range(2)]
        url, _ = stack.enter_context(serving(small_extract, home_copy))
        instance = stack.enter_context(open_instance(home))
        # Holding the stages' locks keeps each worker in one of those steps, until one of them is killed.
        with home.lock("submission-2015"), home.lock("forecast-2015"):
            assets = [{"path": [name]} for name in (*RECOMPUTED, "results")]
            first = graphql(url, LAUNCH, assets=assets)["launchRun"]["run"]["runId"]
            wait_for(lambda: len(workers_by_step(instance, first)) == 2, pause=1)
            (victim,) = [worker for worker in workers if worker.pid == workers_by_step(instance, first)["submission"]]
            kill(victim)
        retries = dg.RunsFilter(tags={"dagster/parent_run_id": first})
        (retry,) = wait_for(lambda: instance.get_run_ids(retries), pause=1)
        wait_for(lambda: instance.get_run_by_id(retry).is_finished, pause=1)
        assert instance.get_run_by_id(first).is_failure
        assert instance.get_run_by_id(retry).is_success
        assert set(workers_by_step(instance, first).values()) == {worker.pid for worker in workers}

    assert predictions_in(home.results / "2015") == predictions_in(finished_home / "results" / "2015")
    assert not (tmp_path / "p2app-home").exists()


def test_a_cluster_refuses_sqlite(extra, small_extract, tmp_path, monkeypatch):
    monkeypatch.setenv("P2APP_BROKER", f"redis://127.0.0.1:{free_port()}/0")
    assert "SQLite" in p2app("ui", small_extract, "--home", tmp_path, "--port", free_port(), succeeds=False)


def test_a_worker_needs_a_broker():
    assert "P2APP_BROKER is not set" in p2app("worker", succeeds=False)
