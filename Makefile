PYTHON ?= python3
BIN := .venv/bin
PROJECTS := . $(wildcard plugins/*)
SOURCES := $(PROJECTS:%=%/pyproject.toml) constraints.txt

# pip would compile every module of every package. Python compiles and keeps those that are used.
INSTALL := $(BIN)/python -m pip install --quiet --no-compile -c constraints.txt
UV := $(BIN)/uv pip install --quiet --system-certs --python .venv -c constraints.txt
unexport PYTHONDONTWRITEBYTECODE

.PHONY: bench demo test test-postgres test-sqlite lint check

demo: .venv/.product
	@$(BIN)/wloop demo

# Collecting once beforehand spares each worker from compiling the same files.
test: .venv/.test
	@$(BIN)/pytest --collect-only -qq >/dev/null || true
	$(BIN)/pytest -n 4 --dist worksteal

# `make test` runs the engine's tests on PostgreSQL and the rest on SQLite. These run all on one.
test-postgres: .venv/.test
	$(BIN)/pytest -n 4 --dist worksteal --postgres

test-sqlite: .venv/.test
	$(BIN)/pytest -n 4 --dist worksteal --sqlite

lint: .venv/.lint
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports --no-cache

check: test lint

# `make bench ONLY="turn loop"` runs just those.
bench: .venv/.bench
	@$(BIN)/python -m benchmarks $(ONLY)

# Left to itself, pip would install the build tools afresh for each project.
.venv/.product: $(SOURCES)
	$(PYTHON) -m venv .venv
	$(INSTALL) "pip>=25.1" hatchling editables
	$(INSTALL) --no-build-isolation $(PROJECTS:%=-e %)
	@touch $@

.venv/bin/uv:
	$(PYTHON) -m venv .venv
	$(INSTALL) uv

# uv takes seconds where pip takes a minute. The demo stays with pip, which knows a person's index.
.venv/.test .venv/.lint .venv/.bench: .venv/.%: $(SOURCES) | .venv/bin/uv
	$(UV) pip hatchling editables
	$(UV) --no-sources --no-build-isolation $(PROJECTS:%=-e %) --group $*
	@touch $@ .venv/.product
