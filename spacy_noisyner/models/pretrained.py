"""Loading and saving a Hugging Face transformer, and running it without padding."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from spacy_transformers.layers.transformer_model import huggingface_from_pretrained
from torch import Tensor, nn

from ..errors import NoisyNerError
from .load_errors import explain

FAMILIES = ("bert", "camembert", "distilbert", "electra", "roberta", "xlm-roberta")
PACKED_ATTENTION = "noisyner_packed"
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


def load_pretrained(source: str | Path, max_layers: int | None) -> tuple[Any, Any]:
    """The tokenizer and the transformer, in fp32, on thinc's current device.

    source: A folder, or a model on huggingface.co.
    max_layers: How many layers to keep, from the first. None keeps them all.
    """
    if source == LOCAL_ENCODER:
        raise NoisyNerError(
            "A saved pipeline's config does not keep the path of its encoder. Set the encoder's "
            "name, or train from the config.cfg in the run's folder."
        )
    loaders = {"model_cls": _TransformerLoader(max_layers), "tokenizer_cls": _TokenizerLoader}
    try:
        with _quiet_transformers():
            loaded = huggingface_from_pretrained(source, {}, {}, **loaders)
    except (NoisyNerError, MemoryError):
        raise
    except Exception as error:  # tokenizers raises a bare Exception.
        reason = explain(encoder_folder(str(source)), error)
        raise NoisyNerError(f"Cannot load the encoder '{source}'. {reason}") from error
    return _with_vocabulary(loaded.tokenizer, source), loaded.transformer


def load_tokenizer(path: Path) -> Any:
    with _quiet_transformers():
        return _with_vocabulary(transformers.AutoTokenizer.from_pretrained(path), path)


def _with_vocabulary(tokenizer: Any, source: str | Path) -> Any:
    # transformers makes an empty tokenizer for a folder that has none.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise NoisyNerError(f"The encoder '{source}' has no vocabulary. Save its tokenizer there.")
    return tokenizer


def save_pretrained(path: Path, *parts: Any) -> None:
    with _quiet_transformers():
        for part in parts:
            part.save_pretrained(path)


def layers_of(transformer: Any) -> nn.ModuleList:
    is_distilbert = transformer.config.model_type == "distilbert"
    return (transformer.transformer if is_distilbert else transformer.encoder).layer


def first_position(transformer: Any) -> int:
    """RoBERTa counts positions from after its padding index, and BERT from 0."""
    return getattr(transformer.embeddings, "padding_idx", -1) + 1


def embed(transformer: Any, ids: Tensor, positions: Tensor) -> Tensor:
    positions = positions + first_position(transformer)
    hidden = transformer.embeddings(input_ids=ids[None], position_ids=positions[None])[0]
    if hasattr(transformer, "embeddings_project"):
        return transformer.embeddings_project(hidden)
    return hidden


def run_layers(
    layers: Iterable[nn.Module], hidden: Tensor, n_mixed: int = 1, **attention_inputs: Any
) -> Tensor:
    """The sum of `n_mixed` outputs: the last, and every second one below it."""
    # Each process needs this, and a worker may have got the encoder without loading it.
    register_packed_attention()
    outputs = [hidden.unsqueeze(0)]
    for layer in layers:
        outputs.append(layer(outputs[-1], **attention_inputs))
    return reduce(torch.add, outputs[::-2][:n_mixed]).squeeze(0)


def window_mask(positions: Tensor) -> Tensor:
    """Lets each wordpiece of a row attend to its own window alone."""
    windows = (positions == 0).cumsum(dim=0)
    return torch.where(windows[:, None] == windows, 0.0, -1e9)[None, None]


def packed_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    window_lengths: Sequence[int] = (),
    dropout: float,
    scaling: float,
    **kwargs: Any,
) -> tuple[Tensor, None]:
    """Attention within each of the windows that lie end to end in one row.

    An exported graph cannot loop over the windows, and a GPU is slow to, so those give a mask in
    place of their lengths.
    """
    attend = nn.functional.scaled_dot_product_attention
    if attention_mask is not None:
        output = attend(query, key, value, attention_mask, dropout_p=dropout, scale=scaling)
        return output.transpose(1, 2), None
    # Short windows are quicker in fp32 than in bf16.
    parts = (x.float().split(window_lengths, dim=2) for x in (query, key, value))
    windows = zip(*parts, strict=True)
    with torch.autocast("cpu", enabled=False):
        outputs = [attend(q, k, v, dropout_p=dropout, scale=scaling) for q, k, v in windows]
    return torch.cat([output.transpose(1, 2) for output in outputs], dim=1), None


def register_packed_attention() -> None:
    # Not done on import: transformers takes seconds to load its model code.
    transformers.AttentionInterface.register(PACKED_ATTENTION, packed_attention)


class _TokenizerLoader:
    """Stands in for `AutoTokenizer`, which lower-cases for any BERT that does not say otherwise."""

    @staticmethod
    def from_pretrained(source: str) -> Any:
        from transformers.models.auto.tokenization_auto import get_tokenizer_config

        tokenizer = transformers.AutoTokenizer.from_pretrained(source)
        if (
            getattr(tokenizer, "do_lower_case", False)
            and any(map(CAPITALISED_WORD.fullmatch, tokenizer.get_vocab()))
            and "do_lower_case" not in get_tokenizer_config(source)
        ):
            return transformers.AutoTokenizer.from_pretrained(source, do_lower_case=False)
        return tokenizer


class _TransformerLoader:
    """Stands in for `AutoModel`, to load only the layers kept and to check what arrives."""

    def __init__(self, max_layers: int | None) -> None:
        self.max_layers = max_layers

    def from_pretrained(self, source: str, config: Any) -> Any:
        if config.model_type not in FAMILIES:
            raise NoisyNerError(
                f"The encoder '{source}' is a {config.model_type} model. "
                f"Choose one of these kinds: {', '.join(FAMILIES)}."
            )
        if self.max_layers is not None:
            config.num_hidden_layers = min(config.num_hidden_layers, self.max_layers)
        register_packed_attention()
        transformer, report = transformers.AutoModel.from_pretrained(
            source, config=config, dtype=torch.float32, output_loading_info=True
        )
        missing = sorted(key for key in report["missing_keys"] if not key.startswith("pooler."))
        if missing:
            raise NoisyNerError(
                f"The encoder '{source}' lacks {len(missing)} of its weights, such as "
                f"{missing[0]}. Download or save it again."
            )
        transformer.pooler = None
        # They are mapped from the file, and would change with it.
        for weight in (*transformer.parameters(), *transformer.buffers()):
            weight.data = weight.data.clone()
        transformer.config._attn_implementation = PACKED_ATTENTION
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
