"""The choice of executor: this process, or Celery workers if P2APP_BROKER names a Redis server."""

import os
from importlib.util import find_spec

import dagster as dg

from p2app_orchestration.schema.errors import InputError

BROKER_VARIABLE = "P2APP_BROKER"


def is_cluster() -> bool:
    return bool(os.environ.get(BROKER_VARIABLE))


def executor() -> dg.ExecutorDefinition:
    if not is_cluster():
        return dg.in_process_executor
    require_cluster()
    from p2app_orchestration.defs.cluster.celery_workers import cluster_executor

    return cluster_executor


def require_cluster() -> None:
    if not is_cluster():
        raise InputError(f"{BROKER_VARIABLE} is not set. It names the cluster's Redis, as in redis://HOST:6379/0.")
    if not find_spec("dagster_celery"):
        raise InputError(f"{BROKER_VARIABLE} needs the extra. In p2app's folder: pip install '.[cluster]'")


def require_shared_storage(instance: dg.DagsterInstance) -> None:
    """Writers on several machines would corrupt SQLite's files."""
    if is_cluster() and "sqlite" in str(instance.info_dict()["run_storage"]).lower():
        raise InputError(
            f"{BROKER_VARIABLE} is set, but Dagster's storage is SQLite, which machines cannot share. "
            f"Name a PostgreSQL database in {instance.root_directory}/dagster.yaml, as docs/cluster.md shows."
        )
