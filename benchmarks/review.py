"""What a review is worth on the panel, with the training sets' gold labels as the reviewer.

    python benchmarks/review.py DATA_DIR --split test --picture docs/review-curve.svg
    python benchmarks/review.py DATA_DIR --split test --fine-tune

DATA_DIR is as for panel.py. One review passes through every budget, and stops for each with the
sentence that reaches it. There it scores the head that `finish` would save. With --fine-tune it
finishes at 1,400 words instead, and runs the command that `finish` offers. Develop with --split
dev. Scores go to benchmarks/results/review.json as they arrive.
"""

import argparse
import io
import random
import shlex
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

from command import RESULTS, load, noisyner, save_entry
from panel import SETS, f1_of, print_row, read
from review_picture import draw
from spacy.tokens import Doc

from spacy_noisyner import api
from spacy_noisyner.corpus.passages import unlabelled_copy
from spacy_noisyner.review.learner import tag
from spacy_noisyner.review.texts import key_of, shown_words, spans_of, tagged_of

BUDGETS = (0, 250, 500, 1000, 1400, 2000, 4000)
HEADLINE = 1400
SYSTEMS = {
    "review": "Review",
    "random": "Random sentences",
    "alone": "Review with no noisy labels",
    "gold": "Review of labels that are right",
    "full": "Every sentence annotated",
}


class Reviewer:
    def __init__(self, folder: Path, train: Path | list[Doc], work: Path, seed: int) -> None:
        self.review = api.Review(train, work, lang=SETS[folder.name].lang, seed=seed)
        self.gold = {key_of(t.text for t in doc): doc for doc in read(folder, "train_gold")}

    def answer_until(self, words: int, ask: Callable[[], Doc] | None = None) -> None:
        while self.review.status().words < words:
            doc = (ask or self.review.next)()
            # A record of over 60 words comes as several sentences.
            true = self._true(doc)
            doc.ents = [(span.label_, span.start, span.end) for span in true.ents]
            self.review.answer(doc)

    def f1s(self, *corpora: Sequence[Doc]) -> list[float]:
        rounds = self.review._started()
        head, scores = rounds.final(self.review._store.read()), []
        for docs in corpora:
            texts = [tagged_of(doc[:]) for doc in docs]
            rounds.learner.read(list(map(shown_words, texts)))
            pairs = list(zip(map(spans_of, tag(head, texts)), map(spans_of, texts), strict=True))
            right = sum(len(found & true) for found, true in pairs)
            scores.append(round(200 * right / sum(len(a) + len(b) for a, b in pairs), 2))
        return scores

    def sentences(self) -> list[Doc]:
        """Those of the training set that have no answer, with their gold labels."""
        sentences, answered = self.review._sentences, self.review._store.read().latest
        keys = (*sentences.for_checks, *sentences.for_teaching)
        return [
            self.gold.get(key) or self._true(sentences.doc_of(key))
            for key in keys
            if key not in answered
        ]

    def _true(self, doc: Doc) -> Doc:
        words = [token.text for token in doc]
        if (key := key_of(words)) not in self.gold:
            self.gold[key] = next(
                whole[start : start + len(words)].as_doc()
                for whole in self.gold.values()
                if doc.text.strip() in whole.text
                for start in range(len(whole))
                if [token.text for token in whole[start : start + len(words)]] == words
            )
        return self.gold[key]


def curve(folder: Path, work: Path, seed: int, split: str, system: str) -> dict[str, Any]:
    train: Any = folder / ("train_gold.conll" if system == "gold" else "train.conll")
    if system == "alone":
        train = list(map(unlabelled_copy, read(folder, "train")))
    reviewer, held_out, points = Reviewer(folder, train, work, seed), read(folder, split), {}
    shuffled = reviewer.sentences()
    random.Random(seed).shuffle(shuffled)
    for budget in BUDGETS[system == "alone" :]:
        reviewer.answer_until(budget, shuffled.pop if system == "random" else None)
        point: dict[str, Any] = {"words": reviewer.review.status().words}
        if system == "review" and budget:
            point["f"], point["unreviewed_f"] = reviewer.f1s(held_out, reviewer.sentences())
            estimate = reviewer.review.estimate()
            score = estimate.model
            point["estimate"] = score and [
                round(100 * f1, 2) for f1 in (score.low, score.f1, score.high)
            ]
            point |= {"checks": estimate.sentences, "has_levelled": estimate.has_levelled}
        else:
            (point["f"],) = reviewer.f1s(held_out)
        points[str(budget)] = point
    return points


