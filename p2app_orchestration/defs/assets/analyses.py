"""The analyses, on demand: an asset for each, and one for the page that gathers them."""

from functools import partial
from pathlib import Path

import dagster as dg

from p2app_orchestration.challenge.analyses.findings import Findings, RuledOut
from p2app_orchestration.challenge.rehearsal.task import prepare_rehearsal, years_back_for
from p2app_orchestration.defs.partitions import CUTOFFS
from p2app_orchestration.defs.stage_assets import Context, Metadata, plain_asset, plan_of, table_metadata
from p2app_orchestration.defs.stages import STAGES, Plan, stage
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.on_demand import ANALYSES, DEFAULT_TRIAL_FEATURES
from p2app_orchestration.schema.settings.run import Settings
from p2app_orchestration.schema.settings.second_team import SecondTeamFeatureSettings
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.store import Entry, Outputs

# Each analysis is imported late: the code location must load quickly, and Matplotlib is slow to import.
GROUP = "analyses"
# Some take options of their own, which must not make a cutoff's results stale. So those are not stages.
_asset = partial(plain_asset, GROUP, partitions_def=CUTOFFS)
_FEATURES_HELP = "biomarker selection, randomization, blinding, control arm, or any design keyword or attribute"
_FEATURES = {"features": dg.Field([str], list(DEFAULT_TRIAL_FEATURES), description=_FEATURES_HELP)}
_OPINIONS = {"chips": dg.Field(str, "", description="A table of experts' opinions; empty to see the question to ask")}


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


@_asset(deps=["known_features"], config_schema=_FEATURES)
def subgroups(context: Context) -> Metadata:
    """Where a trial feature goes with more approvals. This is association."""
    from p2app_orchestration.challenge.analyses.subgroups import compare_features

    plan, features = plan_of(context), context.op_execution_context.op_config["features"]
    known = plan.stored("known_features").tables()
    return _store(plan, "subgroups", compare_features(known, features, plan.project.settings.seed))


@_asset(deps=["holdout_pairs", "top_team_ensemble", "top_team_features"], config_schema=_OPINIONS)
def elicitation(context: Context) -> Metadata:
    """The top team's limits for the last two years, from experts' opinions on the number of approvals."""
    from p2app_orchestration.challenge.analyses.elicitation import elicit_limits
    from p2app_orchestration.pages.analyses.page import write_elicited_settings

    plan, year = plan_of(context), int(context.partition_key)
    if not (chips := context.op_execution_context.op_config["chips"]):
        return _store_question(plan, year)
    project, path = plan.project, Path(chips).expanduser()
    ensemble, pairs = plan.stored("top_team_ensemble").tables(), plan.stored("top_team_features").tables()
    found = elicit_limits(path, ensemble["holdout"], pairs["pairs"], project.cutoff(year), project.settings)
    write_elicited_settings(project.home, year, found.settings_file, path)
    return _store(plan, "elicitation", found)


@_asset(deps=[*ANALYSES, "holdout_pairs"], kinds={"file"})
def analyses_page(context: Context) -> Metadata:
    """analyses.html and its tables, in HOME/analyses/CUTOFF, from the analyses that are current."""
    from p2app_orchestration.pages.analyses.page import write_page

    plan, year = plan_of(context), int(context.partition_key)
    # The question to the experts needs none of the models that their answers need.
    if not _entry(plan, "elicitation").exists():
        _store_question(plan, year)
    current = {name: entry for name in ANALYSES if (entry := _entry(plan, name)).exists()}
    path = write_page(plan.project, year, current)
    return {"path": path} | table_metadata(len(current), dict.fromkeys(current, "section"))


def _store_question(plan: Plan, year: int) -> Metadata:
    from p2app_orchestration.challenge.analyses.elicitation import pose_question

    rows = plan.stored("holdout_pairs").tables()["holdout_rows"]
    return _store(plan, "elicitation", pose_question(rows, plan.project.cutoff(year)))


def _outputs(found: Findings | RuledOut) -> Outputs:
    """An analysis's tables, and its section of the page."""
    from p2app_orchestration.pages.analyses.page import SECTION_FILE
    from p2app_orchestration.pages.analyses.sections import section

    return {**(found.tables if isinstance(found, Findings) else {}), SECTION_FILE: section(found).encode()}


def _entry(plan: Plan, analysis: str) -> Entry:
    """An analysis with options has one entry for all of them, so the page shows those that were given last."""
    with_options = Entry(plan.project.home, analysis, str(plan.year), plan.project.inputs)
    return plan.entry(analysis) if analysis in STAGES else with_options


def _store(plan: Plan, analysis: str, found: Findings | RuledOut) -> Metadata:
    with (entry := _entry(plan, analysis)).lock():
        entry.write(_outputs(found), {})
    first: Metadata = next(iter(entry.notes()["tables"].values()), {"rows": 0, "columns": {}})
    return {"path": entry.folder} | table_metadata(first["rows"], first["columns"])
