"""Tuning, on demand. Its search steps share a journal, so on a cluster each worker scores other candidates.

It is a job of ops, which reports to an external asset, so that "Materialize all" never starts it.
"""

import time
from collections.abc import Iterator
from typing import Any

import dagster as dg
from pydantic import Field

from p2app_orchestration.challenge.tuning.objectives import FOLD_STAGES, REHEARSAL_STAGES
from p2app_orchestration.challenge.tuning.request import Request
from p2app_orchestration.challenge.tuning.tuning import Tuning
from p2app_orchestration.defs.cluster.executor import is_cluster
from p2app_orchestration.defs.partitions import CUTOFFS
from p2app_orchestration.defs.stage_assets import Metadata, origin_of, plain_failures, plan_of, table_metadata
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.on_demand import DEFAULT_TUNING_MINUTES, TEAM_METHODS, TUNING_METHODS

READ_STAGES = sorted({*REHEARSAL_STAGES}.union(*FOLD_STAGES.values()))
# A step that starts after the others have finished only reads the journal, so spare steps cost little.
CLUSTER_STEPS = 8
TUNED_SETTINGS = dg.AssetSpec(
    "tuned_settings",
    description="A settings file with the best parameters found for one model. The job `tune` makes it.",
    deps=READ_STAGES,
    partitions_def=CUTOFFS,
    group_name="tuning",
)


class TuningConfig(dg.Config):
    model: str = Field("xgboost_1", description=", ".join(TEAM_METHODS))
    method: str = Field("", description=f"{', '.join(TUNING_METHODS)}; empty for that of the model's team")
    score: str = Field("", description="rehearsal or folds; empty for a rehearsal unless the extract is pre-split")
    minutes: float = Field(DEFAULT_TUNING_MINUTES, ge=0, description="No candidate begins after this long")
    vary: list[str] = Field([], description="Values to try in place of the usual ones, as in max_depth=3,5,8")
    steps: int = Field(CLUSTER_STEPS if is_cluster() else 1, ge=1, le=256, description="Steps that search at once")


@dg.op(out={"shares": dg.DynamicOut(Tuning), "tuning": dg.Out(Tuning)}, required_resource_keys={"project"})
def plan_search(context: dg.OpExecutionContext, config: TuningConfig) -> Iterator[Any]:
    """Checks the request and starts the clock."""
    with plain_failures():
        project, year = plan_of(context).project, int(context.partition_key)
        request = Request.of(config.model, config.method, config.score, config.vary, project.cutoff(year))
        request.strategy(project.settings)
    tuning = Tuning(project, year, request, deadline=time.time() + 60 * config.minutes)
    if done := len(tuning.journal.scores()):
        context.log.info(f"Resuming. Candidates already scored: {done}.")
    yield from (dg.DynamicOutput(tuning, str(step + 1), "shares") for step in range(config.steps))
    yield dg.Output(tuning, "tuning")


@dg.op(required_resource_keys={"project"})
def score_candidates(context: dg.OpExecutionContext, tuning: Tuning) -> bool:
    """Scores the candidates that no other step has taken, and says whether the search is complete."""
    with plain_failures():
        if (plan := plan_of(context)).project.provenance != tuning.project.provenance:
            raise InputError("The extract or the code changed during the search. Start it again.")
        return tuning.work(lambda name: plan.stored(name).tables(), context.log.info)


@dg.op(required_resource_keys={"project"})
def write_settings(context: dg.OpExecutionContext, tuning: Tuning, completions: list[bool]) -> None:
    """Writes the best candidate into a settings file."""
    metadata: Metadata = {"outcome": "\n".join(tuning.write(any(completions))), "path": tuning.settings_path}
    metadata |= table_metadata(len(tuning.journal.scores()), dict.fromkeys((*tuning.start, "log_loss"), "number"))
    metadata |= origin_of(tuning.project)
    context.log_event(dg.AssetMaterialization(TUNED_SETTINGS.key, metadata=metadata, partition=context.partition_key))


@dg.graph
def tuned_settings() -> None:
    shares, tuning = plan_search()
    write_settings(tuning, shares.map(score_candidates).collect())


@dg.job(partitions_def=CUTOFFS)
def tune() -> None:
    """Searches for better settings of one model, and writes them to a file in HOME/tuning."""
    tuned_settings()
