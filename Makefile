PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
FOLDERS := $(patsubst %/__init__.py,%,$(wildcard */__init__.py))
BENCH ?= $(filter-out timing,$(basename $(notdir $(wildcard benchmarks/*.py))))

.PHONY: demo install test lint bench cluster pluto soapy train

demo: install
	$(BIN)/plsbench run sim-office
	@printf '\nNow watch an attack in the browser: $(BIN)/plsbench run sim-pilot-attack --dashboard\n'

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/pytest

cluster pluto train: %: .venv/installed-%

# SoapySDR's bindings come from the system, so .venv must have the same minor version of Python.
soapy: .venv/installed
	@$(BIN)/python -c 'import SoapySDR' 2>/dev/null || { \
		files=$$(/usr/bin/python3 -c 'import SoapySDR, _SoapySDR; print(SoapySDR.__file__, _SoapySDR.__file__)') && \
		ln -sf $$files $$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])'); }
	$(BIN)/python -c 'import SoapySDR'

# The type and layer checks need the folders under one directory named plsbench.
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/lint && mkdir -p build/lint/plsbench
	ln -s $(addprefix ../../../,$(FOLDERS)) build/lint/plsbench/
	cd build/lint && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../mypy -p plsbench
	cd build/lint && ../../$(BIN)/lint-imports ../../pyproject.toml --no-cache

# All of them take about half an hour. For some only: make bench BENCH="live files"
bench: .venv/installed-bench
	set -e; for name in $(BENCH); do echo "== $$name"; TRACES=$(TRACES) PYTHONPATH=tests/support $(BIN)/python benchmarks/$$name.py; done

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
