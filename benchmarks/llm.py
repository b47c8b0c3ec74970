"""The whole way from a language model's answers to a table of entities.

    python benchmarks/llm.py PANEL [SET...] [--words N] [--seed N]

A server on loopback replays the labels of each set's train.conll, which a real model made, as
strings. `label --llm` asks it, the train gold stands in for the reviewer, and `apply` writes a
workbook. The model's test F1 stands beside that of the language model's own test_noisy.conll.
"""

import argparse
import json
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import spacy
from command import RESULTS, noisyner, save_entry
from spacy.tokens import Doc, Span
from spacy.training import Example
from strings_round_trip import as_strings, spans_of

from spacy_noisyner import api
from spacy_noisyner.corpus.reading import read_docs
from spacy_noisyner.scoring.scores import score_entities

SETS = ["nb-llm", "bc5-uniner", "movie"]
NLP = spacy.blank("en")


def finder(docs: list[Doc]) -> Callable[[str], Span]:
    """Finds a text, or a piece of a long one, among `docs`."""
    texts = {doc.text.strip(): doc for doc in reversed(docs)}

    def find(text: str) -> Span:
        whole = text if text in texts else next(each for each in texts if text in each)
        start = whole.index(text)
        return texts[whole].char_span(start, start + len(text))

    return find


@contextmanager
def replaying(docs: list[Doc]) -> Iterator[str]:
    find = finder(docs)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            strings = as_strings(find(request["messages"][-1]["content"]))["entities"]
            choice = {"message": {"content": json.dumps(strings)}, "finish_reason": "stop"}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [choice]}).encode())

        def log_message(self, *arguments: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


def label(data: Path, work: Path) -> dict:
    noisy, test, answered = (
        list(read_docs(data / f"{name}.conll", NLP)) for name in ("train", "test", "test_noisy")
    )
    labels = sorted({span.label_ for doc in noisy for span in doc.ents})
    rows = "".join(f"{name},any {name}\n" for name in labels)
    (work / "types.csv").write_text(f"label,description\n{rows}", encoding="utf-8")
    with replaying(noisy) as url:
        flags = ["--llm", "replay", "--llm-url", url, "--types", work / "types.csv"]
        noisyner("label", data / "train.conll", *flags, "-o", work / "train.spacy")
    before, after = spans_of(noisy), spans_of(list(read_docs(work / "train.spacy", NLP)))
    return {
        "spans": len(before),
        "spans_kept": len(before & after),
        "spans_added": len(after - before),
        "llm_f": score_entities(list(map(Example, answered, test)))["ents_f"],
    }


def true_entities(shown: Doc, gold: Span) -> list[tuple[int, int, str]]:
    offset = gold.start_char
    spans = (
        shown.char_span(x.start_char - offset, x.end_char - offset, x.label) for x in gold.ents
    )
    return [(span.start, span.end, span.label_) for span in spans]


def review_and_apply(data: Path, work: Path, words: int, seed: int) -> dict:
    find = finder(list(read_docs(data / "train_gold.conll", NLP)))
    with api.Review(work / "train.spacy", work / "review", seed=seed) as review:
        while review.status().words < words and (card := review.next_card()):
            shown = Doc(NLP.vocab, list(card.words), list(card.spaces))
            review.save(card.key, true_entities(shown, find(shown.text.strip())))
        words, model = review.status().words, review.finish().path
    table = api.apply(model, data / "test.conll", work / "entities.xlsx")
    return {
        "words": words,
        "mentions": table.account.entities.total(),
        "model_f": api.evaluate(model, data / "test.conll").scores["ents_f"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("panel", type=Path)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--words", type=int, default=1400, help="0 stops after labelling")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for name in args.sets:
        with tempfile.TemporaryDirectory() as folder:
            result = label(args.panel / name, Path(folder))
            if args.words:
                result |= review_and_apply(args.panel / name, Path(folder), args.words, args.seed)
        print(name, result)
        save_entry(f"{name}, seed {args.seed}", result, RESULTS / "llm.json")


if __name__ == "__main__":
    main()
