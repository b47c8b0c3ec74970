"""Train on the public data sets through the command line, and score the result.

    python benchmarks/accuracy.py DATA_DIR wikigold:scdl wikigold:scdl:1 nb-llm:plain

A run is DATA_SET:RECIPE, with :SEED if that is not 0. The panel's sets are data sets too, and
VARIANTS has the names that can stand for a recipe. Each result is saved as it arrives. A
stopped run resumes, but is then not timed.
"""

import argparse
from pathlib import Path

import spacy
import srsly
from command import DEV_STRIDE, RESULTS, copy_sentences, load, noisyner, save_entry
from panel import SETS
from seqeval.metrics import f1_score

from spacy_noisyner.corpus.reading import read_docs
from spacy_noisyner.corpus.tags import visible_tokens
from spacy_noisyner.corpus.writing import write_docs
from spacy_noisyner.jobs.device import use_gpu
from spacy_noisyner.jobs.prepare import DATA_SETS, DataFiles
from spacy_noisyner.models.distributions import split_texts

ABLATIONS = ("consistency", "confidence", "co_training", "teachers", "soft_labels")
NO_DEV = ["--paths.dev", "null"]
UNGUIDED = [
    *("--training.before_update.quick_start", "false"),
    *("--training.before_update.merge_share", "0"),
]
# The flags that make each from the default recipe.
VARIANTS = {"no-dev": NO_DEV, "no-quick-start": UNGUIDED} | {
    f"no-{part}": [*UNGUIDED, "--noise", "missing", f"--training.before_update.{part}", "false"]
    for part in ABLATIONS
}
STRICT = ("ents_p", "ents_r", "ents_f")


def prepare(data_set: str, data_dir: Path, work: Path) -> tuple[str, DataFiles]:
    if data_set not in DATA_SETS:
        splits = (data_dir / "panel" / data_set / f"{s}.conll" for s in ("train", "dev", "test"))
        return SETS[data_set].lang, DataFiles(*splits)
    lang, *names = DATA_SETS[data_set]
    train, dev, test, *terms = (data_dir / data_set / file for file in names)
    if terms:
        noisyner("label", train, "--terms", *terms, "--lang", lang, "-o", work / "train.spacy")
        train = work / "train.spacy"
    if data_set == "bc5cdr":
        # Its dev set is as large as its training set, and would take most of the run's time.
        dev = copy_sentences(dev, slice(300), work / "dev.conll")
    if data_set == "conll03":
        write_docs(list(read_docs(dev, spacy.blank(lang)))[::DEV_STRIDE], work / "dev.spacy")
        dev = work / "dev.spacy"
    return lang, DataFiles(train, dev, test, *terms)


def f1_of_each_words_best_tag(model: Path, labelled: Path) -> float:
    """As the paper decodes and scores: an I without its B opens an entity."""
    nlp = spacy.load(model)
    docs, tagger = list(read_docs(labelled, nlp)), nlp.get_pipe("noisy_ner").model
    tags = tagger.tag_docs(docs)
    best = split_texts(tags.log_marginals().argmax(dim=1).numpy(force=True), tags.lengths)
    gold = [[f"{t.ent_iob_}-{t.ent_type_}".strip("-") for t in visible_tokens(d)] for d in docs]
    return f1_score(gold, [[tagger.tag_set.names[tag] for tag in text] for text in best])


def learning_curve(work: Path) -> dict[int, dict[str, float]]:
    rows = (row for row in srsly.read_jsonl(work / "metrics.jsonl") if row.get("dev"))
    return {
        row["step"]: {network: round(s["ents_f"], 4) for network, s in row["dev"].items()}
        for row in rows
    }


def measure(data_set: str, recipe: str, seed: str, args: argparse.Namespace) -> dict[str, object]:
    work = args.work / f"{data_set}-{recipe}-{seed}{'' if args.gpu_id < 0 else '-gpu'}"
    model, is_fresh = work / "model-best", not work.exists()
    work.mkdir(parents=True, exist_ok=True)
    lang, files = prepare(data_set, args.data_dir, work)
    device = ["--gpu-id", args.gpu_id]
    flags = ["--lang", lang, "--seed", seed, *device, *VARIANTS.get(recipe, ["--recipe", recipe])]
    cost = noisyner("train", files.train, "--dev", files.dev, "-o", work, *flags)
    meta = load(model / "meta.json")
    result = {"shipped": {k: v for k, v in meta["noisyner"].items() if k != "fingerprint"}}
    if meta.get("performance"):
        result["dev"] = {key: meta["performance"][key] for key in STRICT}
    if is_fresh:
        result["cpu_minutes"] = round(cost.cpu_seconds / 60, 1)
    if is_fresh and not args.untimed:
        result["minutes"] = round(cost.seconds / 60, 1)
        result["peak_gb"] = round(cost.peak_bytes / 1e9, 2)
    is_ours = "noisy_ner" in meta["pipeline"]
    if is_ours:
        result["curve"] = learning_curve(work)
    if args.dev_only:
        return result
    tests = {"test": []} | ({"test_raw_text": ["--raw-text"]} if args.raw_text else {})
    for name, flags in tests.items():
        terms, file = ["--terms", files.terms] if files.terms else [], work / f"{name}.json"
        noisyner("evaluate", model, files.test, *flags, *terms, *device, "--json", file)
        result[name] = {k: v for k, v in load(file).items() if "per_type" not in k}
    if is_ours and args.each_word:
        use_gpu(args.gpu_id)
        result["test_f1_of_each_words_best_tag"] = f1_of_each_words_best_tag(model, files.test)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("runs", nargs="+", metavar="DATA_SET:RECIPE[:SEED]")
    parser.add_argument("--work", type=Path, default=Path("training/benchmarks"))
    parser.add_argument("--raw-text", action="store_true", help="also score test as raw text")
    parser.add_argument("--each-word", action="store_true", help="also decode as the paper does")
    parser.add_argument("--dev-only", action="store_true", help="do not score test")
    parser.add_argument("--untimed", action="store_true", help="the machine has other work")
    parser.add_argument("--gpu-id", type=int, default=-1)
    args = parser.parse_args()
    file = RESULTS / ("accuracy.json" if args.gpu_id < 0 else "accuracy-gpu.json")
    for run in args.runs:
        data_set, recipe, seed, *_ = [*run.split(":"), "0"]
        save_entry(f"{data_set}:{recipe}:{seed}", measure(data_set, recipe, seed, args), file)


if __name__ == "__main__":
    main()
