"""From the extract's files to the filtered pairs. These are the same for every cutoff."""

from collections.abc import Iterator
from functools import partial

import dagster as dg
import pandas as pd

from p2app_orchestration.cohort.rules import dropped_counts, filter_pairs
from p2app_orchestration.cohort.staging import join_extract, source_tables_of
from p2app_orchestration.defs.checks import keys_are_unique
from p2app_orchestration.defs.partitions import add_years, mark_stale_years, years_of
from p2app_orchestration.defs.stage_assets import (
    EXTRACT_KEYS,
    Context,
    Metadata,
    plain_asset,
    plain_failures,
    plan_of,
    table_metadata,
)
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
from p2app_orchestration.tables.layout import files_by_part
from p2app_orchestration.tables.spreadsheet_text import result_csv

_file = partial(dg.AssetSpec, deps=["imported_extract"])
FILES = [
    _file(key, description=f"The extract's table {table.name}: a row per {', '.join(table.key)}.")
    for key, table in zip(EXTRACT_KEYS, EXTRACT_TABLES, strict=False)
] + [_file(EXTRACT_KEYS[-1], description="extract.toml, which has the snapshot's date, and the corrections.")]


@dg.multi_observable_source_asset(
    specs=FILES, group_name="extract", can_subset=True, required_resource_keys={"project"}
)
def extract_contents(context: dg.AssetExecutionContext) -> Iterator[dg.ObserveResult]:
    """The hash of each of the extract's files, which is its data version."""
    mark_stale_years(context.instance, context.resources.project)
    for key, version, metadata in _observed(Plan(context.resources.project)):
        if key in context.selected_asset_keys:
            yield dg.ObserveResult(asset_key=key, data_version=dg.DataVersion(version), metadata=metadata)


@stage("sources", main="", figures=lambda read: {name: "\n".join(read[name].text) for name in ("warnings", "doubts")})
def source_tables(extract: Project) -> Outputs:
    """The extract's five tables, validated and typed."""
    read = read_extract(extract.extract)
    if extract.hash_extract_now() != extract.extract_hash:
        raise InputError(f"{extract.extract} changed while it was being read. Run again once its files are whole.")
    warnings = pd.DataFrame({"text": read.warnings}, dtype="str")
    return source_tables_of(read) | {"warnings": warnings, "doubts": find_doubts(read)}


@stage("sources", kind="duckdb", checks=(keys_are_unique,), main="pairs")
def joined_extract(source_tables: Tables, latest: Cutoff, settings: CohortSettings) -> Outputs:
    """The drug and trial databases joined. It holds no pair's outcome."""
    return join_extract(source_tables, latest, settings)


@stage("sources", kind="duckdb", checks=(keys_are_unique,), figures=dropped_counts)
def filtered_pairs(source_tables: Tables, joined_extract: Tables, latest: Cutoff, settings: CohortSettings) -> Outputs:
    """The pairs that pass the cohort rules, with their usable trials and dated outcomes, and what each rule dropped."""
    tables = filter_pairs(source_tables, joined_extract, latest.snapshot, settings)
    files = {"dropped.csv": result_csv(tables.pop("dropped")), "attrition.csv": result_csv(tables["attrition"])}
    return {**tables, **files, "doubts": source_tables["doubts"]}


@stage("sources")
def usable_trials(filtered_pairs: Tables) -> Outputs:
    """A row per pair and each of its usable phase 2 trials."""
    return {"usable_trials": filtered_pairs["usable_trials"]}


@plain_asset("sources", deps=["filtered_pairs"])
def cutoff_years(context: Context) -> Metadata:
    """The years that can be run, which become the partitions. None is removed, so its past runs stay in view."""
    years = years_of(plan := plan_of(context))
    add_years(context.instance, plan.project, years)
    # Only now are the tables' rows counted.
    for key, version, metadata in _observed(plan):
        context.log_event(dg.AssetObservation(key, metadata=metadata, tags={"dagster/data_version": version}))
    return {"years": str(years)} | table_metadata(len(years), {"cutoff": "int"})


@dg.asset_check(asset=cutoff_years, required_resource_keys={"project"})
def extract_is_complete(context: dg.AssetCheckExecutionContext) -> dg.AssetCheckResult:
    """It raises no doubts."""
    with plain_failures():
        doubts = plan_of(context.op_execution_context).stored("filtered_pairs").tables()["doubts"].text
    return dg.AssetCheckResult(passed=doubts.empty, severity=dg.AssetCheckSeverity.WARN, description=" ".join(doubts))


def _observed(plan: Plan) -> Iterator[tuple[dg.AssetKey, str, Metadata]]:
    tables = read.notes()["tables"] if (read := plan.entry("source_tables")).exists() else {}
    for name, files in files_by_part(plan.project.extract).items():
        table = tables.get(f"source_{name}")
        metadata = {"path": files[0]} | table_metadata(table["rows"], table["columns"], name) if table else {}
        yield dg.AssetKey(["extract", name]), hash_files(files, plan.project.extract), metadata
