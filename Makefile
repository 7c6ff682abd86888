# Needs Python 3.11 or later and Rust 1.89 or later. The everyday targets install the rest into .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Python compiles the few modules that it imports much sooner than pip compiles them all.
PIP := $(BIN)/python -m pip install --quiet --no-compile
SOURCES := Cargo.toml Cargo.lock pyproject.toml $(shell find rust python -type f ! -name '*.pyc')
# Unoptimised vector kernels come close to filling the usual 2 MB of stack.
RUST_TESTS := RUST_MIN_STACK=16777216 cargo test --locked --package fastcvi-core
FUZZ_SECONDS ?= 600
FUZZ_LIMITS = -max_total_time=$(FUZZ_SECONDS) -rss_limit_mb=2048 -timeout=60 -print_final_stats=1 \
	-artifact_prefix=.cache/fuzz/

.PHONY: demo test test-rust test-python test-arm lint lint-source lint-stubs bench docs wheel \
	test-tools check-install check-platforms fuzz fuzz-core fuzz-table fuzz-segments

demo: $(VENV)/package
	$(BIN)/python examples/demo.py

test: test-rust test-python

test-rust:
	$(RUST_TESTS)

test-python: test-tools $(VENV)/package
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal

test-tools: $(VENV)/group-test $(VENV)/oracles

test-arm:
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu" \
	$(RUST_TESTS) --target aarch64-unknown-linux-gnu

lint: lint-source lint-stubs

lint-source: $(VENV)/group-lint $(VENV)/group-test $(VENV)/dependencies
	cargo fmt --all --check
	PYO3_PYTHON=$(abspath $(BIN))/python cargo clippy --locked --workspace --all-targets -- -D warnings
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy --strict

lint-stubs: $(VENV)/group-lint $(VENV)/package
	$(BIN)/python -m mypy.stubtest fastcvi._core --ignore-missing-stub

bench: $(VENV)/group-bench $(VENV)/oracles $(VENV)/package
	$(BIN)/python -m benches.ratios

docs: $(VENV)/group-docs
	$(BIN)/mkdocs build --strict

wheel: $(VENV)/wheel

check-install:
	PYTHON=$(PYTHON) bash .ci/check-install

check-platforms:
	PYO3_NO_PYTHON=1 cargo check --locked --workspace --target aarch64-unknown-linux-gnu \
		--target aarch64-apple-darwin --target x86_64-pc-windows-msvc

fuzz: fuzz-core fuzz-table fuzz-segments

# Sanitizers need a nightly Rust. Overflow checks and debug assertions are on.
fuzz-core:
	mkdir -p .cache/fuzz/core
	CARGO_PROFILE_DEV_OPT_LEVEL=1 cargo fuzz run --fuzz-dir rust/fuzz --dev --sanitizer none \
		entry_points .cache/fuzz/core -- $(FUZZ_LIMITS) -max_len=512 -len_control=0

fuzz-table fuzz-segments: fuzz-%: $(VENV)/group-fuzz $(VENV)/package
	$(BIN)/python -m tests.fuzz $* .cache/fuzz/$* $(FUZZ_LIMITS) -max_len=400

$(VENV)/created:
	$(PYTHON) -m venv $(VENV)
	$(PIP) "pip>=25.1"
	touch $@

# Building changes nothing in the environment, so it can run beside the installs.
$(VENV)/wheel: $(SOURCES) $(VENV)/created
	rm -rf $(VENV)/dist
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir $(VENV)/dist .
	touch $@

$(VENV)/dependencies: pyproject.toml $(VENV)/created
	$(BIN)/python -c "import tomllib; p = tomllib.load(open('$<', 'rb'))['project']; \
		print(*sum(p['optional-dependencies'].values(), p['dependencies']), sep='\n')" >$@.txt
	$(PIP) --requirement $@.txt
	touch $@

# A real wheel and no editable install, so that the tests see what users get.
$(VENV)/package: $(VENV)/wheel $(VENV)/dependencies
	$(PIP) --no-deps --force-reinstall $(VENV)/dist/*.whl
	touch $@

$(VENV)/group-%: pyproject.toml $(VENV)/created
	$(PIP) --group $*
	touch $@

# sledgehammer declares Python 3.12 but runs on earlier versions.
$(VENV)/oracles: pyproject.toml $(VENV)/created
	$(PIP) --no-deps --ignore-requires-python --group oracles
	touch $@
