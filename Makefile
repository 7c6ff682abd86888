# Needs Python 3.11 or later and Rust 1.89 or later. Everything else is installed into .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet
SOURCES := Cargo.toml Cargo.lock pyproject.toml $(shell find rust python -type f ! -name '*.pyc')

.PHONY: demo test lint bench docs check-install

demo: $(VENV)/package
	$(BIN)/python examples/demo.py

test: $(VENV)/group-test $(VENV)/oracles $(VENV)/package
	$(BIN)/python -m pytest

lint: $(VENV)/group-lint $(VENV)/group-test $(VENV)/package
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy --strict
	$(BIN)/python -m mypy.stubtest fastcvi._core --ignore-missing-stub

bench: $(VENV)/group-bench $(VENV)/oracles $(VENV)/package
	$(BIN)/python -m benches.ratios

docs: $(VENV)/group-docs
	$(BIN)/mkdocs build --strict

check-install:
	PYTHON=$(PYTHON) bash .ci/check-install

$(VENV)/created:
	$(PYTHON) -m venv $(VENV)
	$(PIP) "pip>=25.1"
	touch $@

# A real wheel and no editable install, so that the tests see what users get.
$(VENV)/package: $(SOURCES) $(VENV)/created
	$(PIP) ".[cli,dask,plot]"
	touch $@

$(VENV)/group-%: pyproject.toml $(VENV)/created
	$(PIP) --group $*
	touch $@

# sledgehammer declares Python 3.12 but runs on earlier versions.
$(VENV)/oracles: $(VENV)/created
	$(PIP) --no-deps --ignore-requires-python sledgehammer==1.0.0 rdga_4k==1.0.0
	touch $@
