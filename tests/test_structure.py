"""Imports run one way, and the built-in parts use only what a user's part can."""

import ast
import re
from graphlib import TopologicalSorter

import pytest

import analysis
from tests.conftest import ROOT

# A module may import from its own layer and from those before it. The parts come last.
LAYERS = [
    ("errors", "files", "formats", "limits", "markdown", "progress"),
    *((name,) for name in ("methods", "inputs", "maths", "project", "exhibits", "plots")),
    ("estimator",),
    *((name,) for name in ("engine", "publishing", "teaching", "commands", "cli", "__main__")),
    ("parts",),
]
FILES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
    for file in (ROOT / "analysis").rglob("*.py")
}


def imported(module):
    """Each dotted name that it imports from the package, even within a function."""
    for node in ast.walk(ast.parse(FILES[module].read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{module} has a relative import"
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = (prefix + alias.name for alias in node.names)
            yield from (name for name in names if name.startswith("analysis."))


def home(name):
    """The module that holds a dotted name."""
    name = analysis.MODULE_OF.get(name.removeprefix("analysis."), name)
    return name if name in FILES else name.rpartition(".")[0]


GRAPH = {
    module: set(map(home, imported(module))) - {module, "analysis"}
    for module in FILES.keys() - {"analysis"}
}


def test_no_import_runs_upwards():
    rank = {name: place for place, layer in enumerate(LAYERS) for name in layer}
    upwards = [
        (module, other)
        for module, others in GRAPH.items()
        for other in others
        if rank[other.split(".")[1]] > rank[module.split(".")[1]]
    ]
    assert upwards == []


def test_no_import_runs_in_a_circle():
    assert set(TopologicalSorter(GRAPH).static_order()) == GRAPH.keys()


@pytest.mark.parametrize("folder", sorted({m.split(".")[2] for m in FILES if ".parts." in m}))
def test_a_built_in_part_imports_only_public_names_methods_and_its_own_folder(folder):
    own = f"analysis.parts.{folder}"
    allowed = re.compile(rf"analysis\.({'|'.join(analysis.__all__)}|methods\..*)|{own}\..*")
    names = {name for module in FILES if module.startswith(own) for name in imported(module)}
    assert names
    assert sorted(name for name in names if not allowed.fullmatch(name)) == []


def test_no_class_name_has_two_meanings():
    names = [n for f in FILES.values() for n in re.findall(r"(?m)^class _?(\w+)", f.read_text())]
    assert sorted({name for name in names if names.count(name) > 1}) == []
