"""From a recipe and the user's choices to one complete spaCy config."""

import configparser
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

from catalogue import RegistryError
from spacy.training.initialize import get_sourced_components
from spacy.util import dot_to_object, load_model_from_config, set_dot_to_object
from thinc.api import Config, ConfigValidationError

from ..corpus.language import blank_language
from ..corpus.reading import ReadOptions
from ..errors import ConfigError
from ..log import logger
from ..models.pretrained import resolve_encoder_name
from ..pipeline.saving import DEFAULT_TOKENIZER
from ..training.corpus import Corpus, create_corpus
from ..training.inputs import count_steps, has_fixed_batch_size
from .recipe_files import read_recipe
from .setting_checks import check_settings, clean_corpus_name, setting_of

NATIVE_ENCODER = "spacy-noisyner.TransformerEncoder.v1"
NATIVE_READER = "spacy-noisyner.Corpus.v1"
NOISE = "training.before_update.noise"
WARMUP_EPOCHS = "training.before_update.warmup_epochs"


def load_recipe(
    recipe: str, overrides: dict[str, Any], adapt: Callable[[Config], None] | None = None
) -> Config:
    """The recipe with every default filled in, so that an override can reach any setting.

    Its variables stay variables, so that the config which a run saves can serve another run.
    `adapt` may change it before the overrides do.
    """
    with config_errors(recipe):
        config = read_recipe(recipe)
        # The language decides the default tokenizer, so it comes before the other defaults.
        lang = overrides.get("nlp.lang", config.get("nlp", {}).get("lang"))
        if not lang or "components" not in config:
            raise ConfigError(
                f"The config '{recipe}' needs nlp.lang and [components]. Start from a copy of "
                "scdl.cfg, which `noisyner init` writes."
            )
        config.setdefault("nlp", {})["lang"] = _usable_language(lang)
        if config["nlp"].get("tokenizer") == {"@tokenizers": DEFAULT_TOKENIZER}:
            del config["nlp"]["tokenizer"]
        if adapt:
            adapt(config)
        sourced = get_sourced_components(config)
        config = load_model_from_config(config, auto_fill=True).config
        config = Config().from_str(config.to_str(interpolate=False), interpolate=False)
        # Filling puts a factory in each source's place, which would lose its weights or patterns.
        config["components"].update(sourced)
        if overrides.get("paths.clean") and not clean_corpus_name(config):
            raise ConfigError(
                f"The recipe '{recipe}' takes no clean set. Leave out --clean, or use one that has "
                "paths.clean, corpora.clean and clean_corpus, as scdl.cfg does."
            )
        if NOISE in overrides and not (config["training"]["before_update"] or {}).get("noise"):
            raise ConfigError(
                f"The recipe '{recipe}' does not adapt to the kind of noise. Leave out --noise, or "
                f"use one that sets {NOISE}, as scdl.cfg does."
            )
        for name, value in overrides.items():
            _override(config, name, value)
        check_settings(config.interpolate(), overrides)
        return config


def choose_encoders(
    config: Config, encoder: str | None, peer_encoder: str | None, overrides: Collection[str] = ()
) -> list[str]:
    """Name each encoder by an override, a flag or the language, and return those in use."""
    models = [f"components.{name}.model" for name in config["components"]]
    own = [path for model in models if (path := encoder_path(config, model))]
    peer = encoder_path(config, "training.before_update.peer")
    if peer_encoder and not peer:
        raise ConfigError("This recipe has no peer network. Leave out --peer-encoder.")
    if encoder and not own:
        raise ConfigError(f"This recipe builds no {NATIVE_ENCODER}. Leave out --encoder.")
    choices = dict.fromkeys(own, encoder) | ({peer: peer_encoder or encoder} if peer else {})
    for path, choice in choices.items():
        block = dot_to_object(config, path)
        name = choice if choice and f"{path}.name" not in overrides else block["name"]
        block["name"] = resolve_encoder_name(name, config["nlp"]["lang"])
    callback = config["training"]["before_update"] or {}
    is_plain = callback.get("noise") in ("little", "unknown") and not callback.get("quick_start")
    has_peer = callback.get("co_training") and not is_plain
    return [dot_to_object(config, path)["name"] for path in choices if has_peer or path != peer]


def set_read_options(config: Config, options: ReadOptions) -> None:
    """Hand the reading flags that the user gave to each corpus."""
    given = options.given()
    if not given:
        return
    for name in corpus_names(config).values():
        if (corpus := dot_to_object(config, name)).get("@readers") != NATIVE_READER:
            raise ConfigError(f"The reading flags need a recipe that reads with {NATIVE_READER}.")
        corpus["options"] = (corpus["options"] or {}) | given


