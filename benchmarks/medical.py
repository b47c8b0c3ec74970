"""Table 3 of the medical paper, on cMedQANER: 800 labelled records, and 873 as raw text.

    python benchmarks/medical.py DATA_DIR --epochs 3 [ROW...] [--seed N] [--dev-only]

Each row goes to benchmarks/results/medical.json as it arrives, as ROW:SEED after seed 0. A row that
builds on another needs that one to have run with the same seed, and its minutes are its own.
A stopped row resumes, but is then not timed. A row that has finished is only scored again, so test
can be scored after a run with --dev-only.
"""

import argparse
import json
import shutil
import sys
from pathlib import Path

import spacy
from command import RESULTS, copy_sentences, noisyner, save_entry
from spacy.training import Example

from spacy_noisyner.corpus.reading import read_docs
from spacy_noisyner.scoring.scores import score_entities

WORK = Path("training/benchmarks/medical")
N_LABELLED = 800
ANY_COUNT = ("--min-count", 1)
EXACT = (*ANY_COUNT, "--exact")
# The row that each of these adds dictionaries to, the row whose folds give them, and their flags.
CORRECTED = {
    "corrections": ("ensemble", "ensemble", ANY_COUNT),
    "exact": ("ensemble", "ensemble", EXACT),
    "vote-exact": ("vote", "ensemble", EXACT),
    "workflow": ("medical-lexicon", "lexicon-folds", ()),
    "lexicon-exact": ("medical-lexicon", "lexicon-folds", EXACT),
    "lexicon-folds-exact": ("lexicon-folds", "lexicon-folds", EXACT),
    "lexicon-vote-exact": ("lexicon-vote", "lexicon-folds", EXACT),
    "student-exact": ("student", "lexicon-folds", EXACT),
    "spans-corrections": ("medical-spans", "spans-folds", ()),
    "spans-exact": ("medical-spans", "spans-folds", EXACT),
    "spans-folds-corrections": ("spans-folds", "spans-folds", ()),
    "spans-folds-exact": ("spans-folds", "spans-folds", EXACT),
    "spans-vote-exact": ("spans-vote", "spans-folds", EXACT),
    "spans-student-exact": ("spans-student", "spans-folds", EXACT),
}
VOTES = {
    "vote": ("self-training", "medical-crf", "medical-deep"),
    "lexicon-vote": ("single", "medical-lexicon", "lexicon-deep"),
    "spans-vote": ("single", "medical-lexicon", "lexicon-deep", "medical-spans", "spans-bilstm"),
}
# The rows that self-train, and their teachers.
TEACHERS = {
    "self-training": "single",
    "student": "lexicon-vote-exact",
    "spans-student": "spans-vote-exact",
}
# The rows that train, and their recipes.
RECIPES = {
    **dict.fromkeys(("single", "fgm", "self-training", "folds", "ensemble"), "medical"),
    **{recipe: recipe for recipe in ("medical-crf", "medical-deep", "medical-lexicon")},
    **dict.fromkeys(("no-lexicon", "lexicon-deep", "lexicon-folds", "student"), "medical-lexicon"),
    **dict.fromkeys(
        ("medical-spans", "spans-bilstm", "spans-folds", "spans-student"), "medical-spans"
    ),
}
# A student's teacher is a corrected vote, so its rows run last.
ROWS = sorted((*RECIPES, *VOTES, *CORRECTED), key=lambda row: "student" in row)
EPSILON = "--components.noisy_ner.model.encoder.epsilon"
LAYERS = "--components.noisy_ner.model.encoder.encoder.layers"
LEXICON = "--components.noisy_ner.model.lexicon"
CONTEXT = "--components.noisy_ner.model.head.context"


def folder_of_seed(work: Path, seed: int) -> Path:
    return work / f"seed-{seed}" if seed else work


def pipeline_of(row: str, work: Path) -> Path:
    return work / row / "model-best" if row in RECIPES else work / row


