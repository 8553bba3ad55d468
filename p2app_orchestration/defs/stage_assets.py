"""Presents each stage as a Dagster asset, with its lineage, checks, SQL, row counts, columns and plots."""

import base64
import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import dagster as dg

from p2app_orchestration.analyst.stage_descriptions import changed_settings, column_meaning
from p2app_orchestration.cohort.refusals import why_refused
from p2app_orchestration.defs.liveness import begin_cancel
from p2app_orchestration.defs.partitions import CUTOFFS, years_of
from p2app_orchestration.defs.stages import STAGES, FailedCheckError, Plan, Stage
from p2app_orchestration.project import Project
from p2app_orchestration.schema.errors import InputError, TooLittleDataError
from p2app_orchestration.schema.tables import EXTRACT_TABLES
from p2app_orchestration.storage.code_versions import code_version
from p2app_orchestration.storage.fingerprints import fingerprint
from p2app_orchestration.storage.results import published_years
from p2app_orchestration.storage.sql_files import sql_text

Context = dg.AssetExecutionContext | dg.OpExecutionContext
Metadata = dict[str, Any]
FORECAST_JOB = "run_forecast"
EXTRACT_KEYS = [dg.AssetKey(["extract", name]) for name in (*(table.name for table in EXTRACT_TABLES), "manifest")]


def asset_of(stage: Stage) -> dg.AssetsDefinition:
    stage.validate()
    partitions = CUTOFFS if stage.is_partitioned else None

    @_asset(
        stage.compute,
        group_name=stage.group,
        partitions_def=partitions,
        deps=[*(other.name for other in stage.upstream), *(EXTRACT_KEYS if "extract" in stage.parameters else ())],
        kinds={stage.kind},
        check_specs=[
            dg.AssetCheckSpec(
                check.__name__, asset=stage.name, description=check.__doc__, blocking=True, partitions_def=partitions
            )
            for check in stage.checks
        ],
        io_manager_key="store",
    )
    def materialize(context: dg.AssetExecutionContext):  # type: ignore[no-untyped-def]  # noqa: ANN202
        try:
            with plain_failures():
                plan = plan_of(context)
                is_built = plan.build(stage.name, force=plan.project.force)
        except FailedCheckError as error:
            # It may be an input's check, if that had to be made here.
            yield from _check_results(error.violations if error.stage == stage.name else {})
            raise dg.Failure(str(error), allow_retries=False) from error
        # In the result, it would be logged a second time as the step's output.
        context.add_asset_metadata(_metadata(plan, stage) | {"recomputed": is_built}, asset_key=stage.name)
        yield dg.MaterializeResult(
            data_version=dg.DataVersion(plan.entry(stage.name).fingerprint),
            check_results=_check_results({check.__name__: 0 for check in stage.checks}),
        )

    return materialize


def plain_asset(group: str, **options: Any) -> Callable[[Callable[[Context], Metadata | None]], dg.AssetsDefinition]:
    """An asset that is no stage. Its function returns the metadata, or None if there was nothing to make."""

    def declare(make: Callable[[Context], Metadata | None]) -> dg.AssetsDefinition:
        @_asset(make, group_name=group, output_required=False, **options)
        def materialize(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult]:
            with plain_failures():
                metadata, project = make(context), context.resources.project
                if metadata is not None:
                    version = dg.DataVersion(fingerprint(repr(metadata), project.inputs))
                    yield dg.MaterializeResult(metadata=origin_of(project) | metadata, data_version=version)

        return materialize

    return declare


def _asset(function: Callable, **options: Any) -> Callable[[Callable], dg.AssetsDefinition]:
    named: Metadata = {"name": function.__name__, "description": inspect.getdoc(function)}
    return dg.asset(code_version=code_version(function), required_resource_keys={"project"}, **named, **options)


