"""The sensors. All start switched on, and none runs anything in a home where nothing has run or changed."""

import json

import dagster as dg

from p2app_orchestration.defs.assets.sources import register_cutoffs
from p2app_orchestration.defs.automation.refresh import (
    current_results,
    has_every_backtest,
    is_busy,
    missing_backtest_year,
    run_request,
    seconds_until_quiet,
)
from p2app_orchestration.defs.jobs import backtest_cutoff_job, publish_cutoff_job, run_cutoff_job
from p2app_orchestration.defs.liveness import fail_killed_runs
from p2app_orchestration.defs.stages import Plan
from p2app_orchestration.project import Project
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.storage.fingerprints import fingerprint
from p2app_orchestration.storage.results import read_provenance
from p2app_orchestration.tables.layout import extract_files

RUNNING = dg.DefaultSensorStatus.RUNNING


@dg.sensor(job=run_cutoff_job, default_status=RUNNING, minimum_interval_seconds=30)
def extract_changed(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
    """Once a changed extract is whole and valid, adds its years to the partitions and runs its live cutoff."""
    seen = json.loads(context.cursor or "{}")
    try:
        project = Project.from_environment()
        folder, files = str(project.extract), _files_of(project)
        is_first_sight = seen.get("folder") != folder
        if not is_first_sight and files == seen["files"]:
            return dg.SkipReason(seen.get("problem") or "The extract has not changed.")
        if not is_first_sight and seconds_until_quiet(project.extract):
            return dg.SkipReason("The extract has changed. Waiting until its files are left alone.")
    except (InputError, FileNotFoundError) as error:
        return dg.SkipReason(f"Waiting for a whole extract. {error}")

    now_seen = {"folder": folder, "files": files}
    try:
        years = register_cutoffs(context.instance, Plan(project))
    except InputError as error:
        # Remembered, so that the same files are not read again at every tick.
        problem = f"Waiting for a whole extract. {error}"
        context.update_cursor(json.dumps(seen | now_seen | {"problem": problem}))
        return dg.SkipReason(problem)
    context.update_cursor(json.dumps(now_seen | {"hash": project.extract_hash}))
    live = project.latest.year
    if is_first_sight:
        return dg.SkipReason(f"Found {len(years)} cutoffs. From now on, a change to the extract runs the live one.")
    if project.extract_hash in (
        seen.get("hash"),
        read_provenance(project.home.results / str(live)).get("extract_hash"),
    ):
        return dg.SkipReason("The extract's contents are not new.")
    if live not in years:
        return dg.SkipReason(f"The extract has changed, but has too few training pairs for cutoff {live}.")
    return run_request(project, live)


@dg.sensor(jobs=[backtest_cutoff_job, publish_cutoff_job], default_status=RUNNING, minimum_interval_seconds=30)
def missing_backtests(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
    """Gives a live forecast that has no backtest one from four years before, and every report all that there are."""
    if is_busy(context.instance):
        return dg.SkipReason("Waiting for the runs under way.")
    latest_run = "".join(context.instance.get_run_ids(limit=1))
    if latest_run == (context.cursor or ""):
        return dg.SkipReason("Nothing has run since the last look.")
    requests = []
    for plan, year in current_results(Project.from_environment()):
        project = plan.project
        # Each key is launched once, so a run that fails is not tried for ever.
        if earlier := missing_backtest_year(plan):
            requests.append(run_request(project, earlier, f"{earlier}-{project.inputs}", backtest_cutoff_job.name))
        elif not has_every_backtest(plan):
            key = f"{year}-{plan.entry('backtests').fingerprint}"
            requests.append(run_request(project, year, key, publish_cutoff_job.name))
    context.update_cursor(latest_run)
    return requests or dg.SkipReason("Every current report has all the backtests.")


@dg.sensor(default_status=RUNNING, minimum_interval_seconds=30)
def killed_runs(context: dg.SensorEvaluationContext) -> dg.SkipReason:
    """Marks as failed the runs whose process was killed, so that they leave the queue."""
    killed = fail_killed_runs(context.instance)
    return dg.SkipReason(f"Ended the killed runs {', '.join(killed)}." if killed else "No run was killed.")


SENSORS = [extract_changed, missing_backtests, killed_runs]


def _files_of(project: Project) -> str:
    """Changes whenever a file is written, without the cost of reading it."""
    stats = {path.name: path.stat() for path in extract_files(project.extract)}
    return fingerprint({name: (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats.items()})
