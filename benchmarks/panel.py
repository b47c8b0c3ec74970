"""The recipe `quick` on six small sets with real noise, beside their labels and plain training.

    python benchmarks/panel.py DATA_DIR --split test

DATA_DIR/panel/SET has train.conll, train_gold.conll, dev.conll, test.conll and, where the source
has labelled the test sentences, test_noisy.conll. Each system also trains on the gold labels, as
the case of no noise, with --gold. Develop with --split dev, which scores the dev sentences that
were not drawn for training. Scores go to benchmarks/results/panel.json as they arrive.
"""

import argparse
import io
import random
import tempfile
import time
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

import spacy
from command import RESULTS, load, save_entry
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from spacy_noisyner import api
from spacy_noisyner.corpus.origin import Origin, set_origin
from spacy_noisyner.corpus.reading import read_docs
from spacy_noisyner.corpus.tags import visible_words
from spacy_noisyner.jobs.systems import examples_of
from spacy_noisyner.scoring.scores import score_entities
from spacy_noisyner.training.prediction import run_frozen_layers
from spacy_noisyner.training.treatments import BY_ORIGIN, TREATMENTS


class PanelSet(NamedTuple):
    lang: str
    # What `noisyner label` would have recorded.
    origin: Origin | None


SETS = {
    "wikigold": PanelSet("en", "terms"),
    "nb-crowd": PanelSet("en", None),
    "nb-llm": PanelSet("en", "llm"),
    "bc5-uniner": PanelSet("en", "llm"),
    "movie": PanelSet("en", "llm"),
    "es-terms": PanelSet("es", "terms"),
}
N_DEV = 40
CALLBACK = "training.before_update"
NO_RULES = {f"{CALLBACK}.{rule}_rule": False for rule in ("stop_word", "edge", "calendar")}


class System(NamedTuple):
    overrides: dict[str, Any]
    has_origin: bool = False
    has_dev: bool = False


SYSTEMS = {
    "plain": System({f"{CALLBACK}.noise": "little", **NO_RULES}),
    "no-clean": System({}),
    "no-clean-origin": System({}, has_origin=True),
    "dev-40": System({}, has_dev=True),
} | {kind: System({f"{CALLBACK}.noise": kind}) for kind in TREATMENTS}


def read(folder: Path, split: str) -> list[Doc]:
    return list(read_docs(folder / f"{split}.conll", spacy.blank(SETS[folder.name].lang)))


def f1_of(nlp: Language, gold: Sequence[Doc]) -> float:
    encoder = nlp.get_pipe("noisy_ner").model.encoder
    run_frozen_layers(encoder, list(map(visible_words, gold)))
    return 100 * score_entities(examples_of(nlp.pipe, gold, "Scoring"))["ents_f"]


def source_f1(folder: Path, split: str) -> float:
    """On the training sentences, where the source has not labelled that split."""
    has_split = (folder / f"{split}_noisy.conll").exists()
    files = (f"{split}_noisy", split) if has_split else ("train", "train_gold")
    pairs = zip(*(read(folder, name) for name in files), strict=True)
    return 100 * score_entities([Example(*pair) for pair in pairs])["ents_f"]


def measure(folder: Path, system: System, seed: int, args: argparse.Namespace) -> dict[str, Any]:
    lang, origin = SETS[folder.name]
    train, dev = read(folder, "train_gold" if args.gold else "train"), read(folder, "dev")
    for doc in train if origin and system.has_origin else ():
        set_origin(doc, origin)
    random.Random(seed).shuffle(dev)
    settings = {"lang": lang, "seed": seed, "encoder": args.encoder, "overrides": system.overrides}
    started = time.process_time()
    with tempfile.TemporaryDirectory() as work:
        given = dev[:N_DEV] if system.has_dev else None
        with redirect_stdout(io.StringIO()):
            run = api.train(train, work, recipe="quick", dev=given, **settings)
        seconds, nlp = time.process_time() - started, run.load()
    f1 = f1_of(nlp, read(folder, "test") if args.split == "test" else dev[N_DEV:])
    return {"f": round(f1, 2), "noise": nlp.meta["noisyner"]["noise"], "cpu_s": round(seconds)}


def print_row(name: str, scores: dict[str, float]) -> None:
    english = [f1 for each, f1 in scores.items() if SETS[each].lang == "en"]
    cells = [*scores.values(), *([mean(english)] if english else [])]
    print(f"{name:16}", *(f"{cell:10.1f}" for cell in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS)[:4])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--gold", action="store_true", help="train on the gold labels")
    parser.add_argument("--encoder")
    parser.add_argument("--resume", action="store_true", help="keep the scores that the file has")
    parser.add_argument("--json", type=Path, default=RESULTS / "panel.json")
    args = parser.parse_args()
    folders = {name: args.data_dir / "panel" / name for name in args.sets}
    done = load(args.json) if args.resume else {}

    def score(name: str, system: str, seed: int) -> float:
        usual, recorded = (BY_ORIGIN[origin][0] for origin in (None, SETS[name].origin))
        if system == "no-clean-origin" and (args.gold or usual == recorded):
            system = "no-clean"
        labels = "gold" if args.gold else "noisy"
        key = " ".join([args.split, args.encoder or "auto", labels, system, name, str(seed)])
        if key not in done:
            done[key] = measure(folders[name], SYSTEMS[system], seed, args)
            save_entry(key, done[key], args.json)
        return done[key]["f"]

    print(f"{args.split + ' F1':16}", *(f"{name:>10}" for name in (*folders, "English")))
    if not args.gold:
        print_row("source", {name: source_f1(f, args.split) for name, f in folders.items()})
    for system in args.systems:
        scores = {name: mean(score(name, system, seed) for seed in args.seeds) for name in folders}
        print_row(system, scores)


if __name__ == "__main__":
    main()