def full(folder: Path, work: Path, seed: int, split: str) -> dict[str, Any]:
    settings = {"recipe": "quick", "noise": "little", "lang": SETS[folder.name].lang, "seed": seed}
    with redirect_stdout(io.StringIO()):
        run = api.train(folder / "train_gold.conll", work, **settings)
    return {"f": round(f1_of(run.load(), read(folder, split)), 2)}


def fine_tune(folder: Path, work: Path, seed: int, split: str) -> dict[str, Any]:
    reviewer = Reviewer(folder, folder / "train.conll", work, seed)
    reviewer.answer_until(HEADLINE)
    result = reviewer.review.finish()
    command = shlex.split(result.command)
    cost = noisyner(*command[1:])
    models = {"quick_f": result.path, "f": Path(command[-1], "model-best")}
    scores = {k: api.evaluate(m, folder / f"{split}.conll").scores for k, m in models.items()}
    rounded = {name: round(100 * each["ents_f"], 2) for name, each in scores.items()}
    return rounded | {"command_cpu_s": round(cost.cpu_seconds)}


def print_intervals(runs: Sequence[dict[str, Any]]) -> None:
    print("Words, checks, intervals that hold, their width, and the estimate less the truth:")
    for budget in BUDGETS[1:]:
        points = [run[str(budget)] for run in runs]
        pairs = [(point["estimate"] or [0, 0, 0], point["unreviewed_f"]) for point in points]
        print(
            f"{mean(point['words'] for point in points):6.0f}",
            f"{mean(point['checks'] for point in points):4.0f}",
            f"{sum(low <= true <= high for (low, _, high), true in pairs):3} of {len(pairs)}",
            f"{mean(high - low for (low, _, high), _ in pairs):5.1f}",
            f"{mean(f1 - true for (_, f1, _), true in pairs):+5.1f}",
            f"({sum(point['has_levelled'] for point in points)} said to have levelled)",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--sets", nargs="+", choices=SETS)
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--fine-tune", action="store_true")
    parser.add_argument("--resume", action="store_true", help="keep the scores that the file has")
    parser.add_argument("--picture", type=Path, help="an SVG file to draw the curves in")
    parser.add_argument("--json", type=Path, default=RESULTS / "review.json")
    args = parser.parse_args()
    names = args.sets or (["wikigold", "es-terms", "bc5-uniner"] if args.fine_tune else list(SETS))
    done = load(args.json) if args.resume else {}

    def runs(system: str, name: str) -> list[dict[str, Any]]:
        measure = {"full": full, "fine-tune": fine_tune}.get(system, partial(curve, system=system))
        keys = {seed: f"{args.split} {system} {name} {seed}" for seed in args.seeds}
        for seed, key in keys.items():
            if key not in done:
                started = time.process_time()
                with tempfile.TemporaryDirectory() as work:
                    result = measure(args.data_dir / "panel" / name, Path(work), seed, args.split)
                done[key] = result | {"cpu_s": round(time.process_time() - started)}
                save_entry(key, done[key], args.json)
        return [done[key] for key in keys.values()]

    print(f"{args.split + ' F1':16}", *(f"{name:>10}" for name in (*names, "English")))
    if args.fine_tune:
        for title, key in {"quick": "quick_f", "fine-tuned": "f"}.items():
            print_row(title, {n: mean(run[key] for run in runs("fine-tune", n)) for n in names})
        return
    curves: dict[str, dict[int, dict[str, float]]] = {}
    for system in args.systems:
        results, rows = {name: runs(system, name) for name in names}, {}
        for budget in BUDGETS[system == "alone" :]:
            point = (lambda run: run) if system == "full" else (lambda run, at=budget: run[str(at)])
            rows[budget] = {n: mean(point(run)["f"] for run in results[n]) for n in names}
            if system != "full" or not budget:
                print_row(system if system == "full" else f"{system} {budget}", rows[budget])
        curves[system] = rows
    if "review" in curves:
        print_intervals([run for name in names for run in runs("review", name)])
    if args.picture:
        drawn = {SYSTEMS[system]: rows for system, rows in curves.items() if system != "gold"}
        args.picture.write_text(draw(drawn), encoding="utf-8")


if __name__ == "__main__":
    main()
