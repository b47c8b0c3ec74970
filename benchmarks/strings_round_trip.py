"""How many spans survive being written as strings with no offsets, and read back.

    python benchmarks/strings_round_trip.py FILE...

Each labelled file is written as a language model would answer: a text, and the strings of each
label. Every mention of a string is then labelled, so spans can be added as well as lost.
"""

import argparse
import json
import tempfile
from pathlib import Path

from spacy.tokens import Doc

from spacy_noisyner.corpus.language import blank_language
from spacy_noisyner.corpus.reading import read_docs


def as_strings(doc: Doc) -> dict:
    entities: dict[str, list[str]] = {}
    for label, string in dict.fromkeys((span.label_, span.text) for span in doc.ents):
        entities.setdefault(label, []).append(string)
    return {"text": doc.text, "entities": entities}


def spans_of(docs: list[Doc]) -> set[tuple[int, int, int, str]]:
    return {
        (number, span.start_char, span.end_char, span.label_)
        for number, doc in enumerate(docs)
        for span in doc.ents
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--lang", default="en")
    args = parser.parse_args()
    nlp = blank_language(args.lang)
    for path in args.files:
        docs = list(read_docs(path, nlp))
        with tempfile.TemporaryDirectory() as folder:
            answers = Path(folder) / "answers.jsonl"
            answers.write_text("".join(json.dumps(as_strings(doc)) + "\n" for doc in docs))
            before, after = spans_of(docs), spans_of(list(read_docs(answers, nlp)))
        kept, added = len(before & after), len(after - before)
        print(f"{path}: {len(before):,} spans, {kept / len(before):.2%} kept, {added:,} added")


if __name__ == "__main__":
    main()