def commands_of(row: str, args: argparse.Namespace) -> list[list[object]]:
    work, train = args.work, args.work / "train.conll"
    folder = work / row
    settings = ["--training.max_epochs", args.epochs]
    settings += [part for name, value in args.set for part in (f"--{name}", value)]
    if row in VOTES:
        voters = [pipeline_of(voter, work) for voter in VOTES[row]]
        return [["ensemble", *voters, "-o", folder]]
    if row in CORRECTED:
        base, folds, rules = CORRECTED[row]
        dictionaries, tagger = work / f"{row}-dictionaries", pipeline_of(base, work)
        flags = ["--predictions", work / folds / "out-of-fold.spacy", "--lang", "zh", *rules]
        return [
            ["corrections", train, *flags, "-o", dictionaries],
            ["assemble", tagger, "--corrections", dictionaries, "-o", folder],
        ]
    shared = [train, "--dev", args.data_dir / "cmedqaner/dev.txt", "--recipe", RECIPES[row]]
    shared += ["--seed", args.seed, "-o", folder, *settings]
    if row in TEACHERS:
        teacher = pipeline_of(TEACHERS[row], work)
        shared += ["--unlabelled", work / "raw.conll", "--teacher", teacher]
    commands = {
        **{name: ["self-train", *shared] for name in TEACHERS},
        **{name: ["crossval", *shared] for name in ("folds", "lexicon-folds", "spans-folds")},
        "fgm": ["train", *shared, EPSILON, args.epsilon],
        "ensemble": ["crossval", *shared, "--recipe", "medical-crf"],
        "no-lexicon": ["train", *shared, LEXICON, "false"],
        "lexicon-deep": ["train", *shared, LAYERS, 12],
        "spans-bilstm": ["train", *shared, LAYERS, 4, CONTEXT, "bilstm"],
    }
    return [commands.get(row, ["train", *shared])]


def run_row(row: str, args: argparse.Namespace) -> dict[str, object]:
    """What it took to make the row's pipeline, now or on an earlier call."""
    record = args.work / f"{row}.json"
    settings = {"epochs": args.epochs, "seed": args.seed, "settings": dict(args.set)}
    if row == "fgm":
        settings["epsilon"] = args.epsilon
    is_timed = not (record.exists() or args.untimed)
    if record.exists():
        earlier = json.loads(record.read_text(encoding="utf-8"))
        if any(earlier.get(key) != value for key, value in settings.items()):
            sys.exit(f"{record} is of other settings. Choose another --work folder.")
        if earlier.pop("finished", False):
            return earlier
    elif row == "ensemble":
        shutil.copytree(args.work / "folds/members", args.work / "ensemble/members")
    record.write_text(json.dumps(settings), encoding="utf-8")
    seconds = sum(noisyner(*command).seconds for command in commands_of(row, args))
    result = settings | ({"minutes": round(seconds / 60, 1)} if is_timed else {})
    record.write_text(json.dumps(result | {"finished": True}), encoding="utf-8")
    return result


def examples_of(row: str, labelled: Path, work: Path) -> list[Example]:
    """An ensemble is slow, so the rows that correct it start from its saved predictions."""
    tagger = CORRECTED[row][0] if row in CORRECTED else row
    file = work / f"{tagger}-{labelled.stem}.spacy"
    if not file.exists():
        noisyner("apply", pipeline_of(tagger, work), labelled, "-o", file)
    rest = spacy.load(pipeline_of(row, work), exclude=["noisy_ner", "ner_ensemble"])
    pairs = zip(rest.pipe(read_docs(file, rest)), read_docs(labelled, rest), strict=True)
    return [Example(*pair) for pair in pairs]


def score(row: str, split: str, args: argparse.Namespace) -> dict[str, object]:
    scores = score_entities(examples_of(row, args.data_dir / f"cmedqaner/{split}.txt", args.work))
    return {key: value for key, value in scores.items() if "per_type" not in key}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}")
    parser.add_argument("--epochs", type=int, required=True)
    parser.add_argument("--seed", type=int, default=0, help="of the weights, batches and folds")
    parser.add_argument("--epsilon", type=float, default=10.0, help="of the FGM row")
    parser.add_argument("--set", nargs=2, action="append", default=[], help="a config override")
    parser.add_argument("--work", type=Path, default=WORK)
    parser.add_argument("--dev-only", action="store_true", help="do not score test")
    parser.add_argument("--untimed", action="store_true", help="the machine has other work")
    args = parser.parse_intermixed_args()
    if unknown := set(args.rows) - set(ROWS):
        parser.error(f"no row {', '.join(unknown)}")
    if any(name.endswith(".seed") for name, _ in args.set):
        parser.error("give the seed with --seed")
    args.work = folder_of_seed(args.work, args.seed)
    args.work.mkdir(parents=True, exist_ok=True)
    records = args.data_dir / "cmedqaner/train.txt"
    copy_sentences(records, slice(N_LABELLED), args.work / "train.conll")
    # `self-train` reads only the text of its unlabelled file.
    copy_sentences(records, slice(N_LABELLED, None), args.work / "raw.conll")
    splits = ("dev",) if args.dev_only else ("dev", "test")
    for row in args.rows or ROWS:
        result = run_row(row, args) | {split: score(row, split, args) for split in splits}
        save_entry(f"{row}:{args.seed}" if args.seed else row, result, RESULTS / "medical.json")


if __name__ == "__main__":
    main()
