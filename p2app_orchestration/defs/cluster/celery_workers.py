"""Dagster's Celery executor and its workers, with the two things that they lack.

Celery never learns that a whole worker died, so the run would wait for its step for ever. And a worker would fill a
run's configuration with defaults from its own environment, and so might read another extract than the run meant.

This is the one module that imports from Dagster's private packages: the executor's constructor needs `RetryMode`.
"""

import json
import os
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dagster as dg
from celery import Celery, Task
from dagster._core.execution.retries import RetryMode
from dagster_celery.executor import CeleryExecutor
from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task
from dagster_shared.serdes import unpack_value

from p2app_orchestration.defs.cluster.executor import BROKER_VARIABLE, require_shared_storage
from p2app_orchestration.defs.resources import launch_record
from p2app_orchestration.storage.work_in_progress import Marks

WATCH_SECONDS = 2


@dg.executor(name="celery", requirements=dg.multiple_process_executor_requirements())
def cluster_executor(context: dg.InitExecutorContext) -> dg.Executor:
    """Sends each step to a worker, through the Redis server that P2APP_BROKER names."""
    require_shared_storage(context.instance)
    return _executor()


def worker_app() -> Celery:
    app = make_app(_executor().app_args())
    # A step can take hours, so a worker reserves none that another could start.
    app.conf.worker_disable_prefetch = True
    create_task(app, base=_MarkedTask)
    return app


def _executor() -> CeleryExecutor:
    # Not Dagster configuration, where the UI would show a password in the URL.
    broker = os.environ[BROKER_VARIABLE]
    return _WatchfulExecutor(retries=RetryMode.ENABLED, broker=broker, backend=broker)


class _WatchfulExecutor(CeleryExecutor):
    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        instance, run = plan_context.instance, plan_context.dagster_run
        config = dg.validate_run_config(plan_context.job.get_definition(), run.run_config)
        record = launch_record(instance, run.run_id)
        record.parent.mkdir(exist_ok=True)
        record.write_text(json.dumps(config["resources"]["project"]["config"]), encoding="utf-8")
        ended = threading.Event()
        threading.Thread(target=self._fail_lost_steps, args=(instance.root_directory, ended), daemon=True).start()
        try:
            yield from super().execute(plan_context, execution_plan)
        finally:
            ended.set()

    def _fail_lost_steps(self, root: str, ended: threading.Event) -> None:
        backend = make_app(self.app_args()).backend
        while not ended.wait(WATCH_SECONDS):
            with _task_marks(root).inspected() as (_, lost):
                for task_id in lost:
                    backend.mark_as_failure(task_id, RuntimeError("The worker that had this step was killed."))


class _MarkedTask(Task):
    def __call__(self, **arguments: Any) -> Any:
        step: Any = unpack_value(arguments["execute_step_args_packed"])
        root = step.instance_ref.local_artifact_storage.base_dir
        if not Path(root).is_dir():
            raise FileNotFoundError(f"This worker has no {root}. Mount the home at the same path on every machine.")
        with _task_marks(root).held(self.request.id):
            return self.run(**arguments)


def _task_marks(root: str) -> Marks:
    return Marks(Path(root) / "alive" / "tasks")
