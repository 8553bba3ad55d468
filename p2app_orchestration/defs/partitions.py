"""The cutoff years: which can be run, and which have a current result."""

from functools import lru_cache

import dagster as dg

from p2app_orchestration.cohort.refusals import why_refused
from p2app_orchestration.cohort.workable import workable_years
from p2app_orchestration.defs.stages import Plan
from p2app_orchestration.project import Project
from p2app_orchestration.storage.results import is_current, published_years
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.store import Entry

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


def drop_unknown_year(instance: dg.DagsterInstance, plan: Plan) -> None:
    """A refused year that someone typed in would otherwise be part of every later backfill."""
    if plan.year not in (*years_of(plan), *published_years(plan.project.home)):
        instance.delete_dynamic_partition("cutoff", str(plan.year))


def refusal_of(plan: Plan) -> str | None:
    """Why the plan's cutoff cannot be run, if it cannot."""
    filtered = _tables_of(plan.stored("filtered_pairs"))
    return why_refused(plan.project, plan.year or 0, filtered, only_forecast=plan.only_forecast)


@lru_cache(maxsize=1)
def _tables_of(entry: Entry) -> Tables:
    """Every step of a run asks for the same few small tables."""
    return entry.tables()


def mark_stale_years(instance: dg.DagsterInstance, project: Project) -> None:
    """Leaves `up_to_date` filled for just the years whose results are current.

    Dagster's partition grids have no colour for stale, and it can only forget all partitions of an asset at once.
    """
    home = project.home
    with home.lock("up-to-date"):
        marked = instance.get_materialized_partitions(UP_TO_DATE)
        years = {str(y) for y in published_years(home) if is_current(home, y, project.inputs, only_forecast=True)}
        if stale := marked - years:
            instance.wipe_assets([UP_TO_DATE])
        for year in sorted(years if stale else years - marked):
            instance.report_runless_asset_event(dg.AssetMaterialization(UP_TO_DATE, partition=year))
