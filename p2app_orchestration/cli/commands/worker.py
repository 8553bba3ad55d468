"""p2app worker."""

import os
import socket

import click


@click.command("worker")
@click.option("--processes", type=click.IntRange(min=1), help="Steps at a time.  [default: the number of cores]")
def command(processes: int | None) -> None:
    """Execute steps for a cluster, from the Redis server that P2APP_BROKER names."""
    from joblib import cpu_count

    from p2app_orchestration.defs.cluster import celery_app

    name = f"p2app-{os.getpid()}@{socket.gethostname()}"
    celery_app().worker_main(
        ["worker", f"--concurrency={processes or cpu_count()}", f"--hostname={name}", "--loglevel=INFO"]
    )
