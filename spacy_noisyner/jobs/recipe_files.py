"""The recipes: a few whole configs, and variants of them that are named sets of overrides.

`--help` lists the recipes, so spaCy is imported only once one is read.
"""

import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import NoisyNerError

if TYPE_CHECKING:
    from thinc.api import Config

_PACKAGE = Path(__file__).parents[1]
# setup.py copies the project's files into a wheel. In a checkout they lie beside the package.
ROOT = _PACKAGE / "_template" if (_PACKAGE / "_template").is_dir() else _PACKAGE.parent
CONFIGS = ROOT / "configs"


def recipe_names() -> list[str]:
    return sorted([*(path.stem for path in CONFIGS.glob("*.cfg")), *_variants()])


def read_recipe(name_or_path: str) -> "Config":
    """The config as it is written: no default is filled in, and its variables stay variables."""
    from spacy.util import load_config, load_config_from_str

    path = Path(name_or_path)
    # project.yml names a recipe by the file that `noisyner init` writes, which a checkout may lack.
    is_unwritten = not path.exists() and path.resolve() == CONFIGS.resolve() / f"{path.stem}.cfg"
    if name_or_path not in recipe_names() and path.is_file():
        return load_config(path)
    return load_config_from_str(recipe_text(path.stem if is_unwritten else name_or_path))


def recipe_text(name: str) -> str:
    """A named recipe in full, as a file that `spacy train` runs."""
    if name not in recipe_names():
        raise NoisyNerError(
            f"There is no recipe '{name}'. Give the path of a config, or one of these: "
            f"{', '.join(recipe_names())}."
        )
    if not (overrides := _variants().get(name)):
        return (CONFIGS / f"{name}.cfg").read_text(encoding="utf-8")

    from spacy.util import load_config_from_str, set_dot_to_object

    about, config = overrides.pop("about"), load_config_from_str(recipe_text(overrides.pop("base")))
    for setting, value in overrides.items():
        set_dot_to_object(config, setting, value)
    return f"# {about}\n\n{config.to_str(interpolate=False)}\n"


def _variants() -> dict[str, dict[str, Any]]:
    return tomllib.loads((CONFIGS / "variants.toml").read_text(encoding="utf-8"))
