"""How many labels the default recipe's rules set aside, with no training.

    python benchmarks/label_rules.py DATA_DIR

On true labels they must set no word to O, and make at most 0.1% of the entities unknown. On
Wikigold's distant labels, its true ones say how many of those entities were wrong.
"""

import argparse
import sys
from pathlib import Path

import spacy
from command import RESULTS, save, train_gold

from spacy_noisyner.corpus.passages import Passage
from spacy_noisyner.corpus.tags import TagSet, labels_in, tag_runs
from spacy_noisyner.training.corpus import create_corpus
from spacy_noisyner.training.label_rules import LabelRules, SetAside
from spacy_noisyner.training.trainer import passages_of

GOLD_SETS = ("wikigold", "webpage", "twitter", "bc5cdr", "conll03")
MOST_UNKNOWN = 0.001
# A passage's number, and the entity's start, end and tag.
Entity = tuple[int, int, int, int]


def read(file: Path) -> list[Passage]:
    examples = list(create_corpus(file)(spacy.blank("en")))
    return passages_of(examples, TagSet(sorted(labels_in(e.reference for e in examples))))


def entities_in(corpus: list[Passage]) -> set[Entity]:
    tags = [passage.certain_tags for passage in corpus]
    return {(i, s, e, own[s]) for i, own in enumerate(tags) for s, e in tag_runs(own)}


def measure(corpus: list[Passage], gold: list[Passage]) -> dict[str, int]:
    assert [p.words for p in corpus] == [p.words for p in gold]
    left = list(map(SetAside(LabelRules(True, True, True), corpus, "en"), corpus))
    entities, right = entities_in(corpus), entities_in(gold)
    unknown = entities - entities_in(left)
    return {
        "entities": len(entities),
        "wrong": len(entities - right),
        "made_unknown": len(unknown),
        "made_unknown_and_wrong": len(unknown - right),
        "words_set_to_o": sum(
            int((new.is_outside & ~old.is_outside).sum())
            for old, new in zip(corpus, left, strict=True)
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    data_dir = parser.parse_args().data_dir
    gold = {name: read(train_gold(data_dir / name)) for name in GOLD_SETS}
    on_gold = {f"{name}:gold": measure(corpus, corpus) for name, corpus in gold.items()}
    distant = measure(read(data_dir / "wikigold/train.json"), gold["wikigold"])
    save(on_gold | {"wikigold": distant}, RESULTS / "label_rules.json")
    for name, counts in on_gold.items():
        if counts["words_set_to_o"] or counts["made_unknown"] > MOST_UNKNOWN * counts["entities"]:
            sys.exit(f"The rules harm true labels. {name}: {counts}")


if __name__ == "__main__":
    main()
