"""Seeded ways to spoil gold labels."""

import random
import string
from collections.abc import Sequence
from pathlib import Path

import spacy
from spacy.tokens import Doc, Span

from spacy_noisyner.corpus.reading import read_docs

N_SENTENCES = 4000


def conll03_sample(folder: Path, noise: str) -> list[Doc]:
    """The same sentences with the labels `true`, `dist`, `llm`, `addedK` or `wrongK`, for K%.

    `union` is the true labels, and those of `llm` that touch none of them.
    """
    if noise == "union":
        return add_from(conll03_sample(folder, "true"), conll03_sample(folder, "llm"))
    kind = noise.rstrip(string.digits)
    spoil = {"added": add_entities, "wrong": mislabel}.get(kind)
    file = folder / f"train_label_{'true' if spoil else kind}.txt"
    docs = random.Random(0).sample(list(read_docs(file, spacy.blank("en"))), N_SENTENCES)
    return spoil(docs, int(noise.removeprefix(kind)) / 100, seed=0) if spoil else docs


def mislabel(docs: Sequence[Doc], rate: float, seed: int) -> list[Doc]:
    """Give this share of the mentions another type or O, each as likely as the others."""
    rng, labels = random.Random(seed), sorted({e.label_ for doc in docs for e in doc.ents})
    places = [(i, entity.start) for i, doc in enumerate(docs) for entity in doc.ents]
    chosen = set(rng.sample(places, round(rate * len(places))))
    copies = [doc.copy() for doc in docs]
    for i, doc in enumerate(copies):
        entities = []
        for entity in doc.ents:
            label: str | None = entity.label_
            if (i, entity.start) in chosen:
                label = rng.choice([None, *(other for other in labels if other != label)])
            if label:
                entities.append(Span(doc, entity.start, entity.end, label))
        doc.set_ents(entities)
    return copies


def add_from(docs: Sequence[Doc], others: Sequence[Doc]) -> list[Doc]:
    """Add each entity of the other labelling whose words are all O."""
    copies = [doc.copy() for doc in docs]
    for doc, other in zip(copies, others, strict=True):
        spans = (Span(doc, e.start, e.end, e.label_) for e in other.ents)
        doc.set_ents([*doc.ents, *(s for s in spans if not any(token.ent_type for token in s))])
    return copies


def add_entities(docs: Sequence[Doc], rate: float, seed: int) -> list[Doc]:
    """Add this many mentions for each real one, on O words, with a real one's length and type."""
    rng, copies = random.Random(seed), [doc.copy() for doc in docs]
    real = [(len(entity), entity.label_) for doc in docs for entity in doc.ents]
    places = [(doc, token.i) for doc in copies for token in doc if not token.ent_type]
    rng.shuffle(places)
    n_wanted = round(rate * len(real))
    for doc, start in places:
        if not n_wanted:
            break
        length, label = rng.choice(real)
        if sum(not token.ent_type for token in doc[start : start + length]) == length:
            doc.set_ents([*doc.ents, Span(doc, start, start + length, label)])
            n_wanted -= 1
    return copies
