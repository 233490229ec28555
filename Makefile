BIN := .venv/bin
INSTALL := $(BIN)/python deploy/install_packages.py --constraint requirements.lock --editable

# uv installs no bytecode, so with this variable every process would compile its libraries again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install postgresql demo test test-quick bench docs lock check-python

install: .venv/.compiled postgresql

demo: .venv/.installed postgresql
	$(BIN)/chopboard demo $(ARGS)

test: .venv/.installed-dev postgresql
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal $(ARGS)

# The scientific code, the parsers, the expected answers and the verdicts, without the labelled corpus.
QUICK_TESTS := pipeline tests/io tests/graphs tests/structure tests/references tests/exports tests/domains \
	tests/test_expected_answers.py tests/service/test_verdicts.py --ignore=tests/domains/test_method_registry.py

test-quick: .venv/.installed-dev postgresql
	CHOPBOARD_SHARED=/nonexistent $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal $(QUICK_TESTS) $(ARGS)

bench: .venv/.installed-dev postgresql
	$(BIN)/python -m benchmarks $(ARGS)

docs: .venv/.installed-dev postgresql
	$(BIN)/python -m docs.generate

# ARGS=--upgrade moves every version forward.
lock:
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.14 --no-annotate --quiet \
		--custom-compile-command 'make lock' --output-file requirements.lock $(ARGS)

# The script runs every time, and changes .venv only if it lacks the Python of .python-version.
# `make PYTHON=...` names the interpreter for a new .venv.
.venv/pyvenv.cfg: check-python
	@sh deploy/create_venv.sh $(if $(findstring command,$(origin PYTHON)),"$(PYTHON)")

.venv/.installed: pyproject.toml requirements.lock .venv/pyvenv.cfg
	$(INSTALL) .
	@touch $@

.venv/.installed-dev: pyproject.toml requirements.lock .venv/pyvenv.cfg
	$(INSTALL) '.[dev]'
	@touch $@ .venv/.installed

# An account that cannot write to the installation would otherwise compile its bytecode at every start.
# Some libraries ship test files with syntax errors, so the exit status is ignored.
.venv/.compiled: .venv/.installed
	@$(BIN)/python -m compileall -qq -j 0 -x '/tests?/' .venv/lib/ manage.py migrations pipeline service || true
	@touch $@

# Installs a server only where there is none. The tests always use a private one.
HAS_SERVER = $(BIN)/python -c 'from pipeline.store.postgres.programs import find_program; find_program("initdb")' 2>/dev/null
CONDA = $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
SUDO = $(if $(filter 0,$(shell id -u)),,sudo)

postgresql: .venv/pyvenv.cfg
	@if $(HAS_SERVER); then exit 0; fi; \
	if [ -n "$$CHOPBOARD_DATABASE_URL" ] && [ -z "$(filter test test-quick bench docs,$(MAKECMDGOALS))" ]; then exit 0; fi; \
	echo "Installing PostgreSQL"; \
	if [ -n "$(SUDO)" ] && [ -n "$(CONDA)" ]; then \
		$(CONDA) create --yes --quiet --prefix "$(CURDIR)/.venv/postgresql" --override-channels -c conda-forge 'postgresql>=15'; \
	elif command -v apt-get >/dev/null; then \
		$(SUDO) apt-get update -qq && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq postgresql; \
	elif command -v dnf >/dev/null; then \
		$(SUDO) dnf install -y postgresql-server; \
	elif command -v brew >/dev/null; then \
		brew install postgresql@17; \
	fi; \
	$(HAS_SERVER) || { echo "Install PostgreSQL 15 or later, or set CHOPBOARD_DATABASE_URL." >&2; exit 1; }
