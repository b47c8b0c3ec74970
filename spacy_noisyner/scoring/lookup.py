"""A baseline for any corpus: its labelled names, looked up as a term list would be."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from spacy.tokens import Doc

from ..corpus.progress import with_progress
from ..corpus.spelling import spelling
from ..corrections.correcting import Corrector
from ..corrections.entries import MISSING, Correction
from ..corrections.finding import StringFinder, entities_of, overlapping


class Lookup:
    """Of the strings that are labelled more often than not, each under its commonest label."""

    def __init__(self, docs: Sequence[Doc]) -> None:
        labels: dict[str, Counter[str]] = defaultdict(Counter)
        for span in (span for doc in docs for span in doc.ents):
            labels[spelling(span.text)][span.label_] += 1
        finder, unlabelled = StringFinder(labels), Counter[str]()
        for doc in with_progress(docs, "Listing names"):
            entities = entities_of(doc)
            for string, places in finder.search(doc).places.items():
                unlabelled[string] += sum(not overlapping(entities, place) for place in places)
        self._corrector = Corrector(
            Correction(MISSING, string, counts.most_common(1)[0][0])
            for string, counts in labels.items()
            if counts.total() >= unlabelled[string]
        )

    def pipe(self, docs: Iterable[Doc]) -> Iterator[Doc]:
        for doc in docs:
            self._corrector.correct(doc)
            yield doc
