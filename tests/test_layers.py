import ast
from importlib.metadata import distribution
from importlib.util import resolve_name
from pathlib import Path

import pytest
from spacy.util import registry

ROOT = Path(__file__).parents[1]
LAYERS = [
    "cli",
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
]


def imports_of(layer):
    for file in (ROOT / "spacy_noisyner" / layer).rglob("*.py"):
        package = ".".join(file.relative_to(ROOT).parts[:-1])
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield resolve_name("." * node.level + (node.module or ""), package)


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_imports_point_down(layer):
    forbidden = [f"spacy_noisyner.{above}" for above in LAYERS[: LAYERS.index(layer)]]
    if layer in LAYERS[-4:]:
        forbidden += ["torch", "transformers"]
    assert not [name for name in imports_of(layer) if name.startswith(tuple(forbidden))]


def test_each_entry_point_is_registered_and_documented():
    manual = (ROOT / "docs/configuration.md").read_text(encoding="utf-8")
    points = [p for p in distribution("spacy-noisyner").entry_points if p.name.endswith(".v1")]
    assert points
    for point in points:
        assert point.load() is registry.get(point.group.removeprefix("spacy_"), point.name)
        assert f"`{point.name.split('.')[1]}`" in manual
