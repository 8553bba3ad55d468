"""Builds the pipeline's stages for an extract, without the cost of Dagster's bookkeeping."""

from p2app_orchestration import definitions  # noqa: F401  (registers the stages)
from p2app_orchestration.defs.stages import STAGES, Plan
from p2app_orchestration.project import Project
from p2app_orchestration.schema.settings.run import Settings


def plan_for(extract, home, year=2015, settings=None):
    return Plan(Project.open(extract, home, settings or Settings()), year)


def file_of(plan, stage, name):
    return (plan.stored(stage).folder / name).read_bytes()


def ancestors(name, stop_at=()):
    parents = [stage.name for stage in STAGES[name].upstream]
    return set(parents).union(*(ancestors(parent, stop_at) for parent in parents if parent not in stop_at))
