"""The resources: the project, whose extract, home and settings can be edited in the launchpad, and its store."""

import json
from collections.abc import Generator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import BaseModel, Field, create_model

from p2app_orchestration.defs.liveness import run_marks
from p2app_orchestration.defs.stages import STAGES, Plan
from p2app_orchestration.project import Project, environment_defaults
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.settings.run import validate_settings
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.sqlite_connections import kept_connections
from p2app_orchestration.storage.store import Entry, Outputs

_EXTRACT, _HOME, _SETTINGS = environment_defaults()


def _as_config(section: BaseModel) -> Any:
    """A section of the settings as Dagster configuration, with its values as the defaults. Limits are checked later."""
    fields: dict[str, Any] = {}
    for name, value in section:
        value = _as_config(value)() if isinstance(value, BaseModel) else value
        kind = list[str] if isinstance(value, list) else type(value)
        fields[name] = (kind, Field(value, description=type(section).model_fields[name].description))
    return create_model(type(section).__name__, __base__=dg.Config, **fields)


SettingsConfig: Any = _as_config(_SETTINGS)


class ProjectResource(dg.ConfigurableResource[Project]):
    """The extract, home and settings of a run. Its steps get them as a `Project`."""

    extract: str = Field(str(_EXTRACT.resolve()) if _EXTRACT else "", description="Folder; empty for a simulated one")
    home: str = Field(str(_HOME.resolve()), description="Folder for all that is written")
    force: bool = Field(False, description="Compute again even what is current")
    settings: SettingsConfig = Field(SettingsConfig(), description="As in a --config file")

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Generator[Project, None, None]:
        config = self.model_dump()
        with kept_connections(), ExitStack() as stack:
            if context.instance and context.run:
                if (record := launch_record(context.instance, context.run.run_id)).exists():
                    config = json.loads(record.read_text(encoding="utf-8"))
                else:
                    # This process executes the whole run, so here is where the run shows that it is alive.
                    stack.enter_context(run_marks(context.instance).held(context.run.run_id))
            try:
                settings = validate_settings(config["settings"], origin="The run's configuration")
                extract = Path(config["extract"]) if config["extract"] else None
                project = Project.open(extract, Path(config["home"]), settings, force=config["force"])
            except InputError as error:
                raise dg.Failure(str(error), allow_retries=False) from error
            yield project


class StoreIOManager(dg.ConfigurableIOManager):
    """Tables by name, as Parquet files in HOME/store. Stages write their own, under the lock in which they compute."""

    project: dg.ResourceDependency[Project]

    def handle_output(self, context: dg.OutputContext, obj: Outputs) -> None:
        entry = self._entry(context)
        with entry.lock():
            entry.write(obj, {})

    def load_input(self, context: dg.InputContext) -> Tables:
        if not (entry := self._entry(context)).exists():
            raise dg.Failure(f"{entry.stage} is missing or stale. Materialize it too.", allow_retries=False)
        return entry.tables()

    def _entry(self, context: dg.InputContext | dg.OutputContext) -> Entry:
        name = context.asset_key.path[-1]
        year = int(context.asset_partition_key) if context.has_asset_partitions else None
        if name in STAGES:
            return Plan(self.project, year).entry(name)
        return Entry(self.project.home, name, str(year or "all"), self.project.inputs)


def run_config_for(project: Project) -> dict[str, Any]:
    config = {
        "extract": str(project.extract),
        "home": str(project.home.root),
        "force": project.force,
        "settings": project.settings.model_dump(mode="json"),
    }
    return {"resources": {"project": {"config": config}}}


def launch_record(instance: dg.DagsterInstance, run_id: str) -> Path:
    """Where a run that is spread over workers keeps the project's configuration, with its defaults filled in."""
    return Path(instance.root_directory) / "launched" / f"{run_id}.json"
