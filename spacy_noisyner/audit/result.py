"""An audit's results. Each is worked out when it is first asked for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from spacy.tokens import Doc

from ..corpus.docs import set_marks
from ..corpus.passages import unlabelled_copy
from ..corpus.records import Mark
from ..corrections.correcting import replace_entities
from ..corrections.finding import Stretch, entities_of, overlapping
from ..errors import require_share
from .findings import Finding, Sentence, examine
from .groups import Group, NewTerm, group_findings, propose_terms
from .opinions import Opinions
from .review import choose_for_review
from .run_record import RunRecord


class Audit:
    """Every list is worst first. A `record` is an index into `docs`."""

    def __init__(
        self, docs: Sequence[Doc], opinions: Opinions, run: RunRecord | None = None
    ) -> None:
        self.docs = docs
        # That of the model, if it still lies in its run's folder.
        self.run = run
        self.labels = opinions.tag_set.labels
        self.sentences: list[Sentence] = sorted(examine(docs, opinions), key=lambda s: -s.score)
        findings = (finding for sentence in self.sentences for finding in sentence.findings)
        self.findings: list[Finding] = sorted(findings, key=lambda finding: -finding.score)

    @cached_property
    def groups(self) -> list[Group]:
        return group_findings(self.findings, self.docs)

    @cached_property
    def new_terms(self) -> list[NewTerm]:
        return propose_terms(self.sentences, self.docs)

    def repaired(self, min_score: float = 0.0) -> Iterator[Doc]:
        """Copies of the docs, with the fix of each finding that scores at least `min_score`."""
        require_share("min_score", min_score)
        by_record = defaultdict(list)
        for finding in self.findings:
            if finding.score >= min_score:
                by_record[finding.record].append(finding)
        for record, doc in enumerate(self.docs):
            copy, own = doc.copy(), by_record[record]
            if own:
                # These may have blank tokens at their edges, which a mention leaves out.
                entities = entities_of(doc)
                old = [
                    e
                    for each in own
                    for m in each.labelled
                    for e in overlapping(entities, Stretch(*m[:3]))
                ]
                new = [Stretch(*mention[:3]) for each in own for mention in each.suggested]
                replace_entities(copy, old, dict.fromkeys(new))
            yield copy

    def for_review(self, n: int = 50) -> list[Doc]:
        """The sentences most worth correcting, with the networks' entities."""
        return [self._pre_annotated(each) for each in choose_for_review(self.sentences, n)]

    def _pre_annotated(self, sentence: Sentence) -> Doc:
        whole, start = self.docs[sentence.record], sentence.start
        tokens = [token.i for token in whole if start <= token.idx < sentence.end]
        doc = unlabelled_copy(whole, tokens[0], tokens[-1] + 1)
        set_marks(
            doc, [Mark(m.start - start, m.end - start, (m.label,)) for m in sentence.entities]
        )
        return doc
