"""What it costs on dev that a derived entry needs its strings in three training records.

    python benchmarks/record_floor.py TRAIN OUT_OF_FOLD DEV DEV_PREDICTIONS [--lang zh]

OUT_OF_FOLD is from `noisyner crossval TRAIN`, and DEV_PREDICTIONS from `noisyner apply` on DEV.
"""

import argparse
from pathlib import Path

from command import RESULTS, save
from spacy.training import Example

from spacy_noisyner.corpus.language import blank_language
from spacy_noisyner.corpus.reading import read_docs
from spacy_noisyner.corrections.correcting import Corrector
from spacy_noisyner.corrections.deriving import Thresholds, derive_corrections
from spacy_noisyner.corrections.entries import FEWEST_RECORDS
from spacy_noisyner.corrections.evidence import count_usage, pair_up
from spacy_noisyner.scoring.scores import score_entities

FILES = ("train", "out_of_fold", "dev", "dev_predictions")
# Each one's --min-count and --exact.
SETTINGS = {"default": (Thresholds.min_count, False), "--exact --min-count 1": (1, True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in FILES:
        parser.add_argument(name, type=Path)
    parser.add_argument("--lang", default="zh")
    args = parser.parse_args()
    nlp = blank_language(args.lang)
    train, folds, dev, predicted = (list(read_docs(getattr(args, name), nlp)) for name in FILES)

    def score(corrector: Corrector) -> dict[str, float]:
        examples = [Example(doc.copy(), gold) for doc, gold in zip(predicted, dev, strict=True)]
        for example in examples:
            corrector.correct(example.predicted)
        return {"entries": len(corrector.entries), "dev_f": score_entities(examples)["ents_f"]}

    samples = pair_up(train, folds, str(args.train), str(args.out_of_fold))
    usage = count_usage(samples)
    results = {"no dictionaries": score(Corrector())}
    for name, (min_count, exact) in SETTINGS.items():
        for records in (1, FEWEST_RECORDS):
            thresholds = Thresholds(min_count, min_records=records)
            entries = derive_corrections(samples, usage, thresholds, exact=exact)
            results[f"{name}, in {records} or more records"] = score(Corrector(entries))
    for name, row in results.items():
        print(f"{name}: {row['entries']:,} entries, dev F1 {100 * row['dev_f']:.2f}")
    save(results, RESULTS / "record_floor.json")


if __name__ == "__main__":
    main()
