# Each target does its own set-up in .venv, from the pinned versions in envs/.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check

.PHONY: study quick test lint docs bench

study: .venv/.package
	$(BIN)/biaslearn run paper --out results/paper

quick: .venv/.package
	$(BIN)/biaslearn run quick --out results/quick

test: .venv/.dev
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint --configfile workflow/studies/quick.yaml

docs: .venv/.dev
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --doctree-dir build/doctrees docs site

bench: .venv/.bench
	$(BIN)/python -m benchmarks.speed --out results/bench/speed.json
	$(BIN)/python -m benchmarks.hooks_speed --out results/bench/hooks.json

.venv/.pinned: envs/requirements.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("biaslearn needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(PIP) install -r $<
	@touch $@

.venv/.package: .venv/.pinned pyproject.toml setup.py $(wildcard src/biaslearn/training/kernel/* src/biaslearn/tabular/*.cc)
	$(PIP) install --no-deps --editable .
	$(BIN)/python -m compileall -q src
	@touch $@

.venv/.dev: envs/requirements-dev.txt .venv/.package
	$(PIP) install -r $<
	@touch $@

.venv/.bench: envs/requirements-bench.txt .venv/.package
	$(PIP) install -c envs/requirements.txt -r $<
	@touch $@
