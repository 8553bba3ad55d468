"""Publishes a cutoff's files in HOME/results/CUTOFF."""

import dagster as dg

from p2app_orchestration.defs.partitions import CUTOFFS
from p2app_orchestration.defs.stage_assets import plain_failures, plan_of
from p2app_orchestration.storage.results import MODEL_FOLDER, publish

# The stages whose files are results, and those whose tables `score`, `explain` and `diff` read.
FILE_STAGES = ("submission", "forecast", "metrics", "backtests", "filtered_pairs", "report", "workbook")
MODEL_STAGES = ("landmark_model", "forecast", "known_extract", "histories", "drug_hindsight", "known_features")


@dg.asset(
    partitions_def=CUTOFFS,
    group_name="reporting",
    deps=sorted({*FILE_STAGES, *MODEL_STAGES}),
    required_resource_keys={"project"},
    kinds={"file"},
)
def results(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
    """The cutoff's result files, swapped in as one whole. The result that they replace is kept for `p2app diff`."""
    plan, year = plan_of(context), int(context.partition_key)
    with plain_failures():
        files = {path.name: path for name in FILE_STAGES for path in plan.stored(name).files() if path.suffix != ".png"}
        files |= {
            f"{MODEL_FOLDER}/{name}/{path.name}": path
            for name in MODEL_STAGES
            for path in sorted(plan.stored(name).folder.glob("*.parquet"))
        }
    project = plan.project
    provenance = project.provenance.as_dict(project.cutoff(year)) | {"inputs": project.inputs}
    folder = publish(project.home, year, files, provenance | {"is_presplit": project.latest.is_presplit})
    project.home.note_extract(project.extract)
    return dg.MaterializeResult(
        metadata={
            "path": dg.MetadataValue.path(folder),
            "dagster/row_count": len(files),
            "dagster/column_schema": dg.TableSchema(
                [dg.TableColumn(name, "file") for name in files if "/" not in name]
            ),
        },
        data_version=dg.DataVersion(project.inputs),
    )
