"""A small simulated extract and one finished run of it, made once and shared by all tests and test workers."""

import gc
import os
import shutil
import sys

import pytest
from filelock import FileLock

from p2app_orchestration.storage.process import configure_libraries
from tests.command_line import p2app

# As the command line does; test workers would otherwise fight over the cores.
configure_libraries()
# A developer's own extract, home or cluster must not reach the tests.
for variable in [name for name in os.environ if name.startswith(("P2APP_", "DAGSTER_"))]:
    del os.environ[variable]


def pytest_collection_modifyitems(items):
    """Files with a slow test start first, so that no worker is left with one at the end."""
    slow_files = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow_files)


def pytest_collection_finish():
    """The libraries are loaded by now, and the garbage collector need not walk through them again."""
    gc.freeze()


def pytest_runtest_setup():
    # Optax's logger holds pytest's captured stream, and would close it when Dagster sets up logging.
    if absl := sys.modules.get("absl.logging"):
        absl.get_absl_handler().python_handler.stream = sys.__stderr__


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """`made_once(name, make)` calls `make(folder)` in the first worker to ask, and returns the folder."""
    base = tmp_path_factory.getbasetemp()
    root = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def get(name, make):
        with FileLock(root / f"{name}.lock"):
            if not (root / f"{name}.done").exists():
                make(root / name)
                (root / f"{name}.done").touch()
        return root / name

    return get


@pytest.fixture(scope="session")
def small_extract(made_once):
    """Read only. A simulated industry as of 2019-07-01, with truth.csv."""
    return made_once("small-extract", lambda folder: p2app("simulate", folder, "--seed", 7, "--scale", 0.08))


@pytest.fixture(scope="session")
def finished_home(made_once, small_extract):
    """Read only. A home with the default results of `small_extract`: cutoffs 2015 and 2019."""
    return made_once("finished-home", lambda home: p2app("run", small_extract, "--home", home))


@pytest.fixture
def home_copy(finished_home, tmp_path):
    """The finished home's results and stored stages, to change at will."""
    return shutil.copytree(finished_home, tmp_path / "home", ignore=shutil.ignore_patterns("dagster"))
