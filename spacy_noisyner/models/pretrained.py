"""Loading and saving a Hugging Face transformer."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Literal

import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from spacy_transformers.layers.transformer_model import huggingface_from_pretrained
from torch import nn

from ..errors import NoisyNerError
from .half_precision import compact_state
from .load_errors import explain, first_line
from .packed_stack import FAMILIES, PackedStack
from .padded_stack import PaddedStack
from .stack import Stack

# How many to keep, from the first: "auto" is two thirds but at least 8, and None is all.
Layers = int | Literal["auto"] | None
FEWEST_AUTO_LAYERS = 8
# Without this, transformers asks at the terminal whether to run a model's own code.
NO_REMOTE_CODE: dict[str, Any] = {"trust_remote_code": False}
LOCAL_ENCODER = "(a local folder)"
CAPITALISED_WORD = re.compile("[A-Z][a-z]+")

# The names that stand for a language's default encoders.
DEFAULT_ENCODERS = {
    "auto": {
        "en": "FacebookAI/roberta-base",
        "zh": "google-bert/bert-base-chinese",
        "xx": "FacebookAI/xlm-roberta-base",
    },
    "auto-small": {
        "en": "distilbert/distilroberta-base",
        "xx": "distilbert/distilbert-base-multilingual-cased",
    },
}


def resolve_encoder_name(name: str, lang: str) -> str:
    by_language = DEFAULT_ENCODERS.get(name)
    return by_language.get(lang, by_language["xx"]) if by_language else name


def encoder_folder(name: str, lang: str = "xx") -> Path | None:
    """The local files behind an encoder's name, found without a connection or loading anything.

    name: A folder, a model on huggingface.co, or one of `DEFAULT_ENCODERS`.
    lang: The language that chooses a default encoder.
    RETURNS: The folder, or None for a model that has not been downloaded.
    """
    name = resolve_encoder_name(name, lang)
    if Path(name).is_dir():
        return Path(name)
    try:
        config = try_to_load_from_cache(name, "config.json")
    except ValueError:  # No model can have that name.
        return None
    return Path(config).parent if isinstance(config, str) else None


def public_name(name: str) -> str:
    """An encoder's name as a saved pipeline may give it. Any other could be a user's path."""
    defaults = [each for names in DEFAULT_ENCODERS.values() for each in names.values()]
    if name in DEFAULT_ENCODERS or name in defaults:
        return name
    return name if encoder_folder(name) not in (None, Path(name)) else LOCAL_ENCODER


def load_pretrained(source: str | Path, max_layers: Layers) -> tuple[Any, Any]:
    """The tokenizer and the transformer, in fp32, on thinc's current device.

    source: A folder, or a model on huggingface.co.
    max_layers: How many layers to keep, from the first.
    """
    if source == LOCAL_ENCODER:
        raise NoisyNerError(
            "A saved pipeline's config does not keep the path of its encoder. Set the encoder's "
            "name, or train from the config.cfg in the run's folder."
        )
    loaders = {
        "config_cls": SimpleNamespace(from_pretrained=partial(_load_config, max_layers)),
        "model_cls": SimpleNamespace(from_pretrained=_load_transformer),
        "tokenizer_cls": SimpleNamespace(from_pretrained=_load_cased_tokenizer),
    }
    try:
        with _quiet_transformers():
            loaded = huggingface_from_pretrained(source, {}, {}, **loaders)
    except (NoisyNerError, MemoryError):
        raise
    except Exception as error:  # tokenizers raises a bare Exception.
        reason = explain(encoder_folder(str(source)), error)
        raise NoisyNerError(f"Cannot load the encoder '{source}'. {reason}") from error
    return _with_vocabulary(loaded.tokenizer, source), loaded.transformer


def stack_of(transformer: Any, source: str | Path) -> Stack:
    model_type = transformer.config.model_type
    if model_type in FAMILIES:
        return PackedStack(transformer)
    try:
        with _quiet_transformers():
            return PaddedStack(transformer)
    except Exception as error:  # A model of images or speech may fail in any way.
        raise NoisyNerError(
            f"The encoder '{source}' is a {model_type} model, which gives no vectors for "
            f"wordpieces alone. Choose a model of text. The cause: {first_line(error)}"
        ) from error


def load_tokenizer(path: Path) -> Any:
    with _quiet_transformers():
        tokenizer = transformers.AutoTokenizer.from_pretrained(path, **NO_REMOTE_CODE)
    return _with_vocabulary(tokenizer, path)


def _with_vocabulary(tokenizer: Any, source: str | Path) -> Any:
    # transformers makes an empty tokenizer for a folder that has none.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise NoisyNerError(f"The encoder '{source}' has no vocabulary. Save its tokenizer there.")
    return tokenizer


def save_pretrained(path: Path, tokenizer: Any, transformer: Any = None) -> None:
    with _quiet_transformers():
        tokenizer.save_pretrained(path)
        if transformer is not None:
            # In one file, however large.
            state = compact_state(transformer)
            transformer.save_pretrained(path, state_dict=state, max_shard_size="1TB")


def _load_cased_tokenizer(source: str) -> Any:
    """`AutoTokenizer` lower-cases for any BERT that does not say otherwise."""
    from transformers.models.auto.tokenization_auto import get_tokenizer_config

    load = partial(transformers.AutoTokenizer.from_pretrained, source, **NO_REMOTE_CODE)
    tokenizer = load()
    if (
        getattr(tokenizer, "do_lower_case", False)
        and any(map(CAPITALISED_WORD.fullmatch, tokenizer.get_vocab()))
        and "do_lower_case" not in get_tokenizer_config(source)
    ):
        return load(do_lower_case=False)
    return tokenizer


def _load_config(max_layers: Layers, source: str, **settings: Any) -> Any:
    """With only the layers kept, so that no others are loaded."""
    config = transformers.AutoConfig.from_pretrained(source, **NO_REMOTE_CODE, **settings)
    text = config.get_text_config()
    depth = getattr(text, "num_hidden_layers", 0)
    if max_layers == "auto":
        max_layers = max(FEWEST_AUTO_LAYERS, math.ceil(depth * 2 / 3))
    if max_layers is not None and max_layers < depth:
        # A few models work their depth out from other settings, and keep it.
        with suppress(NotImplementedError):
            text.num_hidden_layers = max_layers
            # Such as ModernBERT's kind of attention for each layer.
            for name, value in vars(text).items():
                if isinstance(value, list) and len(value) == depth:
                    setattr(text, name, value[:max_layers])
    return config


def _load_transformer(source: str, config: Any) -> Any:
    transformer, report = transformers.AutoModel.from_pretrained(
        source,
        config=config,
        dtype=torch.float32,
        output_loading_info=True,
        # On a GPU, transformers would download kernels and run them.
        use_kernels=False,
        **NO_REMOTE_CODE,
    )
    for unused in ("pooler", "decoder") if config.is_encoder_decoder else ("pooler",):
        if hasattr(transformer, unused):
            setattr(transformer, unused, nn.Identity())
    if missing := sorted(transformer.state_dict().keys() & report["missing_keys"]):
        raise NoisyNerError(
            f"The encoder '{source}' lacks {len(missing)} of its weights, such as "
            f"{missing[0]}. Download or save it again."
        )
    # They are mapped from the file, and would change with it.
    for weight in (*transformer.parameters(), *transformer.buffers()):
        weight.data = weight.data.clone()
    return transformer


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    """Hide the table of unused weights, and the progress bars for reading and writing them."""
    logging = transformers.utils.logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    # This hook leaves the progress bars of downloads alone.
    hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        logging.set_tqdm_hook(hook)
        logging.set_verbosity(verbosity)
