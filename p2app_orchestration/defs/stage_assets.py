"""Presents each stage as a Dagster asset, with its lineage, checks, SQL, row counts, columns and plots."""

import base64
import inspect
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import dagster as dg

from p2app_orchestration.defs.partitions import CUTOFFS
from p2app_orchestration.defs.stages import FailedCheckError, Plan, Stage
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.storage.sql_files import sql_text
from p2app_orchestration.storage.store import Entry


def asset_of(stage: Stage) -> dg.AssetsDefinition:
    partitions = CUTOFFS if stage.is_partitioned else None

    @dg.asset(
        name=stage.name,
        description=inspect.getdoc(stage.compute),
        group_name=stage.group,
        partitions_def=partitions,
        deps=[other.name for other in stage.upstream],
        kinds={"duckdb"} if stage.sql else {"python"},
        metadata={f"{name}.sql": dg.MetadataValue.md(f"```sql\n{sql_text(name)}```") for name in stage.sql},
        check_specs=[
            dg.AssetCheckSpec(
                check.__name__, asset=stage.name, description=check.__doc__, blocking=True, partitions_def=partitions
            )
            for check in stage.checks
        ],
        required_resource_keys={"project"},
    )
    def materialize(context: dg.AssetExecutionContext):  # type: ignore[no-untyped-def]  # noqa: ANN202
        plan = plan_of(context)
        try:
            with plain_failures():
                built = plan.build(stage.name, force=plan.project.force)
        except FailedCheckError as error:
            yield from _check_results(error.violations)
            raise dg.Failure(str(error), allow_retries=False) from error
        entry = plan.entry(stage.name)
        notes = built or entry.notes()
        yield dg.MaterializeResult(
            metadata=_metadata(entry, notes) | {"recomputed": built is not None},
            data_version=dg.DataVersion(entry.fingerprint),
            check_results=_check_results(notes["violations"]),
        )

    return materialize


def plan_of(context: dg.AssetExecutionContext) -> Plan:
    if context.assets_def.partitions_def is None:
        return Plan(context.resources.project)
    if not (context.has_partition_key and re.fullmatch(r"[12]\d{3}", context.partition_key)):
        raise dg.Failure("Choose a cutoff year, such as 2015, as the run's partition.", allow_retries=False)
    return Plan(context.resources.project, int(context.partition_key))


@contextmanager
def plain_failures() -> Iterator[None]:
    """Shows a user's mistake as a failure with its message, which no retry would mend."""
    try:
        yield
    except InputError as error:
        raise dg.Failure(str(error), allow_retries=False) from error


def _check_results(violations: Mapping[str, int]) -> list[dg.AssetCheckResult]:
    return [
        dg.AssetCheckResult(check_name=name, passed=count == 0, metadata={"violations": count})
        for name, count in violations.items()
    ]


def _metadata(entry: Entry, notes: Mapping[str, Any]) -> dict[str, Any]:
    """Nothing from the extract is ever Markdown: plots are the only markup, and they are images."""
    metadata = {
        name: round(value, 4) if isinstance(value, float) else value for name, value in notes["figures"].items()
    }
    for path in entry.files():
        if path.suffix == ".png":
            image = base64.b64encode(path.read_bytes()).decode()
            metadata[f"plot: {path.stem}"] = dg.MetadataValue.md(f"![{path.stem}](data:image/png;base64,{image})")
    tables = notes["tables"]
    # The live cutoff's holdout is empty, and a count of 0 at the top of the page would look like a fault.
    main = next((name for name in tables if tables[name]["rows"]), next(iter(tables), None))
    schemas: dict[str, Any] = {}
    for name, table in tables.items():
        metadata[f"{name}: rows"] = table["rows"]
        columns = table["columns"].items()
        if name == main:
            metadata["dagster/row_count"] = table["rows"]
            schemas["dagster/column_schema"] = dg.TableSchema([dg.TableColumn(*column) for column in columns])
        else:
            # Dagster packs and unpacks a schema's columns one by one, in every step that reads the asset.
            schemas[f"{name}: columns"] = dg.MetadataValue.text(", ".join(f"{key} ({kind})" for key, kind in columns))
    return metadata | schemas | {"cpu_seconds": notes["cpu_seconds"], "path": dg.MetadataValue.path(entry.folder)}
