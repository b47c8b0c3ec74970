"""The audit of a distantly labelled training set, against that set's gold labels.

    python benchmarks/label_repair.py DATA_DIR wikigold twitter conll03

It takes the default recipe's runs that accuracy.py has left, and needs the `benchmarks` extra. Each
result goes to benchmarks/results/label_repair.json as it arrives.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import spacy
from cleanlab.token_classification.rank import get_label_quality_scores
from command import RESULTS, load, save, train_gold
from sklearn.metrics import average_precision_score
from spacy.tokens import Doc
from spacy.training import Example

from spacy_noisyner.audit import Audit, audit
from spacy_noisyner.audit.run_record import RunRecord
from spacy_noisyner.corpus.reading import read_docs
from spacy_noisyner.corrections.finding import Stretch, entities_of, overlapping
from spacy_noisyner.jobs.prepare import DATA_SETS
from spacy_noisyner.scoring.scores import score_entities

N_TOP, MOST_FOR_STRING = 200, 3


def f1(docs: list[Doc], gold: list[Doc]) -> float:
    return score_entities(Example(*pair) for pair in zip(docs, gold, strict=True))["ents_f"]


def top_findings(result: Audit, gold: list[Doc]) -> dict[str, float]:
    """An error is real if the gold there differs from the labels, and fixed if it is the fix."""
    seen: Counter[str] = Counter()
    judged = []
    for finding in result.findings:
        string = gold[finding.record].text[finding.start : finding.end].casefold()
        seen[string] += 1
        if seen[string] <= MOST_FOR_STRING and len(judged) < N_TOP:
            there = overlapping(
                entities_of(gold[finding.record]), Stretch(finding.start, finding.end)
            )
            before, after = (
                [m[:3] for m in side] for side in (finding.labelled, finding.suggested)
            )
            judged.append((there != before, there == after))
    real, fixed = np.mean(judged, axis=0).tolist()
    return {"findings": len(judged), "real_errors": real, "exact_fixes": fixed}


def sentence_ranking(result: Audit, gold: list[Doc], run: Path) -> dict[str, float]:
    """Average precision for "this record has a wrong label"."""
    docs = list(result.docs)
    is_wrong = [entities_of(doc) != entities_of(true) for doc, true in zip(docs, gold, strict=True)]
    ours = np.zeros(len(docs))
    for sentence in result.sentences:
        ours[sentence.record] = max(ours[sentence.record], sentence.score)
    opinions = RunRecord.beside(run / "model-best").opinions_on(docs)
    rows = opinions.probabilities.astype(float)
    rows /= rows.sum(axis=1, keepdims=True)
    tags = [opinions.tag_set.allowed(Example(doc, doc)).argmax(axis=1) for doc in docs]
    probabilities = np.split(rows, np.cumsum([len(own) for own in tags])[:-1])
    scores = {"share_wrong": np.mean(is_wrong), "ours": average_precision_score(is_wrong, ours)}
    for method in ("min", "softmin"):
        labels = [own.tolist() for own in tags]
        quality, _ = get_label_quality_scores(labels, probabilities, sentence_score_method=method)
        scores[f"cleanlab_{method}"] = average_precision_score(is_wrong, -quality)
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("data_sets", nargs="+")
    parser.add_argument("--work", type=Path, default=Path("training/benchmarks"))
    args = parser.parse_args()
    file = RESULTS / "label_repair.json"
    for name in args.data_sets:
        run = args.work / f"{name}-scdl-0"
        result = audit(args.data_dir / name / DATA_SETS[name][1], model=run)
        gold = list(read_docs(train_gold(args.data_dir / name), spacy.blank("en")))
        if [doc.text for doc in gold] != [doc.text for doc in result.docs]:
            raise SystemExit(f"The gold labels of {name} are on other texts.")
        scores = {
            "noisy_f": f1(list(result.docs), gold),
            "repaired_f": f1(list(result.repaired()), gold),
            "top": top_findings(result, gold),
            "sentences": sentence_ranking(result, gold, run),
        }
        save(load(file) | {name: scores}, file)


if __name__ == "__main__":
    main()
