"""The benchmarks are run seldom, so a change of the source can break them unseen."""

import importlib
import pkgutil

import pytest

import benchmarks

# Its sampler comes only with the extra `bench`.
NAMES = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name != "posterior"]


@pytest.mark.parametrize("name", NAMES)
def test_a_benchmark_finds_all_that_it_imports(name):
    assert importlib.import_module(f"benchmarks.{name}").__doc__
