name: Wheels

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # check-install refuses a shallow clone.
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: bash .ci/run
      - run: make check-install

  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          # The oldest that the wheel's tag allows.
          python-version: "3.11"
      - name: Test the core
        run: RUST_MIN_STACK=16777216 cargo test --locked --package fastcvi-core
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          manylinux: auto
      - name: Run the demo on the wheel alone
        run: |
          python -m pip install dist/*.whl
          python examples/demo.py
      - name: Test the wheel
        run: |
          python -m pip install "pip>=25.1"
          python -m pip install --group test "$(echo dist/*.whl)[cli,dask,plot]"
          python -m pip install --no-deps --ignore-requires-python --group oracles
          python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist

  sdist:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist
