"""Publishes a cutoff's files in HOME/results/CUTOFF."""

import dagster as dg

from p2app_orchestration.defs.assets.forecast import PUBLISHED_STAGES
from p2app_orchestration.defs.partitions import CUTOFFS
from p2app_orchestration.defs.stage_assets import Context, Metadata, plain_asset, plan_of
from p2app_orchestration.storage.home_records import overrides_hash
from p2app_orchestration.storage.results import MODEL_FOLDER, current_years, publish, published_years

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


@plain_asset("reporting", partitions_def=CUTOFFS, deps=sorted({*FILE_STAGES, *PUBLISHED_STAGES}), kinds={"file"})
def results(context: Context) -> Metadata:
    """The cutoff's result files, swapped in as one whole. The result that they replace is kept for `p2app diff`."""
    plan, year = plan_of(context), int(context.partition_key)
    project, stages = plan.project, [name for name in FILE_STAGES if plan.includes(name)]
    files = {path.name: path for name in stages for path in plan.stored(name).files() if path.suffix != ".png"}
    listed = dg.TableSchema([dg.TableColumn(name, "file", f"From {path.parts[-3]}.") for name, path in files.items()])
    tables = ((name, path) for name in PUBLISHED_STAGES for path in sorted(plan.stored(name).folder.glob("*.parquet")))
    files |= {f"{MODEL_FOLDER}/{name}/{path.name}": path for name, path in tables}
    provenance: Metadata = project.provenance.as_dict(project.cutoff(year)) | {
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
    return {
        "report": dg.MetadataValue.url((folder / "report.html").as_uri()),
        "path": folder,
        "doubts": "\n".join(provenance["doubts"]) or "None",
        "dagster/column_schema": listed,
    }


@dg.asset_check(asset=results, required_resource_keys={"project"})
def no_year_is_stale(context: dg.AssetCheckExecutionContext) -> dg.AssetCheckResult:
    """Warns of the years whose results are from another extract, code or settings than the latest run's."""
    project = context.resources.project
    stale = sorted(set(published_years(project.home)) - set(current_years(project.home, project.inputs)))
    text = f"Stale: {', '.join(map(str, stale))}. Materialize these years again." if stale else "All are current."
    return dg.AssetCheckResult(passed=not stale, severity=dg.AssetCheckSeverity.WARN, description=text)


@plain_asset("reporting", partitions_def=CUTOFFS, deps=[results])
def up_to_date(context: Context) -> Metadata | None:
    """Filled for the years whose results are from the present extract, code and settings. A stale year is missing."""
    project = context.resources.project
    return {} if int(context.partition_key) in current_years(project.home, project.inputs) else None
