"""The trained model that `train --from` goes on from, read without loading it."""

from collections.abc import Mapping
from os import fspath
from pathlib import Path
from typing import Any

from spacy.util import dot_to_object, load_config
from thinc.api import Config

from ..errors import ConfigError, InputError
from ..log import logger
from ..training.results import CONFIG, MODEL
from .recipe import encoder_path
from .sources import Where, pipeline_folders

# How an encoder learns is the recipe's to say. The rest stays as it was trained.
LEARNING_SETTINGS = ("trainable_layers", "attention_dropout", "cache_gb", "bf16", "keep_features")


class EarlierModel:
    def __init__(self, run_or_pipeline: Where) -> None:
        self._name = fspath(run_or_pipeline)
        folder = _find_pipeline(self._name)
        self._config = load_config(folder / CONFIG, interpolate=True)
        self.lang: str = self._config["nlp"]["lang"]
        self._component = _only_noisy_ner(self._config, self._name)
        self._folder = folder / self._component
        has_lexicon = self._config["components"][self._component]["model"].get("lexicon")
        if has_lexicon or not _encoder_and_head(self._config, self._component):
            raise InputError(
                f"{self._name} cannot learn further: it is quantized, has a lexicon, or is built "
                "on a tok2vec. Go on from the pipeline that was quantized, or train a new one."
            )

    def refuse_other_language(self, overrides: Mapping[str, Any]) -> None:
        if (lang := overrides.get("nlp.lang", self.lang)) != self.lang:
            raise ConfigError(f"{self._name} is for '{self.lang}', not '{lang}'. Leave out --lang.")

    def put_in(self, config: Config) -> None:
        """Make a recipe's component this network."""
        name = _only_noisy_ner(config, "The recipe")
        recipes = _encoder_and_head(config, name)
        if not recipes:
            raise ConfigError("--from needs a recipe that trains a transformer, such as scdl.")
        config["components"][name] = self._config.copy()["components"][self._component]
        encoder, head = _encoder_and_head(config, name)
        for key in LEARNING_SETTINGS:
            encoder.pop(key, None)
        encoder |= {key: value for key, value in recipes[0].items() if key in LEARNING_SETTINGS}
        if (own := head.get("learn_rate_scale")) and (new := recipes[1].get("learn_rate_scale")):
            # A CRF's transitions keep their pace beside the rest of the head.
            head |= {k: scale * new / own for k, scale in head.items() if k.endswith("rate_scale")}
        config["nlp"]["tokenizer"] = self._config["nlp"]["tokenizer"]
        initialize = config.setdefault("initialize", {}).setdefault("components", {})
        initialize[name] = {"from_path": str(self._folder)}
        if others := [each for each in self._config["nlp"]["pipeline"] if each != self._component]:
            logger.warning(f"Warning: the new pipeline will not have {', '.join(others)}.")


def earlier_network(config: Config) -> Path | None:
    """The saved component that a config goes on from, by `--from` or as such a run wrote it."""
    blocks = config.interpolate()["initialize"]["components"].values()
    return next((Path(block["from_path"]) for block in blocks if block.get("from_path")), None)


def _encoder_and_head(config: Config, component: str) -> list[dict[str, Any]]:
    """Their blocks, or none if the encoder is no transformer that can train."""
    model = f"components.{component}.model"
    encoder = encoder_path(config, model)
    return [dot_to_object(config, path) for path in (encoder, f"{model}.head")] if encoder else []


def _find_pipeline(name: str) -> Path:
    """In a run's folder, a pipeline's own, or an installed package."""
    for folder in pipeline_folders(name):
        for each in (folder / MODEL, folder, *folder.glob(f"{folder.name}-*")):
            if (each / CONFIG).is_file() and (each / "vocab").is_dir():
                return each
    raise InputError(
        f"There is no trained model in {name}. Give a finished run's folder, a pipeline's folder, "
        "or the name of an installed one."
    )


def _only_noisy_ner(config: Config, owner: str) -> str:
    names = [k for k, block in config["components"].items() if block.get("factory") == "noisy_ner"]
    if len(names) != 1:
        raise InputError(
            f"{owner} has {len(names)} noisy_ner components, and --from needs one. An ensemble "
            "goes on from one of its members' runs, and spaCy's own `ner` by `spacy train`."
        )
    return names[0]
