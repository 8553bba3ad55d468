"""The Dagster instance in a home, which the command line and the UI share."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg
from sqlalchemy.exc import DatabaseError

from p2app_orchestration.defs.liveness import end_killed_runs
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.storage.home import Home
from p2app_orchestration.storage.sql_files import TOP_FOLDER
from p2app_orchestration.storage.writer import write_file

# The first release wrote this, under which Dagster evaluates no automation condition.
NO_CONDITIONS = b"auto_materialize:\n  enabled: false\n  use_sensors: false\n"
DAMAGED = " Delete the folders in it and run again. That loses the history of runs, and no result."


@contextmanager
def open_instance(home: Home, *, after_stop: bool = False, is_ui_down: bool = False) -> Iterator[dg.DagsterInstance]:
    """Writes `dagster.yaml` unless the user has one there, and ends the runs that were killed."""
    try:
        with _load(home) as instance:
            end_killed_runs(instance, on_purpose=after_stop, is_ui_down=is_ui_down)
            yield instance
    except (DatabaseError, sqlite3.DatabaseError) as error:
        cause = str(getattr(error, "orig", error))
        advice = DAMAGED if "malformed" in cause or "not a database" in cause else ""
        raise OSError(f"Cannot keep the record of runs in {home.dagster}: {cause}.{advice}") from error


def _load(home: Home) -> dg.DagsterInstance:
    settings = home.dagster / "dagster.yaml"
    with home.lock("instance"):
        if not settings.exists():
            write_file(settings, (TOP_FOLDER / settings.name).read_bytes())
        elif NO_CONDITIONS in (text := settings.read_bytes()):
            write_file(settings, text.replace(NO_CONDITIONS, b""), overwrite=True)
        try:
            return dg.DagsterInstance.from_config(str(home.dagster))
        except (DatabaseError, sqlite3.DatabaseError):
            raise
        # The file is the user's to edit, and YAML and Dagster have errors of their own.
        except Exception as error:
            raise InputError(f"Cannot open the record of runs that {settings} describes: {error}") from error
