"""Saving a pipeline with what prediction needs, and with no word of a corpus and no user's path.

spaCy's own `to_disk` writes every string that the vocabulary has met, and the config as it is.
"""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import srsly
from spacy.kb import InMemoryLookupKB
from spacy.language import Language
from thinc.api import Config, Model

from ..corrections.entries import FEWEST_RECORDS
from ..models.pretrained import public_name
from .base import EntityPipe
from .storage import with_public_encoders

# They are needed to build the pipeline. The other sections only say how it was trained.
RUNTIME_SECTIONS = ("nlp", "components")
DEFAULT_TOKENIZER = "spacy-noisyner.DefaultTokenizer.v1"
PATH_SETTINGS = ("path", "paths", "vectors", "init_tok2vec", "vocab_data", "pkuseg_user_dict")


def save_pipeline(nlp: Language, folder: Path) -> None:
    """Write a pipeline that is safe to share, for `spacy.load` and `spacy package`.

    nlp: Any pipeline. Its vocabulary, config and meta stay as they are.
    folder: Where to write it. It is made if it does not exist.
    """
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    n_dropped = _drop_rare_names(nlp)
    _forget_transformer_sources(nlp)
    nlp.to_disk(folder, exclude=["config", "strings"])
    config = _public_config(nlp.config)
    if config["nlp"]["tokenizer"] == {"@tokenizers": DEFAULT_TOKENIZER}:
        config["nlp"]["tokenizer"] = nlp.default_config["nlp"]["tokenizer"]
    config.to_disk(folder / "config.cfg")
    meta = srsly.read_json(folder / "meta.json")
    if name := meta.get("noisyner", {}).get("encoder"):
        meta["noisyner"]["encoder"] = public_name(name)
    if n_dropped:
        meta.pop("performance", None)
    srsly.write_json(folder / "meta.json", meta)
    # A knowledge base saves its own copy of the vocabulary's strings.
    strings = sorted(set(_needed_strings(nlp)))
    for file in {folder / "vocab/strings.json", *folder.glob("*/kb/strings.json")}:
        srsly.write_json(file, strings)


def _needed_strings(nlp: Language) -> Iterator[str]:
    """Rulers, lemmatizers and the tokenizer add their own strings as they load."""
    strings = nlp.vocab.strings
    yield from (strings[key] for key in nlp.vocab.vectors.key2row if key in strings)
    for _, pipe in nlp.components:
        yield from (label for label in getattr(pipe, "labels", ()) if isinstance(label, str))
        if isinstance(kb := getattr(pipe, "kb", None), InMemoryLookupKB):
            yield from (*kb.get_entity_strings(), *kb.get_alias_strings())


def _public_config(config: Config) -> Config:
    public, filled = config.copy(), config.interpolate()
    for name in config:
        if name in RUNTIME_SECTIONS:
            public[name] = with_public_encoders(filled[name])
        elif name == "paths":
            public[name] = dict.fromkeys(config[name])
        else:
            public[name] = _without_paths(with_public_encoders(config[name]))
    return public


def _without_paths(value: Any, setting: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _without_paths(part, name) for name, part in value.items()}
    if isinstance(value, list):
        return [_without_paths(part, setting) for part in value]
    if not isinstance(value, str) or (value.startswith("${") and value.endswith("}")):
        return value
    if (setting, value) == ("pkuseg_user_dict", "default"):
        return value
    is_encoder = setting == "name" and public_name(value) == value
    is_path = setting.endswith(PATH_SETTINGS) or "/" in value or "\\" in value
    return None if is_path and not (is_encoder or setting == "labels") else value


def _drop_rare_names(nlp: Language) -> int:
    pipes = (pipe for _, pipe in nlp.components if isinstance(pipe, EntityPipe))
    lexicons = (getattr(tagger, "lexicon", None) for pipe in pipes for tagger in pipe.taggers)
    if n_dropped := sum(lexicon.drop_rare_names() for lexicon in lexicons if lexicon):
        warnings.warn(
            f"The pipeline's lexicon held {n_dropped:,} names with fewer than {FEWEST_RECORDS} "
            "mentions, which could identify a record. The copy leaves them out, so score it again.",
            stacklevel=3,
        )
    return n_dropped


def _forget_transformer_sources(nlp: Language) -> None:
    """spacy-transformers saves the place that each of its models was loaded from."""
    for _, pipe in nlp.components:
        model = getattr(pipe, "model", None)
        for layer in model.walk() if isinstance(model, Model) else ():
            if config := getattr(getattr(layer, "transformer", None), "config", None):
                layer.attrs["name"] = config.name_or_path = public_name(config.name_or_path)
