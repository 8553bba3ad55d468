"""From the extract's files to the filtered pairs. These are the same for every cutoff."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
import pandas as pd

from p2app_orchestration.cohort.rules import COHORT_SQL, filter_pairs
from p2app_orchestration.cohort.staging import STAGING_SQL, join_extract, source_tables_of
from p2app_orchestration.defs.checks import keys_are_unique
from p2app_orchestration.defs.partitions import add_years, mark_stale_years, years_of
from p2app_orchestration.defs.result_files import csv_bytes
from p2app_orchestration.defs.stage_assets import EXTRACT_KEYS, origin_of, plain_failures, plan_of, table_schema
from p2app_orchestration.defs.stages import Plan, stage
from p2app_orchestration.project import Project
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.settings.cohort import CohortSettings
from p2app_orchestration.schema.tables import EXTRACT_TABLES
from p2app_orchestration.storage.fingerprints import hash_files
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.store import Outputs
from p2app_orchestration.tables.doubts import find_doubts
from p2app_orchestration.tables.extract import read_extract
from p2app_orchestration.tables.layout import extract_files, files_named

FILES = [
    *(
        dg.AssetSpec(
            key,
            deps=["imported_extract"],
            description=f"The extract's table {table.name}: a row per {', '.join(table.key)}.",
            metadata={"dagster/column_schema": table_schema({c.name: c.kind for c in table.columns}, table.name)},
        )
        for key, table in zip(EXTRACT_KEYS, EXTRACT_TABLES, strict=False)
    ),
    dg.AssetSpec(
        EXTRACT_KEYS[-1],
        deps=["imported_extract"],
        description="extract.toml, which has the snapshot's date, and the corrections.",
    ),
]


@dg.multi_observable_source_asset(
    specs=FILES, group_name="extract", can_subset=True, required_resource_keys={"project"}
)
def extract_contents(context: dg.AssetExecutionContext) -> Iterator[dg.ObserveResult]:
    """The hash of each of the extract's files, which is its data version."""
    mark_stale_years(context.instance, context.resources.project)
    for key, version, metadata in _observed(Plan(context.resources.project)):
        if key in context.selected_asset_keys:
            yield dg.ObserveResult(asset_key=key, data_version=dg.DataVersion(version), metadata=metadata)


@stage(
    "sources", main="", figures=lambda output: {name: "\n".join(output[name].text) for name in ("warnings", "doubts")}
)
def source_tables(extract: Project) -> Outputs:
    """The extract's five tables, validated and typed."""
    read = read_extract(extract.extract)
    if extract.hash_extract_now() != extract.extract_hash:
        raise InputError(f"{extract.extract} changed while it was being read. Run again once its files are whole.")
    warnings = pd.DataFrame({"text": read.warnings}, dtype="str")
    return source_tables_of(read) | {"warnings": warnings, "doubts": find_doubts(read)}


@stage("sources", sql=STAGING_SQL, checks=(keys_are_unique,), main="pairs")
def joined_extract(source_tables: Tables, latest: Cutoff, settings: CohortSettings) -> Outputs:
    """The drug and trial databases joined. It holds no pair's outcome."""
    return join_extract(source_tables, latest, settings)


@stage(
    "sources",
    sql=COHORT_SQL,
    checks=(keys_are_unique,),
    figures=lambda output: {
        f"dropped {row.level}s: {row.description}": row.dropped_count for row in output["attrition"].itertuples()
    },
)
def filtered_pairs(source_tables: Tables, joined_extract: Tables, latest: Cutoff, settings: CohortSettings) -> Outputs:
    """The pairs that pass the cohort rules, with their usable trials and dated outcomes, and what each rule dropped."""
    tables = filter_pairs(source_tables, joined_extract, latest.snapshot, settings)
    dropped, pairs = tables.pop("dropped"), joined_extract["pairs"]
    return tables | {
        "filtered_pairs": pairs[pairs.pair_id.isin(tables["usable_trials"].pair_id)],
        "first_trial": pd.DataFrame({"year": [joined_extract["trials"].known_date.min().year]}),
        "doubts": source_tables["doubts"],
        "dropped.csv": csv_bytes(dropped),
        "attrition.csv": csv_bytes(tables["attrition"]),
    }


@stage("sources")
def usable_trials(filtered_pairs: Tables) -> Outputs:
    """A row per pair and each of its usable phase 2 trials."""
    return {"usable_trials": filtered_pairs["usable_trials"]}


@dg.asset(
    group_name="sources",
    deps=["filtered_pairs"],
    check_specs=[dg.AssetCheckSpec("extract_is_complete", asset="cutoff_years", description="It raises no doubts.")],
    code_version="1",
    io_manager_key="store",
    required_resource_keys={"project"},
    kinds={"python"},
)
def cutoff_years(context: dg.AssetExecutionContext):  # type: ignore[no-untyped-def]  # noqa: ANN201
    """The years that can be run, which become the partitions. None is removed, so its past runs stay in view."""
    plan = plan_of(context)
    with plain_failures():
        years, doubts = years_of(plan), plan.stored("filtered_pairs").tables()["doubts"].text
    add_years(context.instance, plan.project, years)
    # Only now are the tables' rows counted.
    for key, version, metadata in _observed(plan):
        context.log_event(dg.AssetObservation(key, metadata=metadata, tags={"dagster/data_version": version}))
    columns: dict[str, Any] = {
        "dagster/row_count": len(years),
        "dagster/column_schema": table_schema({"cutoff": "int"}),
    }
    return dg.MaterializeResult(
        value={"years": pd.DataFrame({"cutoff": years})},
        metadata=columns | {"years": str(years)} | origin_of(plan.project),
        data_version=dg.DataVersion(plan.entry("filtered_pairs").fingerprint),
        check_results=[
            dg.AssetCheckResult(passed=doubts.empty, severity=dg.AssetCheckSeverity.WARN, description=" ".join(doubts))
        ],
    )


def _observed(plan: Plan) -> Iterator[tuple[dg.AssetKey, str, dict]]:
    folder, read = plan.project.extract, plan.entry("source_tables")
    tables, others = read.notes()["tables"] if read.exists() else {}, set(extract_files(folder))
    for key in EXTRACT_KEYS:
        files = files_named(folder, key.path[-1]) if key != EXTRACT_KEYS[-1] else list(others)
        others -= set(files)
        rows = {"dagster/row_count": table["rows"]} if (table := tables.get(f"source_{key.path[-1]}")) else {}
        yield key, hash_files(files, folder), rows | {"path": dg.MetadataValue.path(files[0] if rows else folder)}
