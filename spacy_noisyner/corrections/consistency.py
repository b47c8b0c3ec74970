"""How far a training set agrees with itself on the strings that it labels."""

from collections import Counter
from dataclasses import dataclass

from ..corpus.account import plural, printable
from ..corpus.records import show
from .evidence import UNLABELLED, Usage

STRINGS_SHOWN = 5


@dataclass(frozen=True)
class Consistency:
    """The mentions of each string that is labelled at least once, by label."""

    usage: Usage

    @classmethod
    def of(cls, usage: Usage) -> "Consistency":
        kept = {}
        for string, counts in usage.items():
            if labelled := Counter({k: n for k, n in counts.items() if k != UNLABELLED}):
                # An unlabelled single character is mostly a part of some other word.
                kept[string] = counts if len(string) > 1 else labelled
        return cls(kept)

    @property
    def mentions(self) -> int:
        return sum(counts.total() for counts in self.usage.values())

    @property
    def inconsistent(self) -> int:
        """Mentions that differ from the commonest treatment of their string."""
        return sum(map(_minority, self.usage.values()))

    def summary(self) -> str:
        lines = [
            f"Labelled inconsistently: {self.inconsistent:,} of {plural(self.mentions, 'mention')} "
            f"({self.inconsistent / max(self.mentions, 1):.1%})."
        ]
        worst = sorted(self.usage.items(), key=lambda item: -_minority(item[1]))[:STRINGS_SHOWN]
        for string, counts in worst:
            if _minority(counts):
                ways = (f"{label or 'unlabelled'} {n:,}" for label, n in counts.most_common())
                lines.append(f"    {show(string)}: {printable(', '.join(ways))}")
        return "\n".join(lines)


def _minority(counts: Counter[str]) -> int:
    return counts.total() - max(counts.values())
