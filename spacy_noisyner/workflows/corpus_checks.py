"""What is worth knowing about the corpora before training on them."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence

from spacy.training import Example

from ..data.tags import labels_in, visible_words
from ..errors import NoisyNerError


def require_entities(examples: Sequence[Example], name: str) -> None:
    if not any(visible_words(example.reference) for example in examples):
        raise NoisyNerError(f"{name} is empty. Give a file with labelled text.")
    if not labels_in(example.reference for example in examples):
        raise NoisyNerError(
            f"{name} has no entities. Check its labels, or label raw text with `noisyner label`."
        )


def corpus_warnings(train: Sequence[Example], dev: Sequence[Example]) -> Iterator[str]:
    train_texts = {text_key(example.text) for example in train}
    if shared := [example.text for example in dev if text_key(example.text) in train_texts]:
        yield (
            f"{len(shared):,} of the {len(dev):,} dev texts are also in the training set, such as "
            f"{shared[0][:60]!r}. They make the dev score too high."
        )
    train_labels, dev_labels = (labels_in(e.reference for e in side) for side in (train, dev))
    spellings = defaultdict(list)
    for label in sorted(train_labels | dev_labels):
        spellings[label.casefold()].append(label)
    for labels in spellings.values():
        if len(labels) > 1:
            yield f"The labels {' and '.join(labels)} differ only in case, and count as different."
    if unlearnable := sorted(dev_labels - train_labels):
        yield f"Only the dev set has {', '.join(unlearnable)}, which the model cannot learn."
    if dev and (unmeasured := sorted(train_labels - dev_labels)):
        yield f"Only the training set has {', '.join(unmeasured)}: on dev, any found is wrong."


def text_key(text: str) -> str:
    """Equal for copies of a text, whatever their white space, letter case and letter width."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())
