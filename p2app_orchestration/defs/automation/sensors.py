"""The sensors. They only ask for runs, and compute nothing themselves."""

from dataclasses import replace

import dagster as dg

from p2app_orchestration.defs.jobs import read_extract, run_cutoff, run_forecast
from p2app_orchestration.defs.liveness import IN_PROGRESS, STOPPED_TAG, end_killed_runs
from p2app_orchestration.defs.partitions import refusal_of
from p2app_orchestration.defs.resources import run_config_for
from p2app_orchestration.defs.stages import Plan
from p2app_orchestration.importers.download.folder import DownloadFolder
from p2app_orchestration.project import Project, environment_defaults
from p2app_orchestration.schema.cutoff import BACKTEST_YEARS_BACK
from p2app_orchestration.schema.settings.run import validate_settings
from p2app_orchestration.storage.results import current_years, has_only_forecast, published_years, read_provenance
from p2app_orchestration.tables.changing_files import seconds_until_quiet, state_of

RUNNING = dg.DefaultSensorStatus.RUNNING
# A run key is spent even by a run that was stopped, so the sensors know their runs by this tag.
TASK_TAG = "p2app/task"
# A run that is killed each time, as for lack of memory, is not tried for ever.
MAX_TRIES = 3


@dg.sensor(
    jobs=[read_extract, run_cutoff, run_forecast],
    default_status=RUNNING,
    minimum_interval_seconds=5,
    description="Once a changed extract is whole, reads it, marks the stale years and runs its live cutoff. "
    "It fails, with the cause, for as long as the extract cannot be run.",
)
def extract_changed(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
    instance, project = context.instance, Project.from_environment()
    folder, live = f"{project.extract} ", project.latest.year
    # The cursor has the extract that was last dealt with. One that is seen for the first time has not changed.
    is_changed = (context.cursor or "").startswith(folder) and context.cursor != folder + project.extract_hash
    context.update_cursor(folder + ("changed" if is_changed else project.extract_hash))
    if seconds_until_quiet(project.extract):
        return dg.SkipReason("The extract is new. Waiting until its files are left alone.")
    if pending := _see_through(instance, reading_request(project)):
        return pending
    if is_changed and read_provenance(project.home.results / str(live)).get("extract_hash") != project.extract_hash:
        if cause := refusal_of(project, live, only_forecast=True):
            raise dg.Failure(cause)
        if pending := _see_through(instance, _request(project, live, state_of(project.extract))):
            return pending
    context.update_cursor(folder + project.extract_hash)
    return dg.SkipReason("The extract has been read. When it changes, its live cutoff will be run.")


@dg.sensor(
    jobs=[run_cutoff, run_forecast],
    default_status=RUNNING,
    description="Gives a live forecast that has no backtest one from four years before, and publishes again each "
    "current report that lacks a backtest.",
)
def missing_backtests(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
    instance, default = context.instance, Project.from_environment()
    # A backfill has no run between its phases.
    if unfinished_runs(instance) or any(each.status.value == "REQUESTED" for each in instance.get_backfills(limit=20)):
        return dg.SkipReason("Waiting for the runs under way.")
    if (latest_run := "".join(instance.get_run_ids(limit=1))) == (context.cursor or ""):
        return dg.SkipReason("Nothing has run since the last look.")
    wanted = [_backtest_request(default, year) for year in published_years(default.home)]
    requests = [request for request in wanted if request and not _last_try(instance, request)]
    context.update_cursor(latest_run)
    return requests or dg.SkipReason("Every current report has all the backtests that can be made.")


@dg.sensor(default_status=RUNNING, description="Ends the runs whose process was killed, so that they leave the queue.")
def killed_runs(context: dg.SensorEvaluationContext) -> dg.SkipReason:
    killed = end_killed_runs(context.instance)
    return dg.SkipReason(f"Ended the killed runs {', '.join(killed)}." if killed else "No run was killed.")


_extract = environment_defaults()[0]
new_weekly_forecast = dg.AutomationConditionSensorDefinition(
    "new_weekly_forecast",
    target=["weekly_diff"],
    # So the ordinary sensor daemon evaluates it, and it needs no other daemon.
    use_user_code_server=True,
    default_status=dg.DefaultSensorStatus["RUNNING" if _extract and DownloadFolder.of_extract(_extract) else "STOPPED"],
    minimum_interval_seconds=10,
    description="Compares a download's new forecast with that of the download before.",
)


def reading_request(project: Project) -> dg.RunRequest:
    """Other code, settings or overrides call for a new reading too, since that marks the stale years."""
    tags = {TASK_TAG: f"read-{state_of(project.extract)}-{project.inputs}"}
    return dg.RunRequest(None, run_config_for(project), tags, read_extract.name)


def unfinished_runs(instance: dg.DagsterInstance, job: str | None = None) -> list[dg.DagsterRun]:
    return list(instance.get_runs(dg.RunsFilter(job_name=job, statuses=[dg.DagsterRunStatus.QUEUED, *IN_PROGRESS])))


def _backtest_request(default: Project, year: int) -> dg.RunRequest | None:
    """The run that a year's result needs to show its backtests, if it is current under the settings that made it."""
    home, made = default.home, read_provenance(default.home.results / str(year))
    if made.get("code") != default.provenance.code:
        return None
    project = replace(default, settings=validate_settings(made["settings"], origin=f"The result of {year}"))
    plan, current = Plan(project, year, has_only_forecast(home, year)), current_years(home, project.inputs)
    if year not in current or not plan.can_publish():
        return None
    earlier = year - BACKTEST_YEARS_BACK
    if current == [project.latest.year] and not refusal_of(project, earlier):
        # A result that was made with other settings stays.
        settings = read_provenance(home.results / str(earlier)).get("settings", made["settings"])
        if validate_settings(settings, origin=f"The result of {earlier}") == project.settings:
            return _request(project, earlier, project.inputs)
    backtests = plan.entry("backtests").fingerprint
    return _request(project, year, backtests, like=year) if made.get("backtests") != backtests else None


def _request(project: Project, year: int, version: str, like: int = 0) -> dg.RunRequest:
    """Of the forecast alone if no more can be run, or if the result of `like` (else the latest) has no more."""
    like = like or max(published_years(project.home), default=year)
    job = run_forecast if refusal_of(project, year) or has_only_forecast(project.home, like) else run_cutoff
    tags = {TASK_TAG: f"{year}-{version}"}
    return dg.RunRequest(None, run_config_for(project), tags, job.name, partition_key=str(year))


def _last_try(instance: dg.DagsterInstance, request: dg.RunRequest) -> dg.DagsterRun | None:
    """None if there was none, or if it was stopped from outside and may be tried again."""
    runs = instance.get_runs(dg.RunsFilter(tags={TASK_TAG: request.tags[TASK_TAG]}))
    stopped = [run for run in runs if STOPPED_TAG in run.tags]
    return runs[0] if runs and (runs[0] not in stopped or len(stopped) >= MAX_TRIES) else None


def _see_through(instance: dg.DagsterInstance, request: dg.RunRequest) -> dg.RunRequest | dg.SkipReason | None:
    """Asks for a run and waits for it; None once it has succeeded. If it fails the tick does, to show the cause."""
    if not (run := _last_try(instance, request)):
        return request
    name = f"The run {run.run_id} of {run.job_name}"
    if run.is_failure:
        steps = instance.all_logs(run.run_id, dg.DagsterEventType.STEP_FAILURE)
        cause = steps[0].get_dagster_event().step_failure_data.error_display_string if steps else ""
        raise dg.Failure(f"{name} failed. {cause.partition('Stack Trace')[0].strip()}")
    return None if run.is_success else dg.SkipReason(f"{name} is {run.status.value.lower()}.")
