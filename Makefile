PYTHON ?= python3
SWEEP ?= quickstart
BIN := .venv/bin

.PHONY: sweep test test-slurm test-wheel lint bench

sweep: .venv/installed
	$(BIN)/spilab sweep "$(SWEEP)"

test: .venv/installed
	$(BIN)/pytest -q -n 2

test-slurm: .venv/installed
	tests/with_slurm.sh $(BIN)/pytest -q tests/test_slurm.py

test-wheel: .venv/installed
	tests/from_wheel.sh

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/peers-installed .venv/pysodmetrics/installed
	$(BIN)/python -m benchmarks

.venv/installed: pyproject.toml constraints.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -c constraints.txt -e ".[dev]"
	touch $@

.venv/peers-installed: .venv/installed benchmarks/requirements.txt
	$(BIN)/python -m pip install -c constraints.txt -r benchmarks/requirements.txt
	touch $@

# It pins old NumPy and OpenCV, so it gets an environment of its own.
.venv/pysodmetrics/installed: | .venv/installed
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install pysodmetrics==1.6.2
	touch $@
