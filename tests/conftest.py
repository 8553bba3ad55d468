"""A small simulated extract and one finished run of it, made once and shared by all tests and test workers."""

import os

# As the command line does; test workers would otherwise fight over the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import shutil

import pytest
from filelock import FileLock

from p2app_orchestration.sources.simulator.industry import simulate, write_simulation
from tests.command_line import p2app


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
    return made_once("small-extract", lambda folder: write_simulation(simulate(seed=7, scale=0.08), folder))


@pytest.fixture(scope="session")
def finished_home(made_once, small_extract):
    """Read only. A home with the default results of `small_extract`: cutoffs 2015 and 2019."""
    return made_once("finished-home", lambda home: p2app("run", small_extract, "--home", home))


@pytest.fixture
def home_copy(finished_home, tmp_path):
    """The finished home's results and stored stages, to change at will."""
    return shutil.copytree(finished_home, tmp_path / "home", ignore=shutil.ignore_patterns("dagster"))
