"""Publishes a cutoff's files in HOME/results/CUTOFF."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from p2app_orchestration.defs.assets.forecast import PUBLISHED_STAGES
from p2app_orchestration.defs.partitions import CUTOFFS
from p2app_orchestration.defs.stage_assets import origin_of, plain_failures, plan_of
from p2app_orchestration.defs.stages import Plan
from p2app_orchestration.storage.code_versions import code_version
from p2app_orchestration.storage.home_records import overrides_hash
from p2app_orchestration.storage.results import MODEL_FOLDER, current_years, is_current, publish, published_years

# The stages whose files are results.
FILE_STAGES = (
    "submission",
    "forecast",
    "metrics",
    "backtests",
    "filtered_pairs",
    "expert_review",
    "report",
    "workbook",
)


def publish_plan(plan: Plan, year: int) -> dg.MaterializeResult:
    project, stages = plan.project, [name for name in FILE_STAGES if plan.includes(name)]
    files = {path.name: path for name in stages for path in plan.stored(name).files() if path.suffix != ".png"}
    listed = dg.TableSchema([dg.TableColumn(name, "file", f"From {path.parts[-3]}.") for name, path in files.items()])
    for name in PUBLISHED_STAGES:
        files |= {
            f"{MODEL_FOLDER}/{name}/{path.name}": path for path in sorted(plan.stored(name).folder.glob("*.parquet"))
        }
    provenance: dict[str, Any] = project.provenance.as_dict(project.cutoff(year)) | {
        "inputs": project.inputs,
        # It changes when another cutoff brings a backtest.
        "backtests": plan.entry("backtests").fingerprint,
        "overrides": overrides_hash(project.home),
        "is_presplit": project.latest.is_presplit,
        "doubts": plan.stored("filtered_pairs").tables()["doubts"].text.tolist(),
        "only": "" if plan.includes("metrics") else "forecast",
    }
    folder = publish(project.home, year, files, provenance)
    project.home.note_extract(project.extract)
    metadata: dict[str, Any] = {
        "report": dg.MetadataValue.url((folder / "report.html").as_uri()),
        "path": dg.MetadataValue.path(folder),
        "doubts": "\n".join(provenance["doubts"]) or "None",
        "dagster/column_schema": listed,
    }
    return dg.MaterializeResult(metadata=metadata | origin_of(project), data_version=dg.DataVersion(project.inputs))


@dg.asset(
    partitions_def=CUTOFFS,
    group_name="reporting",
    deps=sorted({*FILE_STAGES, *PUBLISHED_STAGES}),
    code_version=code_version(publish_plan),
    required_resource_keys={"project"},
    kinds={"file"},
)
def results(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
    """The cutoff's result files, swapped in as one whole. The result that they replace is kept for `p2app diff`."""
    with plain_failures():
        return publish_plan(plan_of(context), int(context.partition_key))


@dg.asset_check(asset=results, required_resource_keys={"project"})
def no_year_is_stale(context: dg.AssetCheckExecutionContext) -> dg.AssetCheckResult:
    """Warns of the years whose results are from another extract, code or settings than the latest run's."""
    project = context.resources.project
    stale = sorted(set(published_years(project.home)) - set(current_years(project.home, project.inputs)))
    text = f"Stale: {', '.join(map(str, stale))}. Materialize these years again." if stale else "All are current."
    return dg.AssetCheckResult(passed=not stale, severity=dg.AssetCheckSeverity.WARN, description=text)


@dg.asset(
    partitions_def=CUTOFFS,
    group_name="reporting",
    deps=[results],
    code_version="1",
    output_required=False,
    required_resource_keys={"project"},
)
def up_to_date(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult]:
    """Filled for the years whose results are from the present extract, code and settings. A stale year is missing."""
    project = context.resources.project
    if is_current(project.home, int(context.partition_key), project.inputs, only_forecast=True):
        yield dg.MaterializeResult(metadata=origin_of(project), data_version=dg.DataVersion(project.inputs))
