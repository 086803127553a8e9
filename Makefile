PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
FOLDERS := $(patsubst %/__init__.py,%,$(wildcard */__init__.py))

.PHONY: demo install test lint bench

demo: install
	$(BIN)/plsbench run sim-office

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/pytest

# The type and layer checks need the folders under one directory named plsbench.
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/lint && mkdir -p build/lint/plsbench
	ln -s $(addprefix ../../../,$(FOLDERS)) build/lint/plsbench/
	cd build/lint && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../mypy -p plsbench
	cd build/lint && ../../$(BIN)/lint-imports ../../pyproject.toml --no-cache

bench: .venv/installed-bench
	$(BIN)/python benchmarks/peers.py
	$(BIN)/python benchmarks/commands.py

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "plsbench needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	@echo "Compiling the numerical kernels, once."
	@scratch=$$(mktemp -d) && $(BIN)/plsbench run sim-office --duration 14 --out $$scratch >/dev/null; status=$$?; rm -rf $$scratch; exit $$status
	@touch $@

.venv/installed-%: .venv/installed
	$(PIP) --editable '.[$*]'
	@touch $@
