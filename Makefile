# Needs only Python 3.11 or later. Everything is installed in .venv, at the versions in constraints.txt.
PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable

.PHONY: demo ui test lint bench

demo: .venv/installed
	$(BIN)/p2app run

ui: .venv/installed
	$(BIN)/p2app ui

# A file's tests stay on one worker, where they share their fixtures. Workers often wait on servers, so three fill two cores.
test: .venv/installed-dev
	$(BIN)/python -m compileall -q p2app_orchestration
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks.speed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "p2app needs Python 3.11: make PYTHON=...")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) .
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) '.[dev,cluster,images]'
	touch $@

.venv/installed-bench: .venv/installed-dev
	$(INSTALL) '.[bench]'
	touch $@
