"""From a recipe and the user's choices to one complete spaCy config."""

import configparser
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from catalogue import RegistryError
from spacy.util import dot_to_object, load_config, load_model_from_config, set_dot_to_object
from thinc.api import Config, ConfigValidationError

from ..data.language import blank_language
from ..data.reading import ReadOptions
from ..errors import NoisyNerError
from ..models.pretrained import resolve_encoder_name
from ..training.inputs import count_steps
from .template import ROOT

NATIVE_ENCODER = "spacy-noisyner.TransformerEncoder.v1"
NATIVE_READER = "spacy-noisyner.Corpus.v1"
LENGTH_SETTINGS = (
    "training.max_epochs",
    "training.max_steps",
    "training.before_update.warmup_epochs",
)


def recipe_names() -> list[str]:
    return sorted(path.stem for path in (ROOT / "configs").glob("*.cfg"))


def load_recipe(recipe: str, overrides: dict[str, Any]) -> Config:
    """The recipe with every default filled in, so that an override can reach any setting."""
    path = ROOT / "configs" / f"{recipe}.cfg" if recipe in recipe_names() else Path(recipe)
    if not path.is_file():
        raise NoisyNerError(
            f"There is no recipe '{recipe}'. Give the path of a config, or one of these: "
            f"{', '.join(recipe_names())}."
        )
    with config_errors(recipe):
        config = load_config(path)
        # The language decides the default tokenizer, so it comes before the other defaults.
        lang = overrides.get("nlp.lang", config.get("nlp", {}).get("lang"))
        if not lang or "components" not in config:
            raise NoisyNerError(
                f"The config '{recipe}' needs nlp.lang and [components]. Start from a copy of "
                "scdl.cfg, which `noisyner init` writes."
            )
        config.setdefault("nlp", {})["lang"] = blank_language(lang).lang
        config = load_model_from_config(config, auto_fill=True).config
        config = Config().from_str(config.to_str(interpolate=False), interpolate=False)
        for name, value in overrides.items():
            _override(config, name, value)
        return config.interpolate()


def choose_encoders(config: Config, encoder: str | None, peer_encoder: str | None) -> None:
    """Name each encoder in full: the user's choice, or else the default for the language."""
    blocks = [(c.get("model"), encoder) for c in config["components"].values()]
    blocks.append((_callback(config).get("peer"), peer_encoder or encoder))
    if peer_encoder and blocks[-1][0] is None:
        raise NoisyNerError("This recipe has no peer network. Leave out --peer-encoder.")
    for model, choice in blocks:
        block = (model or {}).get("encoder", {})
        # A wrapper, such as FGM, has the encoder inside it.
        block = block.get("encoder", block)
        if block.get("@architectures") == NATIVE_ENCODER:
            block["name"] = resolve_encoder_name(choice or block["name"], config["nlp"]["lang"])


def set_read_options(config: Config, options: ReadOptions) -> None:
    """Hand the reading flags that the user gave to each corpus."""
    given = {k: v for k, v in asdict(options).items() if v != getattr(ReadOptions, k)}
    for name in ("train_corpus", "dev_corpus") if given else ():
        corpus = dot_to_object(config, config["training"][name])
        if corpus.get("@readers") != NATIVE_READER:
            raise NoisyNerError(f"The reading flags need a recipe that reads with {NATIVE_READER}.")
        corpus["options"] = (corpus["options"] or {}) | given


def fit_schedule(config: Config, steps_in_epoch: int, overrides: dict[str, Any]) -> None:
    """Apply the recipe's [schedule] to this corpus, except to what the user has set."""
    schedule = config.pop("schedule", None)
    if not schedule:
        return
    for key in ("phase_steps", "evaluations"):
        if not isinstance(schedule.get(key), int) or schedule[key] < 1:
            raise NoisyNerError(f"schedule.{key} is {schedule.get(key)}. Use 1 or more.")
    training, callback = config["training"], _callback(config)

    if overrides.keys().isdisjoint(LENGTH_SETTINGS):
        training["max_epochs"] = epochs = math.ceil(schedule["phase_steps"] / steps_in_epoch)
        if "warmup_epochs" in callback:
            callback["warmup_epochs"] = epochs
            training["max_epochs"] += epochs
    if "training.eval_frequency" not in overrides:
        n_steps = count_steps(training, steps_in_epoch)
        training["eval_frequency"] = math.ceil(n_steps / schedule["evaluations"])


@contextmanager
def config_errors(recipe: str) -> Iterator[None]:
    try:
        yield
    except (ConfigValidationError, RegistryError, configparser.Error, UnicodeDecodeError) as error:
        raise NoisyNerError(f"The config '{recipe}' is not valid.\n{str(error).strip()}") from error


def _callback(config: Config) -> dict[str, Any]:
    return config["training"]["before_update"] or {}


def _override(config: Config, name: str, value: Any) -> None:
    if name.startswith("paths.") and "${" in str(value):
        raise NoisyNerError(
            f"A spaCy config would read the ${{ in {value} as a variable. Rename it."
        )
    try:
        dot_to_object(config, name)
    except KeyError:
        raise NoisyNerError(
            f"The recipe has no setting '{name}'. docs/configuration.md lists the settings."
        ) from None
    set_dot_to_object(config, name, value)
