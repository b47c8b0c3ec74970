"""The registered architectures. Their settings are in docs/configuration.md."""

from spacy.util import registry
from thinc.api import Model

from ..errors import NoisyNerError
from .encoder import Encoder
from .heads import BiLSTMCRFHead, CRFHead, Head, LinearHead
from .quantized import QuantizedEncoder
from .span_head import Context, SpanHead
from .tagger import Tagger
from .tok2vec import Tok2VecTagger
from .transformer import EncoderSettings, TransformerEncoder


@registry.architectures("spacy-noisyner.Tagger.v1")
def build_tagger(encoder: Encoder, head: Head, lexicon: bool = False) -> Tagger:
    return Tagger(encoder, head, lexicon)


@registry.architectures("spacy-noisyner.Tok2VecTagger.v1")
def build_tok2vec_tagger(tok2vec: Model, head: Head) -> Tok2VecTagger:
    return Tok2VecTagger(tok2vec, head)


@registry.architectures("spacy-noisyner.TransformerEncoder.v1")
def build_transformer_encoder(
    name: str = "auto",
    layers: int | None = None,
    trainable_layers: int | None = 4,
    window: int = 128,
    attention_dropout: float = 0.0,
    normalize: bool = False,
    cache_gb: float = 4.0,
    bf16: bool = True,
) -> TransformerEncoder:
    return TransformerEncoder(
        EncoderSettings(
            name, layers, trainable_layers, window, attention_dropout, normalize, cache_gb, bf16
        )
    )


@registry.architectures("spacy-noisyner.QuantizedEncoder.v1")
def build_quantized_encoder(window: int = 128, normalize: bool = False) -> QuantizedEncoder:
    return QuantizedEncoder(window, normalize)


@registry.architectures("spacy-noisyner.FGM.v1")
def build_fgm(encoder: TransformerEncoder, epsilon: float = 1.0) -> TransformerEncoder:
    if epsilon < 0:
        raise NoisyNerError(f"FGM's epsilon is {epsilon}. Use more than 0, or 0 to turn FGM off.")
    encoder.fgm_epsilon = epsilon
    return encoder


@registry.architectures("spacy-noisyner.LinearHead.v1")
def build_linear_head(learn_rate_scale: float = 5.0) -> Head:
    return LinearHead(learn_rate_scale)


@registry.architectures("spacy-noisyner.CRFHead.v1")
def build_crf_head(learn_rate_scale: float = 5.0, transition_rate_scale: float = 100.0) -> Head:
    return CRFHead(learn_rate_scale, transition_rate_scale)


@registry.architectures("spacy-noisyner.BiLSTMCRFHead.v1")
def build_bilstm_crf_head(
    learn_rate_scale: float = 10.0, transition_rate_scale: float = 100.0, hidden_width: int = 256
) -> Head:
    return BiLSTMCRFHead(learn_rate_scale, transition_rate_scale, hidden_width)


@registry.architectures("spacy-noisyner.SpanHead.v1")
def build_span_head(
    learn_rate_scale: float = 10.0,
    hidden_width: int = 128,
    context: Context = "cnn",
    max_length: int = 20,
    min_probability: float = 0.4,
) -> Head:
    return SpanHead(learn_rate_scale, hidden_width, context, max_length, min_probability)
