"""The Dagster instance in a home, which the command line and the UI share."""

import dagster as dg

from p2app_orchestration.warehouse.home import Home, write_aside

# Extracts are confidential, so telemetry is off.
INSTANCE_YAML = """\
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 2
"""


def open_instance(home: Home) -> dg.DagsterInstance:
    """Writes `dagster.yaml` unless the user has one there."""
    with home.lock("instance"):
        home.dagster.mkdir(exist_ok=True)
        if not (home.dagster / "dagster.yaml").exists():
            write_aside(home.dagster / "dagster.yaml", INSTANCE_YAML.encode())
        return dg.DagsterInstance.from_config(str(home.dagster))
