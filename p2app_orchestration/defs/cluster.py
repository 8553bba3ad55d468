"""The choice of executor: this process, or Celery workers if P2APP_BROKER names a Redis server."""

import os
from typing import Any

import dagster as dg

from p2app_orchestration.schema.errors import InputError

BROKER_VARIABLE = "P2APP_BROKER"


def is_cluster() -> bool:
    return bool(os.environ.get(BROKER_VARIABLE))


def executor() -> dg.ExecutorDefinition:
    if not is_cluster():
        return dg.in_process_executor
    # By name, so that a password in the URL is not shown in the UI.
    broker = {"env": BROKER_VARIABLE}
    return _dagster_celery().celery_executor.configured({"broker": broker, "backend": broker})


def celery_app() -> Any:
    """Dagster's own Celery application, pointed at the broker."""
    if not is_cluster():
        raise InputError(f"{BROKER_VARIABLE} is not set. It names the cluster's Redis, as in redis://HOST:6379/0.")
    _dagster_celery()
    from dagster_celery.app import app

    broker = os.environ[BROKER_VARIABLE]
    # A step can take hours, so a worker reserves none that another could start.
    app.conf.update(broker_url=broker, result_backend=broker, worker_disable_prefetch=True)
    return app


def current_task_id() -> str:
    """The Celery task that this process is executing; empty outside a worker."""
    if not is_cluster():
        return ""
    from celery import current_task

    return current_task.request.id if current_task else ""


def fail_task(task_id: str, cause: str) -> None:
    """Celery never learns that a whole worker died, so the run would wait for its task for ever."""
    celery_app().backend.mark_as_failure(task_id, RuntimeError(cause))


def _dagster_celery() -> Any:
    try:
        import dagster_celery
    except ImportError as error:
        raise InputError(f"{BROKER_VARIABLE} is set, which needs: pip install 'p2app[cluster]'") from error
    return dagster_celery
