"""Speed and peak memory of `noisyner label` and `noisyner convert`, at two sizes of text.

    python benchmarks/data_speed.py [--words 5000000] [--terms 100000] [--output FILE]

The text is seeded and made up: words by Zipf's law, punctuation, and a term every 12 words.
Each time is that of the whole command, start-up included. Needs a Unix system.
"""

import argparse
import os
import platform
import random
import subprocess
import tempfile
from pathlib import Path

import numpy
from command import RESULTS, noisyner, save

VOCABULARY = 60_000
WORDS_A_LINE = 24
LABELS = ("DRUG", "DISEASE", "TEST", "BODY")
# Each command reads what the one before it wrote.
COMMANDS = {
    "label, text to .spacy": "label text.txt --terms terms.csv -o labelled.spacy",
    "convert, .spacy to CoNLL": "convert labelled.spacy -o labelled.conll",
    "convert, CoNLL to .spacy": "convert labelled.conll -o converted.spacy",
}


def write_inputs(folder: Path, n_words: int, n_terms: int) -> None:
    rng = random.Random(0)
    syllables = [first + second for first in "bcdfghlmnprstvz" for second in "aeiou"]
    words = ["".join(rng.choices(syllables, k=rng.randint(1, 4))) for _ in range(VOCABULARY)]
    terms: dict[str, str] = {}
    while len(terms) < n_terms:
        term = " ".join(rng.choices(words[1000:], k=rng.randint(1, 4)))
        if len(term) > 6:
            terms[term] = rng.choice(LABELS)
    rows = "".join(f"{term},{label}\n" for term, label in terms.items())
    (folder / "terms.csv").write_text(f"term,label\n{rows}", encoding="utf-8")
    listed = list(terms)
    sampler = numpy.random.default_rng(0)
    zipf = 1 / numpy.arange(1, VOCABULARY + 1)
    draws = sampler.choice(
        VOCABULARY, (n_words // WORDS_A_LINE + 1, WORDS_A_LINE), p=zipf / zipf.sum()
    )
    with (folder / "text.txt").open("w", encoding="utf-8") as text:
        for draw in draws:
            line = [words[index] for index in draw.tolist()]
            for position in rng.sample(range(WORDS_A_LINE), 2):
                line[position] = rng.choice(listed)
            line[rng.randrange(WORDS_A_LINE - 1)] += ","
            if sentence := " ".join(line).split()[:n_words]:
                n_words -= len(sentence)
                text.write(" ".join(sentence).capitalize() + ".\n")


def measure(arguments: str, folder: Path) -> dict[str, float]:
    cost = noisyner(*arguments.split(), cwd=folder, stdout=subprocess.DEVNULL)
    return {
        "seconds": round(cost.seconds, 2),
        "cpu_seconds": round(cost.cpu_seconds, 2),
        "peak_mb": round(cost.peak_bytes / 1e6),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--words", type=int, default=5_000_000, help="the larger size")
    parser.add_argument("--terms", type=int, default=100_000)
    parser.add_argument("--output", type=Path, default=RESULTS / "data_speed.json")
    args = parser.parse_args()
    runs: list[dict] = []
    machine = {"cores": os.cpu_count(), "system": platform.platform(terse=True)}
    results = {"terms": args.terms, **machine, "python": platform.python_version(), "runs": runs}
    smaller: dict[str, float] = {}
    for n_words in (args.words // 10, args.words):
        with tempfile.TemporaryDirectory() as folder:
            write_inputs(Path(folder), n_words, args.terms)
            for name, arguments in COMMANDS.items():
                run = measure(arguments, Path(folder))
                run["words_a_second"] = round(n_words / run["seconds"])
                if name in smaller:
                    run["times_the_smaller_run"] = round(run["seconds"] / smaller[name], 1)
                smaller[name] = run["seconds"]
                runs.append({"command": name, "words": n_words, **run})
                print(runs[-1], flush=True)
                save(results, args.output)


if __name__ == "__main__":
    main()
