PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin

.PHONY: run test lint pins

run: .venv/installed
	$(BIN)/dialjury serve --demo --port $(PORT)

test: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/dialjury makemigrations --check --dry-run

# Resolves the ranges in pyproject.toml again. Needs uv.
COMPILE := uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate
pins:
	$(COMPILE) --output-file requirements.txt
	$(COMPILE) --output-file requirements-dev.txt --constraint requirements.txt --extra dev

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/pip install --quiet --requirement requirements.txt --editable .
	touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	touch $@