def corpus_names(config: Config) -> dict[str, str]:
    """The dotted name of the block that reads each of the run's corpora."""
    names = {side: config["training"][f"{side}_corpus"] for side in ("train", "dev")}
    for name in names.values():
        if not isinstance(setting_of(config, name), dict):
            raise ConfigError(f"The config has no block [{name}]. Name one of its corpora.")
    return names | ({"clean": clean} if (clean := clean_corpus_name(config)) else {})


def read_options_of(corpus: dict[str, Any]) -> ReadOptions:
    is_native = corpus.get("@readers") == NATIVE_READER
    return cast(
        Corpus, create_corpus(None, options=corpus["options"] if is_native else None)
    ).options


def read_copy(config: Config, side: str, path: Path | None) -> None:
    """Have one corpus read a DocBin of ours, which the reading options are not for."""
    _override(config, f"paths.{side}", path and str(path))
    if (corpus := dot_to_object(config, corpus_names(config)[side])).get(
        "@readers"
    ) == NATIVE_READER:
        corpus["options"] = None


def fit_batch_size(config: Config, lengths: Sequence[int], overrides: dict[str, Any]) -> None:
    """The schedule counts steps, so a step on long texts must not cost several on sentences."""
    values = config.interpolate()
    words = values.get("schedule", {}).get("batch_words")
    is_set_by_user = "training.batcher.size" in overrides
    if words and not is_set_by_user and has_fixed_batch_size(values["training"]):
        size = values["training"]["batcher"]["size"]
        fitting = max(1, round(words * len(lengths) / sum(lengths)))
        if fitting < size:
            logger.info(f"A batch is {fitting} texts, not {size}, to fit schedule.batch_words.")
            config["training"]["batcher"]["size"] = fitting


def fit_schedule(
    config: Config, steps_in_epoch: int, n_entities: int, overrides: dict[str, Any]
) -> None:
    """Apply the recipe's [schedule] to this corpus, except to what the user has set."""
    values = config.interpolate()
    if not config.pop("schedule", None):
        return
    training, callback = config["training"], config["training"]["before_update"] or {}
    schedule = values["schedule"]

    def epochs_for(n_steps: float) -> int:
        epochs = math.ceil(n_steps / steps_in_epoch)
        # Where entities are sparse, the steps alone leave a network that hardly finds any.
        for_entities = math.ceil(schedule["phase_entities"] / max(1, n_entities))
        return max(epochs, min(for_entities, 2 * epochs), schedule["phase_epochs"])

    fits_warmup = callback.get("warmup_epochs") and WARMUP_EPOCHS not in overrides
    fits_length = overrides.keys().isdisjoint(["training.max_epochs", "training.max_steps"])
    if fits_length:
        if fits_warmup:
            # Labels that a quick model has screened are learned sooner.
            share = 0.5 if callback.get("quick_start") else 1
            callback["warmup_epochs"] = epochs_for(share * schedule["phase_steps"])
        n_warm_up = callback.get("warmup_epochs", 0)
        training["max_epochs"] = n_warm_up + epochs_for(schedule["phase_steps"])
    elif "training.max_epochs" not in overrides:
        training["max_epochs"] = 0
    n_steps = count_steps(config.interpolate()["training"], steps_in_epoch)
    if fits_warmup and not fits_length:
        callback["warmup_epochs"] = max(1, n_steps // (2 * steps_in_epoch))
    if "training.eval_frequency" not in overrides:
        training["eval_frequency"] = math.ceil(n_steps / schedule["evaluations"])


@contextmanager
def config_errors(recipe: str) -> Iterator[None]:
    try:
        yield
    except (ConfigValidationError, RegistryError, configparser.Error, UnicodeDecodeError) as error:
        raise ConfigError(f"The config '{recipe}' is not valid.\n{str(error).strip()}") from error


@cache
def _usable_language(lang: str) -> str:
    """Its code as spaCy spells it, once its tokenizer has proved to work."""
    return blank_language(lang)("").lang_


def encoder_path(config: Config, model: str) -> str | None:
    # A wrapper, such as FGM, has the encoder inside it.
    for path in (f"{model}.encoder", f"{model}.encoder.encoder"):
        with suppress(KeyError):
            if dot_to_object(config, f"{path}.@architectures") == NATIVE_ENCODER:
                return path
    return None


def _override(config: Config, name: str, value: Any) -> None:
    if name.startswith("paths.") and "$" in str(value):
        raise ConfigError(f"A spaCy config would read the $ in {value} as a variable. Rename it.")
    try:
        dot_to_object(config, name)
    except KeyError:
        raise ConfigError(
            f"The recipe has no setting '{name}'. docs/configuration.md lists the settings."
        ) from None
    set_dot_to_object(config, name, value)
