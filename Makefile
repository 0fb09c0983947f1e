PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test check bench

demo: .venv/core
	$(BIN)/keenmeans fit examples/penguins.csv -k 3

test: .venv/dev
	$(BIN)/pytest --numprocesses auto --dist worksteal

check: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Those two variables hold the peers' OpenBLAS to slower code.
bench: .venv/bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[dev]"
	@touch $@

# flspp asks for NumPy 1, but runs on 2. It needs a C++ compiler, and is left out without one.
.venv/bench: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[bench]"
	-$(BIN)/python -m pip install --quiet --constraint constraints.txt --no-deps flspp
	@touch $@
