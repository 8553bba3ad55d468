"""The cutoff years: which can be run, and which have a current result."""

import dagster as dg

from p2app_orchestration.cohort.refusals import why_refused
from p2app_orchestration.cohort.workable import workable_years
from p2app_orchestration.defs.stages import Plan
from p2app_orchestration.project import Project
from p2app_orchestration.storage.results import current_years

# They come from the extract, by way of the asset `cutoff_years`.
CUTOFFS = dg.DynamicPartitionsDefinition(name="cutoff")
UP_TO_DATE = dg.AssetKey("up_to_date")


def years_of(plan: Plan) -> list[int]:
    """Those with enough training pairs, and the latest, whose forecast needs none."""
    counts, latest = plan.stored("filtered_pairs").tables()["training_counts"], plan.project.latest
    return sorted({*workable_years(counts, latest), latest.year})


def add_years(instance: dg.DagsterInstance, project: Project, years: list[int]) -> None:
    with project.home.lock("partitions"):
        instance.add_dynamic_partitions("cutoff", [str(year) for year in years])


def refusal_of(project: Project, year: int, *, only_forecast: bool = False) -> str | None:
    """Why a cutoff cannot be run. None if it can, or if no run has read the extract yet."""
    filtered = Plan(project).entry("filtered_pairs")
    return why_refused(project, year, filtered.tables(), only_forecast=only_forecast) if filtered.exists() else None


def mark_stale_years(instance: dg.DagsterInstance, project: Project) -> None:
    """Leaves `up_to_date` filled for just the years whose results are current.

    Dagster's partition grids have no colour for stale, and it can only forget all partitions of an asset at once.
    """
    with project.home.lock("up-to-date"):
        marked = {int(year) for year in instance.get_materialized_partitions(UP_TO_DATE)}
        if marked.difference(current_years(project.home, project.inputs)):
            instance.wipe_assets([UP_TO_DATE])
            marked = set()
        for year in sorted(set(current_years(project.home, project.inputs)) - marked):
            instance.report_runless_asset_event(dg.AssetMaterialization(UP_TO_DATE, partition=str(year)))
