"""What labelling shows about a term list."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from spacy.attrs import ENT_IOB
from spacy.tokens import Doc

from ...corpus.account import plural, printable
from .entries import Entry, Match
from .matcher import TermMatcher

FREQUENT_SHOWN = 15
EXAMPLES_SHOWN = 5
TEXTS_SHOWN = 3


class TermReport:
    def __init__(self, matcher: TermMatcher) -> None:
        self.entries = matcher.entries
        self.matches: Counter[Entry] = Counter()
        # Each term's matches, by how the text writes it and by the labels that this got.
        self._spellings: Counter[tuple[Entry, str, tuple[str, ...]]] = Counter()
        self.texts = self.texts_matched = self.tokens = self.tokens_matched = 0
        self.first_texts: list[str] = []

    def add(self, doc: Doc, text: str, matches: Sequence[Match]) -> None:
        """Count a Doc that has been labelled with `matches`."""
        for start, end, entry, labels in matches:
            self.matches[entry] += 1
            self._spellings[entry, text[start:end], labels] += 1
        if self.texts < TEXTS_SHOWN:
            self.first_texts.append(text)
        self.texts += 1
        self.texts_matched += bool(matches)
        self.tokens += len(doc)
        self.tokens_matched += len(doc) - doc.to_array(ENT_IOB).tolist().count(2)

    def summary(self) -> str:
        lines = [
            f"Terms: {len(self.matches):,} of {len(self.entries):,} matched, "
            f"{plural(self.matches.total(), 'time')} in all.",
            f"Coverage: {self.texts_matched:,} of {plural(self.texts, 'text')}, and "
            f"{self.tokens_matched / max(1, self.tokens):.1%} of {plural(self.tokens, 'token')}.",
        ]
        if dead := self._dead():
            examples = ", ".join(repr(entry.text) for entry in dead[:EXAMPLES_SHOWN])
            lines.append(f"Never matched, {plural(len(dead), 'term')}, such as: {examples}")
        if conflicts := self._conflicts():
            lines.append(
                f"Under several labels, so of open type, {plural(len(conflicts), 'term')}:"
            )
            lines += [f"    {_describe(x)} ({x.place})" for x in conflicts[:EXAMPLES_SHOWN]]
        lines.append("Most frequent matches (an everyday word among them does the most harm):")
        for (entry, written, labels), count in self._spellings.most_common(FREQUENT_SHOWN):
            outcome = " or ".join(labels) or "unknown"
            listed = "" if written == entry.text else f" (listed as {entry.text})"
            lines.append(f"{count:>9,}  {printable(f'{written}: {outcome}{listed}')}")
        return "\n".join(lines)

    def to_json(self) -> dict[str, Any]:
        def row(entry: Entry) -> dict[str, Any]:
            place = {"file": entry.place.file, "line": entry.place.line}
            return {"term": entry.text, "labels": list(entry.labels), **place}

        spellings: dict[Entry, Counter[str]] = defaultdict(Counter)
        for (entry, written, _), count in self._spellings.most_common():
            spellings[entry][written] += count
        return {
            "terms": len(self.entries),
            "texts": self.texts,
            "texts_matched": self.texts_matched,
            "tokens": self.tokens,
            "tokens_matched": self.tokens_matched,
            "matches": [
                {**row(entry), "count": count, "spellings": dict(spellings[entry])}
                for entry, count in self.matches.most_common()
            ],
            "conflicts": [row(entry) for entry in self._conflicts()],
            "dead": [row(entry) for entry in self._dead()],
        }

    def _dead(self) -> list[Entry]:
        return [entry for entry in self.entries if entry not in self.matches]

    def _conflicts(self) -> list[Entry]:
        return [entry for entry in self.entries if len(entry.labels) > 1]


def _describe(entry: Entry) -> str:
    return printable(f"{entry.text}: {' or '.join(entry.labels)}")
