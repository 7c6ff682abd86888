"""The modules of the package import each other in one direction, and no library's private parts."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import fastcvi

ROOT = Path(fastcvi.__file__).parent
PATHS = {
    ".".join(("fastcvi", *path.relative_to(ROOT).with_suffix("").parts)).removesuffix(
        ".__init__"
    ): path
    for path in ROOT.rglob("*.py")
}


def imports(module):
    """Every dotted name that it imports: at the top, inside functions or only for type checks."""
    path = PATHS[module]
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{source}.{alias.name}" for alias in node.names)


def own_imports(module):
    for name in imports(module):
        if name.startswith("fastcvi.") and not name.startswith("fastcvi._core"):
            yield name if name in PATHS else name.rpartition(".")[0]


def test_no_modules_form_a_cycle():
    graph = {module: set(own_imports(module)) for module in PATHS}
    assert len(list(TopologicalSorter(graph).static_order())) == len(PATHS)


def test_no_packages_form_a_cycle():
    graph = {}
    for module in PATHS:
        own, *others = (".".join(name.split(".")[:2]) for name in (module, *own_imports(module)))
        graph.setdefault(own, set()).update(set(others) - {own})
    assert "fastcvi.selection" not in graph["fastcvi.plot"]
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


def test_nothing_private_is_imported_from_a_library():
    names = {name for module in PATHS for name in imports(module)}
    assert not [
        name
        for name in names
        if "._" in name and "__" not in name and not name.startswith("fastcvi")
    ]
