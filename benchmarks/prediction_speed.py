"""Words a second, from text to entities, beside spaCy's own `transformer` and `ner`."""

import statistics
import time
from collections.abc import Sequence
from pathlib import Path

import spacy
from spacy.language import Language
from step_speed import seconds_for

WORDS_IN_DOCUMENT = 2000
ROUNDS = 2


def stock_pipeline(encoder: str, labels: Sequence[str]) -> Language:
    """With the settings of `spacy init config --gpu`. It is untrained, which costs the same."""
    nlp = spacy.blank("en", config={"nlp": {"batch_size": 128}})
    spans = {"@span_getters": "spacy-transformers.strided_spans.v1", "window": 128, "stride": 96}
    nlp.add_pipe("transformer", config={"model": {"name": encoder, "get_spans": spans}})
    listener = {
        "@architectures": "spacy-transformers.TransformerListener.v1",
        "grad_factor": 1.0,
        "pooling": {"@layers": "reduce_mean.v1"},
    }
    parser = {
        "@architectures": "spacy.TransitionBasedParser.v2",
        "state_type": "ner",
        "extra_state_tokens": False,
        "hidden_width": 64,
        "maxout_pieces": 2,
        "use_upper": False,
        "tok2vec": listener,
    }
    ner = nlp.add_pipe("ner", config={"model": parser})
    for label in labels:
        ner.add_label(label)
    nlp.initialize()
    return nlp


def stock_like(ours: Language) -> Language:
    encoder = ours.config["components"]["noisy_ner"]["model"]["encoder"]["name"]
    return stock_pipeline(encoder, ours.get_pipe("noisy_ner").labels)


def texts_by_kind(sentences: Sequence[str]) -> dict[str, Sequence[str]]:
    words = " ".join(sentences).split()
    starts = range(0, len(words) - WORDS_IN_DOCUMENT + 1, WORDS_IN_DOCUMENT)
    documents = [" ".join(words[start : start + WORDS_IN_DOCUMENT]) for start in starts]
    return {"sentences": sentences, "documents": documents}


def compare(models: dict[str, Path], sentences: Sequence[str]) -> dict[str, dict]:
    """They take turns, and each keeps its best round.

    Unless one is named "stock", the baseline is an untrained one on the first's encoder.
    """
    pipelines = {name: spacy.load(path) for name, path in models.items()}
    if "stock" not in pipelines:
        pipelines["stock"] = stock_like(next(iter(pipelines.values())))
    words = " ".join(sentences).split()
    short = [" ".join(words[start : start + 12]) for start in range(0, 12 * 30, 12)]
    results = {}
    for name, nlp in pipelines.items():
        delays = [seconds_for(nlp, text) for text in short]
        results[name] = {"delay_ms": 1000 * statistics.median(delays)}
    for kind, texts in texts_by_kind(sentences).items():
        n_words = sum(len(text.split()) for text in texts)
        rates = dict.fromkeys(pipelines, 0.0)
        for name, nlp in [*pipelines.items()] * ROUNDS:
            started = time.perf_counter()
            n_entities = sum(len(doc.ents) for doc in nlp.pipe(texts))
            rates[name] = max(rates[name], n_words / (time.perf_counter() - started))
            results[name][kind] = {"entities": n_entities}
            print(f"{name}, {kind}: {rates[name]:,.0f} words a second", flush=True)
        for name, rate in rates.items():
            results[name][kind] |= {"words_a_second": rate, "speedup": rate / rates["stock"]}
    return results
