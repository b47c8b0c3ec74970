"""`quantize`: a copy of a pipeline whose encoders are int8."""

from dataclasses import replace
from typing import Any

from ..errors import NoisyNerError
from ..log import logger, showing_log
from ..models.quantizing import quantize_encoder
from ..models.tagger import Tagger
from ..models.transformer import TransformerEncoder
from ..pipeline.ner_ensemble import NerEnsemble
from ..pipeline.noisy_ner import NoisyNer
from ..training.selection import META_KEY
from .copying import PipelineCopy
from .results import PipelineResult
from .sources import Where

RUNTIME = "onnxruntime>=1.23,<2"


@showing_log()
def quantize(model: Where, output: Where) -> PipelineResult:
    """Copy a pipeline with int8 encoders: a quarter of the size, and faster on a CPU.

    model: A pipeline's folder or name.
    output: The folder for the copy.
    """
    copy = PipelineCopy(model, output, ".noisyner-quantized")
    nlp, is_changed = copy.nlp, False
    for name, pipe in nlp.components:
        if isinstance(pipe, NoisyNer) and _is_fp32(pipe.model):
            logger.info(f"Quantizing {name}")
            config = nlp.get_pipe_config(name)
            config["model"] = _quantize(pipe.model, config["model"])
            is_changed = True
        elif isinstance(pipe, NerEnsemble) and any(_is_fp32(m.tagger) for m in pipe.members):
            for i, member in enumerate(pipe.members):
                if _is_fp32(member.tagger):
                    logger.info(f"Quantizing member {i + 1} of {len(pipe.members)} of {name}")
                    pipe.members[i] = replace(
                        member, config=_quantize(member.tagger, member.config)
                    )
            is_changed = True
    if not is_changed:
        raise NoisyNerError(
            f"{model} has nothing to quantize. Give a trained pipeline whose noisy_ner or "
            "ner_ensemble is built on a spacy-noisyner.TransformerEncoder.v1."
        )
    if scores := nlp.meta.pop("performance", None):
        nlp.meta.setdefault(META_KEY, {})["performance_before_quantizing"] = scores
    nlp.meta["requirements"] = [*nlp.meta.get("requirements", []), RUNTIME]
    logger.info("The copy's accuracy has not been measured: run `noisyner evaluate`.")
    return copy.write()


def _is_fp32(tagger: object) -> bool:
    is_trained = isinstance(tagger, Tagger) and bool(tagger.tag_set.labels)
    return is_trained and isinstance(getattr(tagger, "encoder", None), TransformerEncoder)


def _quantize(tagger: Any, config: dict[str, Any]) -> dict[str, Any]:
    """Replace the tagger's encoder, and return the config that describes the result."""
    encoder = tagger.encoder
    tagger.encoder = quantize_encoder(encoder)
    block = {
        "@architectures": "spacy-noisyner.QuantizedEncoder.v1",
        "window": encoder.split.size,
        "normalize": encoder.settings.normalize,
        "pooling": encoder.settings.pooling,
        "context": encoder.settings.context,
    }
    return {**config, "encoder": block}
