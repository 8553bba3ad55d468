"""p2app worker."""

import os
import socket

import click


@click.command("worker")
@click.option("--processes", type=click.IntRange(min=1), help="Steps at a time.  [default: the number of cores]")
def command(processes: int | None) -> None:
    """Execute steps for a cluster, from the Redis server that P2APP_BROKER names."""
    from joblib import cpu_count

    from p2app_orchestration.defs.cluster.executor import require_cluster

    require_cluster()
    # Loaded before the worker forks, so that its processes share the cost.
    import p2app_orchestration.definitions  # noqa: F401
    from p2app_orchestration.defs.cluster.celery_workers import worker_app

    name = f"p2app-{os.getpid()}@{socket.gethostname()}"
    options = [f"--concurrency={processes or cpu_count()}", f"--hostname={name}", "--without-mingle", "--loglevel=INFO"]
    worker_app().worker_main(["worker", *options])
