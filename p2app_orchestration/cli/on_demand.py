"""Runs an on-demand job for one cutoff, after whatever it needs that is not stored yet."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import click
import dagster as dg

from p2app_orchestration.cli.cutoff_runs import read_sources, unworkable
from p2app_orchestration.cli.materialize import keys_of, materialize
from p2app_orchestration.cli.progress import step_progress
from p2app_orchestration.defs.jobs import EVERYTHING, SOURCES
from p2app_orchestration.defs.stages import STAGES, Plan
from p2app_orchestration.project import Project
from p2app_orchestration.schema.errors import InputError


def run_on_demand(
    project: Project, job: str, year: int, needs: Sequence[str], last: str, op_configs: Mapping[str, Any]
) -> dict[str, Any]:
    """Materializes `needs` with their upstream, then `last`, and returns the metadata of `last`."""
    plan, tell = Plan(project, year), partial(click.echo, err=True)
    if not plan.entry("filtered_pairs").exists():
        with step_progress() as progress:
            warnings = read_sources(project, progress)
        for warning in warnings:
            tell(f"Warning: {warning}")
    if refused := unworkable(project, [year]):
        raise InputError(refused[year])
    ours = (EVERYTHING - SOURCES) | dg.AssetSelection.assets(*needs)
    upstream = [key.to_user_string() for key in keys_of(dg.AssetSelection.assets(*needs).upstream() & ours)]
    names = [name for name in upstream if name not in STAGES or not plan.entry(name).exists()]
    waiting = set(names)

    def show_step(step: str) -> None:
        if step in waiting:
            waiting.remove(step)
            tell(f"{year} [{len(names) - len(waiting)}/{len(names)}] {step}")

    keys = [dg.AssetKey(name) for name in names]
    if job != "tune":
        result = materialize(project, job, [*keys, dg.AssetKey(last)], year, show_step, tell, op_configs)
    else:
        # It is a job of ops, so its inputs come from a run of their own.
        if keys:
            materialize(project, "run_cutoff", keys, year, show_step)
        result = materialize(project, job, None, year, show_step, tell, op_configs)
    metadata = result.get_asset_materialization_events()[-1].step_materialization_data.materialization.metadata
    return {name: entry.value for name, entry in metadata.items()}
