NEW_ENOUGH := -c 'import sys; sys.exit(sys.version_info < (3, 11))'
PYTHON ?= $(shell for p in python3 python3.11 python; do $$p $(NEW_ENOUGH) 2>/dev/null && echo $$p && break; done)
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test lint format bench sweep faults cluster test-cluster pins

run: $(VENV)/installed ## Start a site. Options go in ARGS, as in: make run ARGS=--demo
	$(BIN)/hubbub serve $(ARGS)

test: $(VENV)/installed-dev
	@$(BIN)/python -m compileall -q src
	$(BIN)/pytest --numprocesses 2 $(ARGS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/installed-dev
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

bench: $(VENV)/installed-dev
	@$(BIN)/python -m compileall -q src
	$(BIN)/python -m bench $(ARGS)

sweep: $(VENV)/installed-dev ## Times every route and command
	@$(BIN)/python -m compileall -q src
	$(BIN)/python -m bench.sweep $(ARGS)

faults: $(VENV)/installed-dev ## About 25 minutes. One drill alone: make faults ARGS=crashes
	@$(BIN)/python -m compileall -q src
	$(BIN)/python -m tests.faults $(ARGS)

cluster: $(VENV)/installed-dev ## A throwaway site on Patroni, Valkey Cluster, Kafka, S3 and Varnish. ARGS=--demo fills it
	$(BIN)/python -m tests.cluster $(ARGS)

test-cluster: $(VENV)/installed-dev ## The API tests on those stores, then each part's tests and the drill
	@$(BIN)/python -m compileall -q src
	$(BIN)/pytest -p tests.cluster.plugin --timeout 600 tests/api
	$(BIN)/pytest --timeout 600 tests/cluster $(ARGS)

# Run after changing the dependencies in pyproject.toml. ARGS=--upgrade moves every pin.
COMPILE = $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate $(ARGS)
pins: $(VENV)/installed-dev
	$(COMPILE) pyproject.toml --output-file requirements.txt
	$(COMPILE) pyproject.toml --group dev --constraint requirements.txt --output-file requirements-dev.txt

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Hubbub needs Python 3.11 or later. Name it: make PYTHON=/path/to/python"; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml requirements.txt | $(BIN)/pip
	@echo Installing Hubbub and its libraries in $(VENV).
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint requirements.txt --editable .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed requirements-dev.txt
	$(BIN)/pip install --quiet --disable-pip-version-check --requirement requirements-dev.txt
	touch $@
