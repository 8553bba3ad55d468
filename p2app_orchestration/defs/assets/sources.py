"""From the extract's files to the filtered pairs. These are the same for every cutoff."""

import dagster as dg
import pandas as pd

from p2app_orchestration.cohort.rules import COHORT_SQL, filter_pairs
from p2app_orchestration.cohort.staging import STAGING_SQL, join_extract, source_tables_of
from p2app_orchestration.cohort.workable import workable_years
from p2app_orchestration.defs.checks import keys_are_unique
from p2app_orchestration.defs.partitions import CUTOFFS
from p2app_orchestration.defs.result_files import csv_bytes
from p2app_orchestration.defs.stage_assets import plain_failures, plan_of
from p2app_orchestration.defs.stages import Plan, stage
from p2app_orchestration.project import Project
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.settings.cohort import CohortSettings
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.store import Outputs
from p2app_orchestration.tables.extract import read_extract


@stage("sources", figures=lambda output: {"warnings": "\n".join(output["warnings"].text)})
def source_tables(extract: Project) -> Outputs:
    """The extract's five tables, validated and typed."""
    read = read_extract(extract.extract)
    if extract.hash_extract_now() != extract.extract_hash:
        raise InputError(f"{extract.extract} changed while it was being read. Run again once its files are whole.")
    return source_tables_of(read) | {"warnings": pd.DataFrame({"text": read.warnings}, dtype="str")}


@stage("sources", sql=STAGING_SQL, checks=(keys_are_unique,))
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
    """The cohort rules: each pair's usable trials and dated outcome, and what each rule dropped."""
    tables = filter_pairs(source_tables, joined_extract, latest.snapshot, settings)
    dropped = tables.pop("dropped")
    return tables | {"dropped.csv": csv_bytes(dropped), "attrition.csv": csv_bytes(tables["attrition"])}


@dg.asset(group_name="sources", deps=["filtered_pairs"], required_resource_keys={"project"}, kinds={"python"})
def cutoff_years(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
    """The years with enough training pairs, which become the partitions."""
    with plain_failures():
        years = register_cutoffs(context.instance, plan_of(context))
    schema = dg.TableSchema([dg.TableColumn("cutoff", "int")])
    return dg.MaterializeResult(
        metadata={"dagster/row_count": len(years), "dagster/column_schema": schema, "years": str(years)}
    )


def register_cutoffs(instance: dg.DagsterInstance, plan: Plan) -> list[int]:
    """Adds the extract's workable years to the partitions. None is removed, so its past runs stay in view."""
    for source in (source_tables, joined_extract, filtered_pairs):
        plan.build(source.name, force=False)
    years = workable_years(plan.stored("filtered_pairs").tables()["training_counts"], plan.project.latest)
    with plan.project.home.lock("partitions"):
        instance.add_dynamic_partitions(CUTOFFS.name or "", [str(year) for year in years])
    return years
