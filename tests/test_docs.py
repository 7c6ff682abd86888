"""The examples in the README and the manual run, page by page."""

import re
import shlex
from pathlib import Path

import pytest

from fastcvi._cli import main

ROOT = Path(__file__).parent.parent
EXAMPLE = re.compile(r"^```(python|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = {
    page.name: examples
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if (examples := EXAMPLE.findall(page.read_text(encoding="utf-8")))
}
PAGES_WITH_FILES = ("command-line.md", "segments.md")
"""These make the files that their commands read."""


@pytest.mark.parametrize("page", PAGES)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    namespace = {"__name__": "__main__"}
    for language, example in PAGES[page]:
        if language == "python":
            exec(compile(example, page, "exec"), namespace)
        elif page in PAGES_WITH_FILES:
            for line in re.findall(r"^fastcvi (.*)", example, re.MULTILINE):
                main(shlex.split(line))
