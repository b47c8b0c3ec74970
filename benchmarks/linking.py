"""CPU seconds to link 100,000 mentions to a list of 100,000 rows, beside those to tag them.

The sentences are BC5CDR's. The list's names are made from halves of its mentions, and take the
mentions' places. The tagger is untrained, which costs the same, and is timed on a sample.
"""

import argparse
import csv
import random
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

import spacy
from command import RESULTS, save
from spacy.tokens import Doc

from spacy_noisyner.corpus.reading import read_docs
from spacy_noisyner.jobs.entity_tables import DOCUMENT_KEY
from spacy_noisyner.jobs.table_output import TableOutput
from spacy_noisyner.pipeline.term_linker import TermLinker

SIZE = 100_000
NAMES_IN_ROW = 3
# Nearly each of these is another name, and so needs its own search for the nearest entries.
MISSPELLED = 0.2
WORDS_TAGGED = 4000


def write_list(gold: list[Doc], path: Path, rng: random.Random) -> dict[str, list[str]]:
    """Returns each label's names."""
    real, names = defaultdict(list), defaultdict(list)
    for label, text in sorted({(span.label_, span.text) for doc in gold for span in doc.ents}):
        real[label].append(text)

    def made_up(label: str) -> str:
        first, second = rng.sample(real[label], 2)
        return " ".join((first[: len(first) // 2] + second[len(second) // 2 :]).split())

    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["id", "name", "synonyms", "label"])
        for number, label in zip(range(SIZE), cycle(real)):
            own = [made_up(label) for _ in range(NAMES_IN_ROW)]
            writer.writerow([f"{number:07}", own[0], "|".join(own[1:]), label])
            names[label] += own
    return names


def with_names(doc: Doc, names: dict[str, list[str]], rng: random.Random) -> Doc:
    words, tags = [], []
    for token in doc:
        if token.ent_iob_ == "B":
            name = rng.choice(names[token.ent_type_])
            if rng.random() < MISSPELLED:
                place = rng.randrange(len(name))
                name = name[:place] + "q" + name[place:]
            words += (own := name.split())
            tags += [f"{'I' if i else 'B'}-{token.ent_type_}" for i in range(len(own))]
        elif token.ent_iob_ == "O":
            words.append(token.text)
            tags.append("O")
    return Doc(doc.vocab, words, ents=tags, user_data={DOCUMENT_KEY: str(rng.random())})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder that holds bc5cdr.")
    data = parser.parse_args().data
    seconds, rng = {}, random.Random(0)

    @contextmanager
    def timed(name: str) -> Iterator[None]:
        started = time.process_time()
        yield
        seconds[name] = round(time.process_time() - started, 1)
        print(f"{name}: {seconds[name]} s", flush=True)

    nlp = spacy.blank("en")
    gold = list(read_docs(data / "bc5cdr/train_gold.conll", nlp))
    encoder = {"name": "FacebookAI/roberta-base", "layers": 8}
    nlp.add_pipe("noisy_ner", config={"model": {"encoder": encoder}})
    nlp.initialize(lambda: [spacy.training.Example(doc, doc) for doc in gold[:200]])
    sample = rng.sample(gold, WORDS_TAGGED * len(gold) // sum(map(len, gold)))
    nlp(sample[0].text)
    with timed("tag_sample"):
        list(nlp.pipe(doc.text for doc in sample))

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        names = write_list(gold, folder / "terms.csv", rng)
        docs, n_mentions, n_words = [], 0, 0
        for doc in cycle(gold):
            docs.append(with_names(doc, names, rng))
            n_mentions, n_words = n_mentions + len(doc.ents), n_words + len(doc)
            if n_mentions >= SIZE:
                break
        linker = TermLinker(nlp)
        with timed("read_list"):
            linker.initialize(path=folder / "terms.csv")
        with timed("link"):
            list(linker.pipe(docs))
        linker.to_disk(folder / "packed")
        with timed("load_packed"):
            TermLinker(nlp).from_disk(folder / "packed")
        out = TableOutput(folder / "out.xlsx", "xlsx", None, [])
        with timed("workbook"), out.claimed() as claim:
            links = out.write_under(claim, docs, linker.index).links

    n_sampled = sum(map(len, sample))
    seconds["tag_scaled"] = round(seconds["tag_sample"] * n_words / n_sampled)
    share = round((seconds["read_list"] + seconds["link"]) / seconds["tag_scaled"], 4)
    result = {"words": n_words, "words_tagged": n_sampled, "mentions": links.summary()}
    result |= {"cpu_seconds": seconds, "share_of_tagging": share}
    print(result)
    save(result, RESULTS / "linking.json")


if __name__ == "__main__":
    main()
