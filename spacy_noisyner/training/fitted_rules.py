"""The label rules of one training set, and whether it needs them."""

from collections import Counter
from collections.abc import Sequence

from spacy.vocab import Vocab

from ..corpus.passages import Passage
from ..corpus.tags import Words, tag_runs
from .label_rules import LabelRule
from .log import logger
from .noise import strings_mostly_outside

# As a share of all the entities.
MANY_REPEATED_ERRORS = 0.01


class FittedRules:
    """Each rule sees the work of those before it, and `corpus` is what they leave."""

    def __init__(
        self, kinds: Sequence[type[LabelRule]], corpus: Sequence[Passage], vocab: Vocab
    ) -> None:
        self._original = corpus
        self._changes: dict[LabelRule, Counter[Words]] = {}
        for kind in kinds:
            rule = kind(corpus, vocab)
            self._changes[rule] = rule.entities_changed(corpus)
            corpus = list(map(rule, corpus))
        self.corpus = corpus

    def __call__(self, passage: Passage) -> Passage:
        for rule in self._changes:
            passage = rule(passage)
        return passage

    def find_repeated_errors(self) -> bool:
        """Plain training outvotes an error that is made once, or on a string that is mostly O."""
        changes = sum(self._changes.values(), Counter[Words]())
        outvoted = strings_mostly_outside(self._original)
        n_repeated = sum(n for string, n in changes.items() if n > 1 and string not in outvoted)
        n_entities = sum(len(tag_runs(passage.certain_tags)) for passage in self._original)
        return n_repeated > MANY_REPEATED_ERRORS * n_entities

    def report_changes(self) -> None:
        for rule, counts in self._changes.items():
            if counts:
                listed = ", ".join(f"{' '.join(words)} ({n})" for words, n in counts.most_common())
                logger.warning(
                    f"Training treats as O {rule.finds.format(counts.total())}: {listed}. "
                    f"To keep them, set training.before_update.{rule.setting} to false."
                )

    def report_left_off(self) -> None:
        if n_changes := sum(counts.total() for counts in self._changes.values()):
            logger.info(
                f"The label rules, which would change {n_changes:,} entities, are left off: the "
                f"noise is 'little', and at most {MANY_REPEATED_ERRORS:.0%} of all entities are "
                "errors that the labels repeat. To have them, turn them on in the recipe 'plain'."
            )
