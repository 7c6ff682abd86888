"""`python -m tests.fuzz TARGET CORPUS [libFuzzer's options]`, where TARGET is a module here."""

import sys
import warnings
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

name, corpus = sys.argv.pop(1), Path(sys.argv[1])
with atheris.instrument_imports(include=["fastcvi"]):
    target = import_module(f"tests.fuzz.{name}")
    import_module("fastcvi._cli.workbooks")

if not corpus.exists():
    corpus.mkdir(parents=True)
    for place, seed in enumerate(target.seeds()):
        (corpus / f"seed-{place}").write_bytes(seed)

warnings.simplefilter("error", RuntimeWarning)
with TemporaryDirectory() as folder:
    atheris.Setup(sys.argv, lambda data: target.check(data, Path(folder, "input")))
    atheris.Fuzz()
