"""The registered architectures. Their settings are in docs/configuration.md."""

from spacy.util import registry

from .encoder import EncoderSettings, TransformerEncoder
from .tagger import LinearHead, Tagger


@registry.architectures("spacy-noisyner.Tagger.v1")
def build_tagger(encoder: TransformerEncoder, head: LinearHead) -> Tagger:
    return Tagger(encoder, head)


@registry.architectures("spacy-noisyner.TransformerEncoder.v1")
def build_transformer_encoder(
    name: str = "auto",
    layers: int | None = None,
    trainable_layers: int | None = 4,
    window: int = 128,
    attention_dropout: float = 0.0,
) -> TransformerEncoder:
    settings = EncoderSettings(name, layers, trainable_layers, window, attention_dropout)
    return TransformerEncoder(settings)


@registry.architectures("spacy-noisyner.LinearHead.v1")
def build_linear_head(learn_rate_scale: float = 5.0) -> LinearHead:
    return LinearHead(learn_rate_scale)
