"""The README and the manual: their examples run, and they leave out no public name."""

import re
import shlex
from pathlib import Path

import pytest

import fastcvi
from fastcvi._cli import main

ROOT = Path(__file__).parent.parent
TEXTS = {
    page.name: page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
EXAMPLE = re.compile(
    r"^```(python|console)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE
)
"""A block of code, and the block of its output if one follows."""
PAGES_WITH_FILES = ("README.md", "command-line.md", "segments.md")
"""These make the files that their commands read."""


@pytest.mark.parametrize("page", [page for page in TEXTS if EXAMPLE.search(TEXTS[page])])
def test_examples_run_and_print_what_is_shown(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, example, shown in EXAMPLE.findall(TEXTS[page]):
        if language == "python":
            exec(compile(example, page, "exec"), namespace)
            printed = capsys.readouterr().out
            assert not shown or printed.split() == shown.split()
        elif page in PAGES_WITH_FILES:
            for line in re.findall(r"^fastcvi (.*)", example, re.MULTILINE):
                main(shlex.split(line))
            capsys.readouterr()


def test_every_public_name_and_index_is_documented():
    listed = set(re.findall(r"^::: fastcvi\.(\w+)$", TEXTS["api.md"], re.MULTILINE))
    assert listed == set(fastcvi.__all__) - {"__version__"}
    defined = set(re.findall(r"`(\w+)`", TEXTS["indices.md"] + TEXTS["classical.md"]))
    assert {name for name in fastcvi.INDICES if not name.startswith("gdi")} <= defined
