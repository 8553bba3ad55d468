"""The analyses, on demand: an asset for each, and one for the page that gathers them."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dagster as dg
import pandas as pd
from pydantic import Field

from p2app_orchestration.challenge.analyses.findings import Findings, RuledOut
from p2app_orchestration.challenge.rehearsal.task import prepare_rehearsal, years_back_for
from p2app_orchestration.defs.partitions import CUTOFFS
from p2app_orchestration.defs.stage_assets import origin_of, plain_failures, plan_of, table_schema
from p2app_orchestration.defs.stages import Plan, stage
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.on_demand import ANALYSES, DEFAULT_TRIAL_FEATURES
from p2app_orchestration.schema.settings.run import Settings
from p2app_orchestration.schema.settings.second_team import SecondTeamFeatureSettings
from p2app_orchestration.storage.code_versions import code_version
from p2app_orchestration.storage.fingerprints import fingerprint
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.store import Entry, Outputs

# Each analysis is imported late: the code location must load quickly, and Matplotlib is slow to import.
GROUP = "analyses"
# These take options of their own, which must not make a cutoff's results stale. So they are not stages.
WITH_OPTIONS = ("subgroups", "elicitation")


def _asset(**options: Any) -> Callable[[Callable], dg.AssetsDefinition]:
    shared: dict[str, Any] = {"partitions_def": CUTOFFS, "group_name": GROUP, "required_resource_keys": {"project"}}
    return lambda compute: dg.asset(code_version=code_version(compute), **shared, **options)(compute)


class SubgroupsConfig(dg.Config):
    features: list[str] = Field(
        list(DEFAULT_TRIAL_FEATURES),
        description="biomarker selection, randomization, blinding, control arm, or any design keyword or attribute",
    )


class ElicitationConfig(dg.Config):
    chips: str = Field("", description="A table of experts' opinions; empty to see the question to ask them")


@stage(GROUP)
def insights(known_features: Tables, drug_hindsight: Tables, settings: SecondTeamFeatureSettings, seed: int) -> Outputs:
    """What a random forest relies on, alone and in pairs; drift over the years; and the sponsor clusters."""
    from p2app_orchestration.challenge.analyses.insights import find_insights

    return _outputs(find_insights(known_features, drug_hindsight["drugs"], settings, seed))


@stage(GROUP)
def screening(
    known_features: Tables,
    known_extract: Tables,
    histories: Tables,
    drug_hindsight: Tables,
    cutoff: Cutoff,
    settings: Settings,
) -> Outputs:
    """Terms tied to approval, learned on earlier years and confirmed on later ones, and their model's weight."""
    from p2app_orchestration.challenge.analyses.screening import find_terms

    hindsight = drug_hindsight["drugs"]
    rehearsal = prepare_rehearsal(known_extract, known_features, histories, hindsight, cutoff, years_back_for(cutoff))
    return _outputs(find_terms(known_features, rehearsal, cutoff, settings))


@stage(GROUP)
def pair_map(known_features: Tables, seed: int) -> Outputs:
    """An unsupervised forest's map of the resolved pairs, with the open ones placed on it."""
    from p2app_orchestration.challenge.analyses.pair_map import map_pairs

    return _outputs(map_pairs(known_features["pair_features"], seed))


@stage(GROUP)
def ablations(
    known_extract: Tables,
    known_features: Tables,
    histories: Tables,
    drug_hindsight: Tables,
    cutoff: Cutoff,
    settings: Settings,
) -> Outputs:
    """The change in log-loss from swapping each of the teams' choices, across rehearsals."""
    from p2app_orchestration.challenge.analyses.ablations import run_ablations

    hindsight, report = drug_hindsight["drugs"], dg.get_dagster_logger().info
    return _outputs(run_ablations(known_extract, known_features, histories, hindsight, cutoff, settings, report))


