"""The sensors. All start switched on. They only ask for runs, and compute nothing themselves."""

import json
from collections.abc import Iterator
from dataclasses import replace

import dagster as dg

from p2app_orchestration.defs.jobs import FORECAST, PUBLICATION, read_extract, run_cutoff, run_forecast
from p2app_orchestration.defs.liveness import TASK_TAG, end_killed_runs, last_try, unfinished_runs
from p2app_orchestration.defs.partitions import refusal_of, years_of
from p2app_orchestration.defs.resources import run_config_for
from p2app_orchestration.defs.stages import Plan
from p2app_orchestration.project import Project
from p2app_orchestration.schema.cutoff import BACKTEST_YEARS_BACK
from p2app_orchestration.schema.settings.run import validate_settings
from p2app_orchestration.storage.results import has_only_forecast, is_current, published_years, read_provenance
from p2app_orchestration.tables.changing_files import seconds_until_quiet, state_of

RUNNING = dg.DefaultSensorStatus.RUNNING


@dg.sensor(
    jobs=[read_extract, run_cutoff, run_forecast],
    default_status=RUNNING,
    minimum_interval_seconds=10,
    description="Once a changed extract is whole, reads it, marks the stale years and runs its live cutoff. "
    "It fails, with the cause, for as long as the extract cannot be run.",
)
def extract_changed(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
    project, seen = Project.from_environment(), json.loads(context.cursor or "{}")
    folder, files, live = str(project.extract), state_of(project.extract), project.latest.year
    if seen.get("folder") != folder:
        # An extract that is seen for the first time has not changed.
        seen = {"folder": folder, "hash": project.extract_hash}
    elif seen.get("files") == files:
        return dg.SkipReason("The extract has not changed.")
    elif seconds_until_quiet(project.extract):
        return dg.SkipReason("The extract is new. Waiting until its files are left alone.")
    is_changed = seen.get("hash") != project.extract_hash
    context.update_cursor(json.dumps({"folder": folder, "hash": None if is_changed else project.extract_hash}))
    if not (reading := last_try(context.instance, task := f"read-{files}")):
        return dg.RunRequest(job_name=read_extract.name, run_config=run_config_for(project), tags={TASK_TAG: task})
    if not reading.is_success:
        return _wait_for(context.instance, reading)
    published = read_provenance(project.home.results / str(live)).get("extract_hash")
    if is_changed and published != project.extract_hash:
        if Plan(project).entry("filtered_pairs").exists() and (cause := refusal_of(Plan(project, live, True))):
            raise dg.Failure(cause)
        if not (run := last_try(context.instance, task := f"live-{files}")):
            return _request(project, live, task, like=max(published_years(project.home), default=live))
        if not run.is_success:
            return _wait_for(context.instance, run)
    context.update_cursor(json.dumps({"folder": folder, "hash": project.extract_hash, "files": files}))
    return dg.SkipReason("The extract has been read. When it changes, its live cutoff will be run.")


@dg.sensor(
    jobs=[run_cutoff, run_forecast],
    default_status=RUNNING,
    description="Gives a live forecast that has no backtest one from four years before, and publishes again each "
    "current report that lacks a backtest.",
)
def missing_backtests(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
    instance = context.instance
    # A backfill has no run between its phases.
    if unfinished_runs(instance) or any(each.status.value == "REQUESTED" for each in instance.get_backfills(limit=20)):
        return dg.SkipReason("Waiting for the runs under way.")
    latest_run = "".join(instance.get_run_ids(limit=1))
    if latest_run == (context.cursor or ""):
        return dg.SkipReason("Nothing has run since the last look.")
    requests = []
    for plan, year in _current_results(Project.from_environment()):
        project, report = plan.project, plan.entry("report").fingerprint
        if earlier := _missing_backtest_year(plan):
            requests.append(_request(project, earlier, f"backtest-{earlier}-{project.inputs}", like=year))
        elif read_provenance(project.home.results / str(year)).get("report") != report:
            request = _request(project, year, f"report-{report}")
            selection = PUBLICATION & FORECAST if request.job_name == run_forecast.name else PUBLICATION
            keys = sorted(selection.resolve(context.repository_def.asset_graph))  # type: ignore[union-attr]
            requests.append(request.with_replaced_attrs(asset_selection=keys))
    context.update_cursor(latest_run)
    requests = [request for request in requests if not last_try(instance, request.tags[TASK_TAG])]
    return requests or dg.SkipReason("Every current report has all the backtests that can be made.")


@dg.sensor(default_status=RUNNING, description="Ends the runs whose process was killed, so that they leave the queue.")
def killed_runs(context: dg.SensorEvaluationContext) -> dg.SkipReason:
    killed = end_killed_runs(context.instance)
    return dg.SkipReason(f"Ended the killed runs {', '.join(killed)}." if killed else "No run was killed.")


SENSORS = [extract_changed, missing_backtests, killed_runs]


def _request(project: Project, year: int, task: str, like: int = 0) -> dg.RunRequest:
    """Of the forecast alone if the result of the year `like` has no more, or if no more can be run."""
    is_short = Plan(project).entry("filtered_pairs").exists() and refusal_of(Plan(project, year))
    job = run_forecast if is_short or has_only_forecast(project.home, like or year) else run_cutoff
    return dg.RunRequest(None, run_config_for(project), {TASK_TAG: task}, job.name, partition_key=str(year))


def _wait_for(instance: dg.DagsterInstance, run: dg.DagsterRun) -> dg.SkipReason:
    """Fails the tick if the run has failed, so that Automation shows the cause."""
    if not run.is_failure:
        return dg.SkipReason(f"The run {run.run_id} of {run.job_name} is {run.status.value.lower()}.")
    steps = [entry.get_dagster_event() for entry in instance.all_logs(run.run_id, dg.DagsterEventType.STEP_FAILURE)]
    cause = steps[0].step_failure_data.error_display_string.split("\n\nStack Trace")[0] if steps else ""
    raise dg.Failure(f"The run {run.run_id} of {run.job_name} failed. {cause}")


def _current_results(default: Project) -> Iterator[tuple[Plan, int]]:
    """The results from this extract and code, each with its own settings, which may have come from the launchpad."""
    for year in published_years(default.home):
        made = read_provenance(result := default.home.results / str(year))
        if made.get("code") == default.provenance.code:
            project = replace(default, settings=validate_settings(made["settings"], origin=str(result)))
            plan = Plan(project, year, has_only_forecast(project.home, year))
            if is_current(project.home, year, project.inputs, only_forecast=True) and plan.can_publish():
                yield plan, year


def _missing_backtest_year(plan: Plan) -> int | None:
    """The default backtest, if this is the live cutoff and no other is current. A result of other settings stays."""
    project, live = plan.project, plan.project.latest.year
    home, year = project.home, live - BACKTEST_YEARS_BACK
    if plan.year != live or year not in years_of(plan) or refusal_of(Plan(project, year)):
        return None
    has_one = any(is_current(home, y, project.inputs, only_forecast=True) for y in published_years(home) if y != live)
    made = read_provenance(home.results / str(year))
    is_other = made and validate_settings(made["settings"], origin=str(year)) != project.settings
    return None if has_one or is_other else year
