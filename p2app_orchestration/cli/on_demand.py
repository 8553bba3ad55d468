"""Runs an on-demand job for one cutoff, after whatever it needs that is not stored yet."""

import logging
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

import click
import dagster as dg

from p2app_orchestration.cli.cutoff_runs import read_sources, unworkable
from p2app_orchestration.cli.materialize import keys_of
from p2app_orchestration.cli.progress import step_progress
from p2app_orchestration.definitions import defs
from p2app_orchestration.defs.assets.sources import register_cutoffs
from p2app_orchestration.defs.instance import open_instance
from p2app_orchestration.defs.resources import run_config_for
from p2app_orchestration.defs.stages import STAGES, Plan
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.workflows.project import Project


def run_on_demand(
    project: Project, job: str, year: int, needs: Sequence[str], last: str, op_configs: Mapping[str, Any]
) -> dict[str, Any]:
    """Materializes `needs` with their upstream, then `last`, and returns the metadata of `last`."""
    plan = Plan(project, year)
    if not plan.entry("filtered_pairs").exists():
        with step_progress() as progress:
            warnings = read_sources(project, progress)
        for warning in warnings:
            click.echo(f"Warning: {warning}", err=True)
    if refused := unworkable(project, [year]):
        raise InputError(refused[year])
    upstream = [key.to_user_string() for key in keys_of(dg.AssetSelection.assets(*needs).upstream())]
    names = [name for name in upstream if name not in STAGES or not plan.entry(name).exists()]
    waiting = set(names)

    def show(entry: dg.EventLogEntry) -> None:
        if entry.dagster_event is None and entry.level != logging.DEBUG:
            click.echo(entry.user_message, err=True)
        elif entry.dagster_event is not None and entry.dagster_event.is_step_start and entry.step_key in waiting:
            waiting.remove(entry.step_key)
            click.echo(f"{year} [{len(names) - len(waiting)}/{len(names)}] {entry.step_key}", err=True)

    config = run_config_for(project) | {
        "ops": op_configs,
        "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
    }
    run_id, keys = str(uuid.uuid4()), [dg.AssetKey(name) for name in (*names, last)]
    with open_instance(project.home) as instance:
        register_cutoffs(instance, plan)
        instance.add_event_listener(run_id, show)
        try:
            result = defs.resolve_job_def(job).execute_in_process(
                config, instance, partition_key=str(year), asset_selection=keys, run_id=run_id
            )
        except dg.Failure as failure:
            raise InputError(failure.description) from failure
    metadata = result.get_asset_materialization_events()[-1].step_materialization_data.materialization.metadata
    return {name: entry.value for name, entry in metadata.items()}
