"""The sensors. All start switched on: none starts a fit unless the extract changes."""

import filecmp
import json
from dataclasses import replace

import dagster as dg

from p2app_orchestration.defs.assets.sources import register_cutoffs
from p2app_orchestration.defs.jobs import publish_cutoff_job, run_cutoff_job
from p2app_orchestration.defs.liveness import fail_killed_runs
from p2app_orchestration.defs.refresh import run_request, seconds_until_quiet, unfinished_runs
from p2app_orchestration.defs.stages import Plan
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.settings.run import validate_settings
from p2app_orchestration.sources.layout import extract_files
from p2app_orchestration.warehouse.fingerprints import fingerprint
from p2app_orchestration.warehouse.results import is_current, published_years, read_provenance
from p2app_orchestration.workflows.project import Project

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


@dg.sensor(job=publish_cutoff_job, default_status=RUNNING, minimum_interval_seconds=30)
def backtests_changed(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
    """When a backfill has ended, publishes again the cutoffs whose reports lack some of its backtests."""
    if unfinished_runs(context.instance):
        return dg.SkipReason("Waiting for the runs under way.")
    latest_run = "".join(context.instance.get_run_ids(limit=1))
    if latest_run == (context.cursor or ""):
        return dg.SkipReason("Nothing has run since the last look.")
    default, requests = Project.from_environment(), []
    for year in published_years(default.home):
        result = default.home.results / str(year)
        # A result keeps the settings that it was made with, which may have come from the launchpad.
        provenance = read_provenance(result)
        if provenance.get("code") != default.provenance.code:
            continue
        project = replace(default, settings=validate_settings(provenance["settings"], origin=str(result)))
        if is_current(project.home, year, project.inputs) and (backtests := Plan(project).entry("backtests")).exists():
            names = [path.name for path in backtests.files() if path.suffix == ".csv"]
            if filecmp.cmpfiles(backtests.folder, result, names, shallow=False)[0] != names:
                requests.append(run_request(project, year, f"{year}-{backtests.fingerprint}"))
    context.update_cursor(latest_run)
    return requests or dg.SkipReason("Every current report has all the backtests.")


@dg.sensor(default_status=RUNNING, minimum_interval_seconds=15)
def killed_runs(context: dg.SensorEvaluationContext) -> dg.SkipReason:
    """Marks as failed the runs whose process or worker was killed, so that they leave the queue."""
    killed = fail_killed_runs(context.instance)
    return dg.SkipReason(f"Ended the killed runs {', '.join(killed)}." if killed else "No run was killed.")


SENSORS = [extract_changed, backtests_changed, killed_runs]


def _files_of(project: Project) -> str:
    """Changes whenever a file is written, without the cost of reading it."""
    stats = {path.name: path.stat() for path in extract_files(project.extract)}
    return fingerprint({name: (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats.items()})
