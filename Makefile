# Every target installs what it needs into .venv. Only Python 3.11 or later and make are assumed.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CONSTRAINTS ?= constraints.txt
PIP_INSTALL := $(BIN)/python -m pip install --quiet --constraint $(CONSTRAINTS)
DEMO := ask top 3 categories by quantity --index shop

.PHONY: demo install test test-lowest test-slow lint lint-page format constraints openapi

demo: $(VENV)/.product ## From a question about a small database to its table and its SQL
	$(BIN)/gqbe build examples/shop --out shop
	$(BIN)/gqbe $(DEMO)
	$(BIN)/gqbe $(DEMO) --export sql 2> /dev/null

install: $(VENV)/.development ## Install the product and the tools for working on it

test: install ## The tests that need nothing but Python
	$(BIN)/pytest -m "not slow" --numprocesses auto --maxprocesses 4

test-lowest: ## The same, on the lowest versions that pyproject.toml allows
	mkdir -p .venv-lowest
	$(PYTHON) .ci/lowest-versions > .venv-lowest/constraints.txt
	$(MAKE) test VENV=.venv-lowest CONSTRAINTS=.venv-lowest/constraints.txt

test-slow: install ## Clusters, browsers, installers and the examples in the docs
	$(BIN)/pytest -m slow

lint: install ## Style, types and the boundaries between packages
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-page: ## The explorer's scripts. Needs Node.js
	cd tests/query_server/web/lint && npm ci --silent && npm run --silent lint

format: install
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

generate: openapi
openapi: install ## The JSON API's description, from the protos
	$(BIN)/python protos/openapi.py

constraints: install ## Pin what is installed now
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt

$(VENV)/.product: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(PIP_INSTALL) --editable .
	touch $@

$(VENV)/.development: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(PIP_INSTALL) --editable ".[dev]"
	touch $@ $(VENV)/.product

include clients/clients.mk
