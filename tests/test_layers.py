import ast
from importlib.metadata import distribution
from importlib.util import resolve_name
from pathlib import Path

import pytest
from spacy.util import registry

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "spacy_noisyner"
FILES = list(PACKAGE.rglob("*.py"))
LAYERS = [
    "__main__",
    "cli",
    "api",
    "review",
    "jobs",
    "report",
    "audit",
    "pipeline",
    "training",
    "models",
    "scoring",
    "sources",
    "corrections",
    "corpus",
    "output",
    "log",
    "extras",
    "errors",
]


def layer_of(file):
    return file.relative_to(PACKAGE).parts[0].removesuffix(".py")


def imports_of(file):
    package = ".".join(file.relative_to(ROOT).parts[:-1])
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_every_module_has_a_layer():
    assert {layer_of(file) for file in FILES} == {"__init__", *LAYERS}


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_imports_point_down(layer):
    forbidden = [f"spacy_noisyner.{above}." for above in LAYERS[: LAYERS.index(layer)]]
    if LAYERS.index(layer) > LAYERS.index("models"):
        forbidden += ["torch.", "transformers."]
    names = [name for file in FILES if layer_of(file) == layer for name in imports_of(file)]
    assert not [name for name in names if f"{name}.".startswith(tuple(forbidden))]


def test_each_entry_point_is_registered_and_documented():
    manual = (ROOT / "docs/configuration.md").read_text(encoding="utf-8")
    points = [p for p in distribution("spacy-noisyner").entry_points if p.name.endswith(".v1")]
    assert points
    for point in points:
        assert point.load() is registry.get(point.group.removeprefix("spacy_"), point.name)
        assert f"`{point.name.split('.')[1]}`" in manual
