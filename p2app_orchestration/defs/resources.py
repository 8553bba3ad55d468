"""The `project` resource: the extract, home and settings of a run, all editable in the launchpad."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import BaseModel

from p2app_orchestration.defs.liveness import run_marks
from p2app_orchestration.project import Project, environment_defaults
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.settings.run import validate_settings


def project_resource() -> dg.ResourceDefinition:
    extract, home, settings = environment_defaults()
    schema = {
        "extract": dg.Field(
            str,
            default_value=str(extract.resolve()) if extract else "",
            description="Folder; empty for a simulated one",
        ),
        "home": dg.Field(str, default_value=str(home.resolve()), description="Folder for all that is written"),
        "force": dg.Field(bool, default_value=False, description="Compute again even what is current"),
        "settings": dg.Field(config_fields(settings), description="As in a --config file"),
    }
    return dg.ResourceDefinition(_hold_project, config_schema=schema, description="Extract, home and settings")


def run_config_for(project: Project) -> dict[str, Any]:
    config = {
        "extract": str(project.extract),
        "home": str(project.home.root),
        "force": project.force,
        "settings": project.settings.model_dump(mode="json"),
    }
    return {"resources": {"project": {"config": config}}}


def config_fields(section: BaseModel) -> dict[str, dg.Field]:
    """A settings section as Dagster configuration, with its values as the defaults. Pydantic validates them later."""
    fields = {}
    for name, declared in type(section).model_fields.items():
        value = getattr(section, name)
        if isinstance(value, BaseModel):
            fields[name] = dg.Field(config_fields(value), description=declared.description)
        else:
            kind = type(value) if isinstance(value, bool | int | float | str) else Any
            fields[name] = dg.Field(kind, default_value=value, description=declared.description)
    return fields


def launch_record(instance: dg.DagsterInstance, run_id: str) -> Path:
    """Where a run that is spread over workers keeps this resource's configuration, with its defaults filled in."""
    return Path(instance.root_directory) / "launched" / f"{run_id}.json"


def _hold_project(context: dg.InitResourceContext) -> Iterator[Project]:
    assert context.instance is not None and context.run is not None
    record = launch_record(context.instance, context.run.run_id)
    if record.exists():
        yield _open_project(json.loads(record.read_text(encoding="utf-8")))
        return
    # This process executes the whole run, so here is where the run shows that it is alive.
    with run_marks(context.instance).held(context.run.run_id):
        yield _open_project(context.resource_config)


def _open_project(config: dict[str, Any]) -> Project:
    try:
        settings = validate_settings(config["settings"], origin="The run's configuration")
        extract = Path(config["extract"]) if config["extract"] else None
        return Project.open(extract, Path(config["home"]), settings, force=config["force"])
    except InputError as error:
        raise dg.Failure(str(error), allow_retries=False) from error
