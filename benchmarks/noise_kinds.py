"""What the default recipe takes each training set's noise to be, with no training.

    python benchmarks/noise_kinds.py DATA_DIR wikigold conll03-llm twitter:gold

The names are those of accuracy.py, and :gold takes a set's true labels.
"""

import argparse
import tempfile
from pathlib import Path

import spacy
from accuracy import prepare
from command import RESULTS, save_entry, train_gold

from spacy_noisyner.corpus.tags import TagSet, labels_in
from spacy_noisyner.models.architectures import build_transformer_encoder
from spacy_noisyner.training.corpus import create_corpus
from spacy_noisyner.training.label_rules import LabelRules, SetAside
from spacy_noisyner.training.noise import estimate_noise
from spacy_noisyner.training.trainer import passages_of

FIELDS = ("kind", "missed", "spurious", "borderline")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("names", nargs="+", metavar="DATA_SET[:gold]")
    args = parser.parse_args()
    nlp, encoder = spacy.blank("en"), build_transformer_encoder()
    encoder.initialize(nlp.lang)
    for name in args.names:
        data_set, _, gold = name.partition(":")
        with tempfile.TemporaryDirectory() as work:
            if gold:
                train = train_gold(args.data_dir / data_set)
            else:
                train = prepare(data_set, args.data_dir, Path(work))[1].train
            examples = list(create_corpus(train, max_length=100)(nlp))
        tag_set = TagSet(sorted(labels_in(example.reference for example in examples)))
        passages = passages_of(examples, tag_set)
        set_aside = SetAside(LabelRules(True, True, True), passages, nlp.lang)
        estimate = estimate_noise(encoder, list(map(set_aside, passages)))
        result = {key: getattr(estimate, key, None) for key in FIELDS}
        save_entry(name, result, RESULTS / "noise_kinds.json")


if __name__ == "__main__":
    main()
