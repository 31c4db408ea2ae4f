PYTHON ?= python3
BIN := .venv/bin
LINTERS := .venv/linters/bin
PYTEST := $(BIN)/pytest -n 2 --dist loadgroup

.PHONY: report test test-browsers-and-wheel lint bench

report: .venv/installed
	$(BIN)/workings render

test: .venv/installed-test
	$(BIN)/workings setup
	$(PYTEST) -m "not (browser or wheel)"

test-browsers-and-wheel: .venv/installed-test
	$(BIN)/workings setup
	$(PYTEST) -m "browser or wheel"

lint: .venv/installed-test .venv/linters/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(LINTERS)/selene --config .ci/selene.toml _extensions tests
	$(LINTERS)/stylua --config-path .ci/stylua.toml --check _extensions tests
	$(LINTERS)/biome ci --error-on-warnings

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.exit("Workings needs Python 3.11 or later." if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q analysis
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	$(BIN)/python -m compileall -q analysis
	touch $@ .venv/installed

.venv/linters/installed: .ci/install_linters.py | .venv/installed-test
	$(BIN)/python $< .venv/linters
	touch $@
