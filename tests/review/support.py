import time

from spacy.tokens import Doc, Span

from spacy_noisyner import api
from tests import toy


def noisy_docs(n=120, missed=0.4):
    """Toy sentences with names missed, and each one's true entities by its words."""
    gold = toy.toy_docs(n, seed=3)
    docs = [doc.copy() for doc in gold]
    for number, doc in enumerate(docs):
        doc.ents = [e for i, e in enumerate(doc.ents) if (2 * number + i) % 10 >= 10 * missed]
    return docs, {words(doc): entities(doc) for doc in gold}


def words(doc):
    return tuple(token.text for token in doc)


def entities(text):
    if isinstance(text, Doc):
        return [(span.start, span.end, span.label_) for span in text.ents]
    return [(each.start, each.end, each.label) for each in text.entities]


def answer_next(review, gold, n=1):
    """The Docs as they came."""
    asked = []
    for _ in range(n):
        doc = review.next()
        asked.append(doc.copy())
        doc.ents = [Span(doc, *entity) for entity in gold[words(doc)]]
        review.answer(doc)
    return asked


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def without_model(train, folder, **settings):
    """A review whose encoder cannot load, which takes answers all the same."""
    return api.Review(train, folder, encoder=folder / "absent", background=True, **settings)
