"""The sentences most worth correcting."""

import heapq
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..corpus.normalization import text_key
from .findings import Sentence

# What a name teaches even when the networks and the labels agree on it: they may share an error.
WORTH_OF_ANY_NAME = 0.25
# A longer sentence takes longer to correct, and must offer that much more.
USUAL_CHARACTERS = 200
CANDIDATES_FOR_EACH = 200


class _Lesson(NamedTuple):
    string: str
    # The labelled and the suggested types.
    change: tuple[str, ...]
    worth: float


def choose_for_review(sentences: Sequence[Sentence], n: int) -> list[Sentence]:
    """Greedily: a string counts once, and each kind of change for less the more it is chosen."""
    distinct = list({text_key(sentence.text): sentence for sentence in sentences}.values())
    lessons = [list(_lessons(sentence)) for sentence in distinct]
    strings: set[str] = set()
    changes: Counter[tuple[str, ...]] = Counter()

    def worth(i: int) -> float:
        new = {lesson.string: lesson for lesson in lessons[i] if lesson.string not in strings}
        counts, total = Counter[tuple[str, ...]](), 0.0
        for lesson in new.values():
            counts[lesson.change] += 1
            total += lesson.worth / math.sqrt(changes[lesson.change] + counts[lesson.change])
        return total / max(1.0, len(distinct[i].text) / USUAL_CHARACTERS)

    queue = sorted((-worth(i), i) for i in range(len(distinct)))[: n * CANDIDATES_FOR_EACH]
    chosen: list[Sentence] = []
    while queue and len(chosen) < n:
        _, i = heapq.heappop(queue)
        # Worth falls as others are chosen, so only the front of the queue needs a fresh look.
        if queue and (now := (-worth(i), i)) > queue[0]:
            heapq.heappush(queue, now)
            continue
        chosen.append(distinct[i])
        strings.update(lesson.string for lesson in lessons[i])
        changes.update(lesson.change for lesson in lessons[i])
    return chosen


def _lessons(sentence: Sentence) -> Iterator[_Lesson]:
    replaced = {new: each.labelled for each in sentence.findings for new in each.suggested}
    for mention, probability in sentence.entities.items():
        before = replaced.get(mention, (mention,))
        change = (before[0].label if before else "", mention.label)
        yield _Lesson(text_key(mention.text), change, WORTH_OF_ANY_NAME + 1 - probability)
    for finding in (each for each in sentence.findings if not each.suggested):
        (old,) = finding.labelled
        yield _Lesson(text_key(old.text), (old.label, ""), 1 - finding.score)
