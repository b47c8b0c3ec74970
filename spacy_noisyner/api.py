"""Every job as a function. The commands only call these.

    from spacy_noisyner import api

    corpus = api.label("texts.txt", terms="terms.csv")
    run = api.train(corpus.docs, "run", dev="dev.jsonl")
    api.evaluate(run.path, "test.jsonl")

A name is imported on first use, since a job that only converts should not wait for transformers.
"""

import importlib
from typing import TYPE_CHECKING, Any

from .corpus.options import ReadOptions as ReadOptions
from .errors import ConfigError as ConfigError
from .errors import InputError as InputError
from .errors import Interrupted as Interrupted
from .errors import NoisyNerError as NoisyNerError
from .errors import OutputError as OutputError

if TYPE_CHECKING:
    from .jobs.apply import apply as apply
    from .jobs.assemble import assemble as assemble
    from .jobs.audit import audit as audit
    from .jobs.convert import convert as convert
    from .jobs.copying import save_pipeline as save_pipeline
    from .jobs.corrections import corrections as corrections
    from .jobs.crossval import crossval as crossval
    from .jobs.ensemble import ensemble as ensemble
    from .jobs.evaluate import evaluate as evaluate
    from .jobs.label import label as label
    from .jobs.prepare import prepare as prepare
    from .jobs.quantize import quantize as quantize
    from .jobs.results import AuditResult as AuditResult
    from .jobs.results import CorpusResult as CorpusResult
    from .jobs.results import CorrectionsResult as CorrectionsResult
    from .jobs.results import Evaluation as Evaluation
    from .jobs.results import PipelineResult as PipelineResult
    from .jobs.self_train import distill as distill
    from .jobs.self_train import self_train as self_train
    from .jobs.template import init as init
    from .jobs.template import recipe as recipe
    from .jobs.train import train as train
    from .review.folder import ReviewResult as ReviewResult
    from .review.session import Review as Review
    from .review.views import Estimate as Estimate

# The names in each module.
_NAMES = {
    "jobs.apply": ["apply"],
    "jobs.assemble": ["assemble"],
    "jobs.audit": ["audit"],
    "jobs.convert": ["convert"],
    "jobs.copying": ["save_pipeline"],
    "jobs.corrections": ["corrections"],
    "jobs.crossval": ["crossval"],
    "jobs.ensemble": ["ensemble"],
    "jobs.evaluate": ["evaluate"],
    "jobs.label": ["label"],
    "jobs.prepare": ["prepare"],
    "jobs.quantize": ["quantize"],
    "jobs.results": [
        "AuditResult",
        "CorpusResult",
        "CorrectionsResult",
        "Evaluation",
        "PipelineResult",
    ],
    "jobs.self_train": ["distill", "self_train"],
    "jobs.template": ["init", "recipe"],
    "jobs.train": ["train"],
    "review.folder": ["ReviewResult"],
    "review.session": ["Review"],
    "review.views": ["Estimate"],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _NAMES.items():
            if name in names:
                return getattr(importlib.import_module(f"{__package__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*globals(), *(name for names in _NAMES.values() for name in names)]