def plan_of(context: Context) -> Plan:
    """The step's plan, which records whatever it builds. It refuses a year that cannot be run."""
    project, run = context.resources.project, context.instance.get_run_by_id(context.run.run_id)
    # A library may have swallowed the interrupt that was to stop the run.
    if run and run.status == dg.DagsterRunStatus.CANCELING:
        raise dg.DagsterExecutionInterruptedError
    plan = Plan(project, None, context.job_name == FORECAST_JOB, partial(_record, context))
    if context.has_assets_def and context.assets_def.partitions_def is None:
        return plan
    if not (context.has_partition_key and re.fullmatch(r"[12]\d{3}", context.partition_key)):
        raise TooLittleDataError("Choose a cutoff year, such as 2015, as the run's partition.")
    plan.year = int(context.partition_key)
    if cause := why_refused(
        project, plan.year, plan.stored("filtered_pairs").tables(), only_forecast=plan.only_forecast
    ):
        # A year that someone typed in would otherwise stay among the partitions.
        if plan.year not in (*years_of(plan), *published_years(project.home)):
            context.instance.delete_dynamic_partition("cutoff", context.partition_key)
        raise TooLittleDataError(cause)
    return plan


@contextmanager
def plain_failures() -> Iterator[None]:
    """Shows a user's mistake as a failure with its message. A refused year and an interrupt are no failures."""
    try:
        yield
    except (TooLittleDataError, dg.DagsterExecutionInterruptedError, RuntimeError) as error:
        # DuckDB puts this in the place of an interrupt.
        if isinstance(error, RuntimeError) and str(error) != "Query interrupted":
            raise
        context, refusal = dg.OpExecutionContext.get(), str(error) if isinstance(error, TooLittleDataError) else ""
        begin_cancel(context.instance, context.run.run_id, refusal)
        raise dg.DagsterExecutionInterruptedError(refusal) from error
    except InputError as error:
        raise dg.Failure(str(error), allow_retries=False) from error


def origin_of(project: Project) -> Metadata:
    """Which extract and settings a materialization is made from."""
    settings = changed_settings(project.settings)
    return {"extract": project.extract, "extract_hash": project.extract_hash, "settings": settings}


def table_metadata(row_count: int, columns: Mapping[str, str], table: str = "") -> Metadata:
    described = [dg.TableColumn(name, kind, column_meaning(name, table)) for name, kind in columns.items()]
    return {"dagster/row_count": row_count, "dagster/column_schema": dg.TableSchema(described)}


def _record(context: Context, plan: Plan, name: str) -> None:
    stage = STAGES[name]
    partition = str(plan.year) if stage.is_partitioned else None
    metadata = _metadata(plan, stage) | {"recomputed": True}
    tags = {"dagster/data_version": plan.entry(name).fingerprint}
    made = dg.AssetMaterialization(name, f"Made as an input in run {context.run.run_id}.", metadata, partition, tags)
    # The step's own events would be lost if it then failed.
    context.instance.report_runless_asset_event(made)


def _check_results(violations: Mapping[str, int]) -> list[dg.AssetCheckResult]:
    return [
        dg.AssetCheckResult(check_name=name, passed=count == 0, metadata={"violations": count})
        for name, count in violations.items()
    ]


def _metadata(plan: Plan, stage: Stage) -> Metadata:
    """Nothing from the extract is ever Markdown: plots and SQL files are the only markup."""
    entry = plan.entry(stage.name)
    notes = entry.notes()
    metadata = {name: round(each, 4) if isinstance(each, float) else each for name, each in notes["figures"].items()}
    for path in sorted(entry.folder.glob("*.png")):
        image = base64.b64encode(path.read_bytes()).decode()
        metadata[f"plot: {path.stem}"] = dg.MetadataValue.md(f"![{path.stem}](data:image/png;base64,{image})")
    # The live cutoff's holdout is empty, and a count of 0 at the top of the page would look like a fault.
    tables = notes["tables"]
    candidates = [stage.main, stage.name, *(name for name in tables if tables[name]["rows"]), *tables]
    main = None if stage.main == "" else next((name for name in candidates if name in tables), None)
    for name, table in tables.items():
        metadata[f"{name}: rows"] = table["rows"]
        if name == main:
            metadata |= table_metadata(table["rows"], table["columns"], name)
        else:
            # Dagster packs and unpacks a schema's columns one by one, in every step that reads the asset.
            lines = (f"{key} ({kind}): {column_meaning(key, name)}" for key, kind in table["columns"].items())
            metadata[f"{name}: columns"] = "\n".join(lines)
    sql = {f"{name}.sql": dg.MetadataValue.md(f"```sql\n{sql_text(name)}```") for name in notes["sql"]}
    return metadata | {"cpu_seconds": notes["cpu_seconds"], "path": entry.folder} | origin_of(plan.project) | sql
