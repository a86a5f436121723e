PYTHON ?= python3
SWEEP ?= quickstart
BIN := .venv/bin

.PHONY: sweep test test-slurm lint bench

sweep: .venv/installed
	$(BIN)/spilab sweep "$(SWEEP)"

test: .venv/installed
	$(BIN)/pytest -q -n 2

test-slurm: .venv/installed
	tests/with_slurm.sh $(BIN)/pytest -q tests/test_slurm.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/peers-installed
	$(BIN)/python -m benchmarks

.venv/installed: pyproject.toml constraints.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -c constraints.txt -e ".[dev]"
	touch $@

.venv/peers-installed: .venv/installed benchmarks/requirements.txt
	$(BIN)/python -m pip install -c constraints.txt -r benchmarks/requirements.txt
	touch $@
