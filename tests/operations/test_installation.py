"""The package as users install it, and the checkout as Dagster opens it."""

import os
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import dagster as dg
import pytest
import yaml
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from p2app_orchestration import definitions
from tests.processes import P2APP

ROOT = Path(__file__).parents[2]


def test_a_wheel_has_every_file_and_runs_its_sql_outside_the_checkout(small_extract, tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    package = tmp_path / "site" / "p2app_orchestration"
    for source, installed in ((ROOT / "p2app_orchestration", package), (ROOT / "sql", package / "sql")):
        files = [path for path in source.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
        assert [path for path in files if not (installed / path.relative_to(source)).exists()] == []

    # The refusal counts training pairs, so the SQL has run.
    command = [*P2APP, "run", str(small_extract), "--cutoff", "1995"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "failed training pairs" in run.stderr


@pytest.mark.skipif(
    sys.platform != "linux" or sys.version_info[:2] != (3, 11), reason="pinned for Python 3.11 on Linux"
)
def test_the_constraints_pin_all_that_is_installed_for_p2app():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = [Requirement(line) for line in (ROOT / "constraints.txt").read_text().splitlines() if line[0] != "#"]
    assert all(not pin.url and str(pin.specifier).startswith("==") for pin in pins)
    direct = [
        *project["dependencies"],
        *(line for extra in project["optional-dependencies"].values() for line in extra),
    ]
    pending, needed = [(line, "") for line in direct], set()
    while pending:
        line, parent_extra = pending.pop()
        requirement = Requirement(line)
        if requirement.marker and not requirement.marker.evaluate({"extra": parent_extra}):
            continue
        for extra in {"", *requirement.extras}:
            if (key := (canonicalize_name(requirement.name), extra)) not in needed:
                needed.add(key)
                installed = metadata.distributions(name=requirement.name)
                pending += [(line, extra) for found in installed for line in found.requires or []]
    assert {name for name, _ in needed} - {canonicalize_name(pin.name) for pin in pins} <= {"setuptools"}


def test_the_checkout_opens_the_definitions_with_telemetry_off(tmp_path):
    (location,) = yaml.safe_load((ROOT / "workspace.yaml").read_text())["load_from"]
    assert location["python_module"]["module_name"] == definitions.__name__
    dg.Definitions.validate_loadable(definitions.defs)
    (tmp_path / "dagster.yaml").write_bytes((ROOT / "dagster.yaml").read_bytes())
    with dg.DagsterInstance.from_config(str(tmp_path)) as instance:
        assert not instance.telemetry_enabled
