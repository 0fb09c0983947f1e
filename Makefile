PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test test-gpu test-lowest check bench bench-gpu browser

demo: .venv/core
	$(BIN)/keenmeans fit examples/penguins.csv

test: .venv/dev browser
	$(BIN)/pytest --numprocesses auto --dist worksteal

# Without a GPU, the kernels run in Triton's interpreter.
test-gpu: .venv/gpu
	$(BIN)/pytest --numprocesses 2 --dist worksteal tests/gpu

# The built wheel, beside the lowest version of each library that it declares.
# The warning is about how scikit-learn 1.9.0 lists its estimator checks.
test-lowest: browser
	$(PYTHON) -m venv --clear .venv/lowest
	sed -nE '/^requires-python/d; s/^[^#]*"([a-z0-9-]+)(\[.*\])?>=([0-9.]+).*/\1==\3/p' pyproject.toml >.venv/lowest/pins
	.venv/lowest/bin/python -m pip install --quiet --constraint .venv/lowest/pins ".[dev]"
	.venv/lowest/bin/pytest --numprocesses auto --dist worksteal -W ignore::pytest.PytestRemovedIn10Warning

check: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Those two variables hold the peers' OpenBLAS to slower code.
bench: .venv/bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(ARGS)

bench-gpu: .venv/gpu
	$(BIN)/python -m pip install --quiet --constraint constraints.txt flash-kmeans
	$(BIN)/python -m benchmarks.gpu $(ARGS)

# The report's test needs Chromium, and is skipped where it is absent and can't be installed.
browser:
	@command -v chromium >/dev/null || [ "$$(id -u)" != 0 ] || ! command -v apt-get >/dev/null || \
		{ apt-get update -qq && apt-get install -qq --yes --no-install-recommends chromium >/dev/null; }

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[dev]"
	@touch $@

.venv/gpu: .venv/dev
	$(INSTALL) ".[gpu]"
	@touch $@

# The last two are built from C++, and left out where that fails. flspp asks for NumPy 1, but runs on 2.
.venv/bench: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[bench]"
	-$(BIN)/python -m pip install --quiet --constraint constraints.txt --no-deps flspp
	-$(BIN)/python -m pip install --quiet --constraint constraints.txt superkmeans
	@touch $@
