"""Materializes assets directly, on the instance that the UI shows."""

import logging
import uuid
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import dagster as dg

from p2app_orchestration.cli.interrupts import deferred_ctrl_c
from p2app_orchestration.definitions import defs
from p2app_orchestration.defs.instance import open_instance
from p2app_orchestration.defs.liveness import begin_cancel, end_run, run_marks
from p2app_orchestration.defs.partitions import add_years
from p2app_orchestration.defs.resources import run_config_for
from p2app_orchestration.project import Project
from p2app_orchestration.schema.errors import InputError, TooLittleDataError
from p2app_orchestration.storage.sqlite_connections import kept_connections

# The UI lists a run on its job's page only if it has this.
LOCATION_TAG = {".dagster/repository": "__repository__@p2app"}
CHECK_STEPS = {check.op.name for check in defs.asset_checks or ()}


def keys_of(selection: dg.AssetSelection) -> list[dg.AssetKey]:
    return sorted(selection.resolve(defs.resolve_asset_graph()))


def materialize(
    project: Project,
    job: str,
    keys: list[dg.AssetKey] | None,
    year: int | None,
    on_step: Callable[[str], None],
    on_message: Callable[[str], None] = lambda _: None,
    op_configs: Mapping[str, Any] | None = None,
    tags: Mapping[str, str] | None = None,
) -> dg.ExecuteInProcessResult:
    """Runs a job, or those of its assets in `keys`, in this process.

    `on_step` gets the name of each asset's step as it starts, and `on_message` whatever the steps log.
    """

    def watch(entry: dg.EventLogEntry) -> None:
        if entry.dagster_event is None:
            if entry.level != logging.DEBUG:
                on_message(entry.user_message)
        elif entry.dagster_event.is_step_start and entry.step_key not in CHECK_STEPS:
            on_step(str(entry.step_key))
        # Dagster fails an interrupted run unless it was told first, and it logs the interrupted step before it looks.
        if was_interrupted():
            begin_cancel(instance, run_id)

    # The instance keeps the whole log; the console would only drown the progress.
    quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    run_id = str(uuid.uuid4())
    with (
        deferred_ctrl_c() as was_interrupted,
        kept_connections(),
        open_instance(project.home) as instance,
        # From before the run exists, so that a kill at any moment is noticed.
        run_marks(instance).held(run_id),
    ):
        if year is not None:
            add_years(instance, project, [year])
        # Dagster asks this several times for each input of each step, and opens its database anew each time.
        instance.has_dynamic_partition = cache(instance.has_dynamic_partition)  # type: ignore[method-assign]
        instance.add_event_listener(run_id, watch)
        try:
            return defs.resolve_job_def(job).execute_in_process(
                run_config=run_config_for(project) | quiet | {"ops": op_configs or {}},
                run_id=run_id,
                instance=instance,
                partition_key=None if year is None else str(year),
                asset_selection=keys,
                tags={**LOCATION_TAG, **(tags or {})},
            )
        except dg.Failure as failure:
            raise InputError(failure.description) from failure
        except dg.DagsterExecutionInterruptedError as error:
            # With no refusal to give, the run was stopped from outside.
            raise (TooLittleDataError(str(error)) if str(error) else KeyboardInterrupt()) from error
        finally:
            # While it sets up resources there is no step to log, so it may have failed the run.
            run = instance.get_run_by_id(run_id) if was_interrupted() else None
            if run and (run.is_failure or not run.is_finished):
                end_run(instance, run, on_purpose=True)
