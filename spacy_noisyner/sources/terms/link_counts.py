"""How often each concept of a list, and each name that it lacks, is mentioned."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from ...corpus.account import plural
from ...corpus.spelling import spelling
from .letter_case import needs_its_case
from .linking import Concept, Link

LISTED, AMBIGUOUS, UNLISTED = "listed", "ambiguous", "unlisted"


def outcome(link: Link) -> str:
    return LISTED if link.concept else AMBIGUOUS if link.candidates else UNLISTED


@dataclass(slots=True)
class Mentions:
    spellings: Counter[str] = field(default_factory=Counter)
    documents: int = 0
    _last_document: str | None = None

    def add(self, text: str, document: str) -> None:
        self.spellings[" ".join(text.split())] += 1
        self.documents += document != self._last_document
        self._last_document = document


class LinkCounts:
    """It grows with the distinct names, and not with the text.

    outcomes: How many mentions are "listed", "ambiguous" and "unlisted".
    """

    def __init__(self) -> None:
        self.outcomes: Counter[str] = Counter()
        self._concepts: dict[tuple[Concept, str], Mentions] = defaultdict(Mentions)
        self._unlisted: dict[tuple[str, str], Mentions] = defaultdict(Mentions)

    def add(self, text: str, label: str, link: Link, document: str = "") -> None:
        self.outcomes[outcome(link)] += 1
        if link.concept:
            self._concepts[link.concept, label].add(text, document)
        elif not link.candidates:
            # Spellings count together if one row of a list would match them all.
            written = spelling(text)
            key = written if needs_its_case(written) else written.casefold()
            self._unlisted[key, label].add(text, document)

    def concepts(self) -> list[tuple[Concept, str, Mentions]]:
        """Each with its label, the most frequent first."""
        found = [(*key, mentions) for key, mentions in self._concepts.items()]
        return sorted(found, key=lambda each: -each[2].spellings.total())

    def unlisted(self) -> list[tuple[str, str, Mentions]]:
        """Each name in its commonest spelling, with its label, the most frequent first."""
        found = [
            (mentions.spellings.most_common(1)[0][0], label, mentions)
            for (_, label), mentions in self._unlisted.items()
        ]
        return sorted(found, key=lambda each: -each[2].spellings.total())

    def summary(self) -> str:
        counts = ", ".join(f"{k} {self.outcomes[k]:,}" for k in (LISTED, AMBIGUOUS, UNLISTED))
        return f"Mentions: {counts} ({plural(len(self._unlisted), 'name')})."