@_asset(deps=["known_features"], kinds={"python"})
def subgroups(context: dg.AssetExecutionContext, config: SubgroupsConfig) -> dg.MaterializeResult:
    """Where a trial feature goes with more approvals. This is association."""
    from p2app_orchestration.challenge.analyses.subgroups import compare_features

    plan = plan_of(context)
    seed = plan.project.settings.seed
    return _store(
        plan, "subgroups", lambda: compare_features(plan.stored("known_features").tables(), config.features, seed)
    )


@_asset(deps=["holdout_pairs", "top_team_ensemble", "top_team_features"], kinds={"python"})
def elicitation(context: dg.AssetExecutionContext, config: ElicitationConfig) -> dg.MaterializeResult:
    """The top team's limits for the last two years, from experts' opinions on the number of approvals."""
    from p2app_orchestration.challenge.analyses.elicitation import elicit_limits
    from p2app_orchestration.pages.analyses.page import write_elicited_settings

    plan, path = plan_of(context), Path(config.chips).expanduser()
    project, year = plan.project, int(context.partition_key)

    def compute() -> Findings | RuledOut:
        if not config.chips:
            return _question(plan, year)
        ensemble, pairs = plan.stored("top_team_ensemble").tables(), plan.stored("top_team_features").tables()
        found = elicit_limits(path, ensemble["holdout"], pairs["pairs"], project.cutoff(year), project.settings)
        write_elicited_settings(project.home, year, found.settings_file, path)
        return found

    return _store(plan, "elicitation", compute)


@_asset(deps=[*ANALYSES, "holdout_pairs"], kinds={"file"})
def analyses_page(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
    """analyses.html and its tables, in HOME/analyses/CUTOFF, from the analyses that are current."""
    from p2app_orchestration.pages.analyses.page import write_page

    plan, year = plan_of(context), int(context.partition_key)
    # The question to the experts needs none of the models that their answers need.
    if not entry_of(plan, "elicitation").exists():
        _store(plan, "elicitation", lambda: _question(plan, year))
    current = {name: entry for name in ANALYSES if (entry := entry_of(plan, name)).exists()}
    with plain_failures():
        path = write_page(plan.project, year, current)
    return _result(plan, path, len(current), dict.fromkeys(current, "section"))


def _question(plan: Plan, year: int) -> Findings | RuledOut:
    from p2app_orchestration.challenge.analyses.elicitation import pose_question

    return pose_question(plan.stored("holdout_pairs").tables()["holdout_rows"], plan.project.cutoff(year))


def _outputs(found: Findings | RuledOut) -> Outputs:
    """An analysis's tables, and its section of the page."""
    from p2app_orchestration.pages.analyses.page import SECTION_FILE
    from p2app_orchestration.pages.analyses.sections import section

    return {**(found.tables if isinstance(found, Findings) else {}), SECTION_FILE: section(found).encode()}


def entry_of(plan: Plan, analysis: str) -> Entry:
    """An analysis with options has one entry for all of them, so the page shows those that were given last."""
    if analysis not in WITH_OPTIONS:
        return plan.entry(analysis)
    return Entry(plan.project.home, analysis, str(plan.year), fingerprint(plan.project.inputs))


def _store(plan: Plan, analysis: str, compute: Callable[[], Findings | RuledOut]) -> dg.MaterializeResult:
    entry, started = entry_of(plan, analysis), time.process_time()
    with plain_failures(), entry.lock():
        outputs = _outputs(compute())
        entry.write(outputs, {"cpu_seconds": round(time.process_time() - started, 3)})
    table = next((output for output in outputs.values() if isinstance(output, pd.DataFrame)), pd.DataFrame())
    return _result(plan, entry.folder, len(table), table.dtypes.astype(str).to_dict())


def _result(plan: Plan, path: Path, row_count: int, columns: dict[str, str]) -> dg.MaterializeResult:
    metadata: dict[str, Any] = {"path": dg.MetadataValue.path(path), "dagster/row_count": row_count}
    return dg.MaterializeResult(
        metadata=metadata | {"dagster/column_schema": table_schema(columns)} | origin_of(plan.project)
    )
