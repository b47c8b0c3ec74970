"""The registered architectures."""

from spacy.util import registry
from thinc.api import Model

from ..errors import NoisyNerError
from .encoder import Pooling, SavedEncoder
from .heads import BiLSTMCRFHead, ConvolutionHead, CRFHead, Head, LinearHead
from .pretrained import Layers
from .quantized import QuantizedEncoder
from .span_head import Context, SpanHead
from .tagger import Tagger
from .tok2vec import Tok2VecTagger
from .transformer import EncoderSettings, TransformerEncoder


@registry.architectures("spacy-noisyner.Tagger.v1")
def build_tagger(encoder: SavedEncoder, head: Head, lexicon: bool = False) -> Tagger:
    """One network, which SCDL can copy and an ensemble can hold.

    encoder: Gives a vector for each word.
    head: Gives a distribution over tags from those vectors.
    lexicon: Also show the head how the training set labels each name in the text.
    """
    return Tagger(encoder, head, lexicon)


@registry.architectures("spacy-noisyner.Tok2VecTagger.v1")
def build_tok2vec_tagger(tok2vec: Model, head: Head) -> Tok2VecTagger:
    """A head in an existing pipeline, for plain `spacy train`.

    tok2vec: Any of spaCy's, a listener included.
    head: Gives a distribution over tags from its vectors.
    """
    return Tok2VecTagger(tok2vec, head)


@registry.architectures("spacy-noisyner.TransformerEncoder.v1")
def build_transformer_encoder(
    name: str = "auto",
    layers: Layers = None,
    trainable_layers: int | None = 4,
    window: int = 128,
    attention_dropout: float = 0.0,
    normalize: bool = False,
    cache_gb: float = 4.0,
    bf16: bool = True,
    mixed_layers: int = 1,
    pooling: Pooling = "first",
    context: int | None = None,
    keep_features: bool = False,
) -> TransformerEncoder:
    """A pretrained transformer: any of text that `AutoModel` loads without remote code.

    name: A model on huggingface.co or a folder. "auto" and "auto-small" follow the language.
    layers: Keep at most this many, from the bottom. None is all, and "auto" two thirds, or 8.
    trainable_layers: Train at most this many, from the top. None trains all, and the embeddings.
    window: The wordpieces in one input, up to the model's own limit.
    attention_dropout: The rate in attention. All other dropout follows `training.dropout`.
    normalize: Show it each word in lower case and ordinary width. The Doc is unchanged.
    cache_gb: The most disk for the frozen layers' output.
    bf16: Use bf16 on a GPU that has it, and during a run on a CPU that does.
    mixed_layers: Sum the output of this many layers: the last, and every second one below it.
    pooling: A word's vector is that of its "first" wordpiece, or the "mean" of all.
    context: The wordpieces that a window shows of each neighbour. None is an eighth of it.
    keep_features: Keep the frozen layers' output for later runs, in the user's cache folder.
    """
    return TransformerEncoder(EncoderSettings(**locals()))


@registry.architectures("spacy-noisyner.QuantizedEncoder.v1")
def build_quantized_encoder(
    window: int = 128,
    normalize: bool = False,
    pooling: Pooling = "first",
    context: int | None = None,
) -> QuantizedEncoder:
    """The int8 encoder that `noisyner quantize` leaves. It only predicts.

    window: That of the encoder that it was made from.
    normalize: Likewise.
    pooling: Likewise.
    context: Likewise.
    """
    return QuantizedEncoder(window, normalize, pooling, context)


@registry.architectures("spacy-noisyner.FGM.v1")
def build_fgm(encoder: TransformerEncoder, epsilon: float = 1.0) -> TransformerEncoder:
    """Adversarial training: each batch is learned again with its embeddings moved up the gradient.

    encoder: The encoder to train in this way.
    epsilon: How far they move, as one norm over the batch. 0 turns FGM off.
    """
    if epsilon < 0:
        raise NoisyNerError(f"FGM's epsilon is {epsilon}. Use more than 0, or 0 to turn FGM off.")
    encoder.fgm_epsilon = epsilon
    return encoder


@registry.architectures("spacy-noisyner.LinearHead.v1")
def build_linear_head(learn_rate_scale: float = 5.0) -> Head:
    """A softmax for each word.

    learn_rate_scale: Its learning rate, as a multiple of the encoder's.
    """
    return LinearHead(learn_rate_scale)


@registry.architectures("spacy-noisyner.ConvolutionHead.v1")
def build_convolution_head(learn_rate_scale: float = 5.0, hidden_width: int = 128) -> Head:
    """Two residual convolutions under a softmax for each word: enough for a frozen encoder.

    learn_rate_scale: Its learning rate, as a multiple of the encoder's.
    hidden_width: That of the convolutions.
    """
    return ConvolutionHead(learn_rate_scale, hidden_width)


@registry.architectures("spacy-noisyner.CRFHead.v1")
def build_crf_head(learn_rate_scale: float = 5.0, transition_rate_scale: float = 100.0) -> Head:
    """A linear layer under a CRF.

    learn_rate_scale: Its learning rate, as a multiple of the encoder's.
    transition_rate_scale: The same, for the transition scores.
    """
    return CRFHead(learn_rate_scale, transition_rate_scale)


@registry.architectures("spacy-noisyner.BiLSTMCRFHead.v1")
def build_bilstm_crf_head(
    learn_rate_scale: float = 10.0, transition_rate_scale: float = 100.0, hidden_width: int = 256
) -> Head:
    """A BiLSTM and a linear layer under a CRF.

    learn_rate_scale: Its learning rate, as a multiple of the encoder's.
    transition_rate_scale: The same, for the transition scores.
    hidden_width: The LSTM's, in each direction.
    """
    return BiLSTMCRFHead(learn_rate_scale, transition_rate_scale, hidden_width)


@registry.architectures("spacy-noisyner.SpanHead.v1")
def build_span_head(
    learn_rate_scale: float = 10.0,
    hidden_width: int = 128,
    context: Context = "cnn",
    max_length: int = 20,
    min_probability: float = 0.4,
) -> Head:
    """A softmax for each span, over the labels and none.

    learn_rate_scale: Its learning rate, as a multiple of the encoder's.
    hidden_width: That of a span's vector.
    context: What reads the words first: "cnn" or "bilstm".
    max_length: The most tokens in an entity.
    min_probability: A span must be likelier than this, before calibration.
    """
    return SpanHead(learn_rate_scale, hidden_width, context, max_length, min_probability)
