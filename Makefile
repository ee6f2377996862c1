PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test test-slow bench zoo

setup: .venv/ready

.venv/ready: pyproject.toml setup.py
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet torch==2.13.0
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	$(BIN)/afplugins setup
	touch $@

# DATA reaches the command through the environment, so that any folder name stays text.
demo bench zoo: export DATA_DIR := $(value DATA)
unexport DATA
demo: setup
	$(BIN)/afplugins demo $${DATA_DIR:+--data "$$DATA_DIR"}

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal

test-slow: setup
	$(BIN)/pytest -m slow

bench: setup
	$(BIN)/python tools/benchmark.py --write docs/benchmarks.md $${DATA_DIR:+--data "$$DATA_DIR"}

zoo: setup
	$(BIN)/python tools/study.py zoo "$$DATA_DIR"
