"""The repaired corpus. An answer overrules a decision, and a decision overrules the model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import filterfalse

from spacy.tokens import Doc, Span

from ..audit import Audit
from ..corpus.account import Account
from ..corpus.docs import marks_of, set_marks, split_tokens
from ..corpus.origin import set_origin
from ..corpus.records import Mark, Place
from ..corrections.correcting import Corrector
from ..corrections.finding import Stretch, entities_of
from ..scoring.differences import Difference, differences
from .fixes import key_of_fix
from .sentences import Sentences
from .store import Answer, State
from .texts import spans_of
from .views import Name


def repaired_docs(
    sentences: Sentences, audit: Audit, state: State, least_score: float
) -> Iterator[Doc]:
    """`audit` is of the same docs. Words whose label was unknown take the model's."""
    doubted = {(f.record, f.start, f.end) for f in audit.findings if f.score < least_score}
    found: dict[int, list[Stretch]] = defaultdict(list)
    for sentence in audit.sentences:
        found[sentence.record] += [Stretch(*mention[:3]) for mention in sentence.entities]
    answers = {answer.key: answer for answer in state.answers}
    answered = defaultdict(list)
    for key, record, start, end in sentences.in_order:
        if key in answers:
            answered[record].append((sentences.docs[record][start:end], answers[key]))
    corrector = Corrector(state.corrections)
    for record, original in enumerate(sentences.docs):
        doc = original.copy()
        set_origin(doc, None)
        entities = set(entities_of(original))
        for each in _undecided(original, found[record], corrector, state):
            if (record, *each.extent[:2]) not in doubted:
                entities = entities.difference(each.given).union(each.true)
        _label(doc, entities, original)
        corrector.correct(doc)
        yield _with_answers(doc, answered[record], original) if record in answered else doc


def _undecided(
    doc: Doc, found: Sequence[Stretch], corrector: Corrector, state: State
) -> Iterator[Difference]:
    text = doc.text
    changes = corrector.correct(doc.copy()) if corrector.entries else []
    places = [Stretch(*at[:2]) for change in changes for at in change.after or change.before]

    def is_decided(difference: Difference) -> bool:
        sides = ([Name(text[e.start : e.end], e.label) for e in side] for side in difference)
        extent = difference.extent
        # A decision on York leaves New York to the model.
        return key_of_fix(*sides) in state.decisions or any(
            at.start < extent.end
            and extent.start < at.end
            and not any(new.holds(at) and not at.holds(new) for new in difference.true)
            for at in places
        )

    return filterfalse(is_decided, differences(entities_of(doc), found))


def _with_answers(doc: Doc, answered: Sequence[tuple[Span, Answer]], original: Doc) -> Doc:
    entities = set(entities_of(doc))
    for span, answer in answered:
        entities = {e for e in entities if not span.start_char <= e.start < span.end_char}
        at = [i for i, char in enumerate(span.text, span.start_char) if not char.isspace()]
        entities |= {Stretch(at[i], at[j - 1] + 1, label) for i, j, label in spans_of(answer)}
    # The corpus may have had other tokens when it was reviewed.
    marks = [Mark(start, end, (label,)) for start, end, label in entities]
    doc = split_tokens(doc, marks, Place("review"), Account())
    _label(doc, entities, original)
    return doc


def _label(doc: Doc, entities: set[Stretch], original: Doc) -> None:
    """An entity that was there before keeps its ID."""
    before = {mark[:3]: mark for mark in marks_of(original)}
    marks = (Mark(start, end, (label,)) for start, end, label in sorted(entities))
    set_marks(doc, [before.get(mark[:3], mark) for mark in marks])
