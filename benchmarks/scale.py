"""Peak memory and time on large inputs, made of CoNLL03's training sentences.

    python benchmarks/scale.py DATA_DIR CASE... [--model PIPELINE] [--narrow]

`training` runs two epochs on 100,000 words and on a million, with no dev set.
With --narrow, its encoders are random ones of 2 layers, 32 wide: it then takes minutes, not hours.
`memory` is the million words with the real encoders, and its SCDL phase is cut to about 100 steps.
`document` has --model tag one text of a million characters. Results go to results/scale.json.
"""

import argparse
import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import spacy
import transformers
from command import RESULTS, load, noisyner, save
from spacy.tokens import Doc

from spacy_noisyner.corpus.reading import read_docs
from spacy_noisyner.corpus.writing import write_docs
from spacy_noisyner.jobs.recipe import load_recipe
from spacy_noisyner.models.pretrained import resolve_encoder_name

CASES = ("training", "memory", "document")
# The first stands for the fixed costs, which are taken off before the other two are compared.
SIZES = (1_000, 100_000, 1_000_000)
SCDL_STEPS = 100


def distinct_sentences(docs: list[Doc], n_words: int) -> Iterator[Doc]:
    """Each ends in its own number, or a repeated sentence would cost the cache nothing."""
    for number, doc in enumerate(itertools.cycle(docs)):
        if n_words <= 0:
            return
        tags = [f"{t.ent_iob_}-{t.ent_type_}" if t.ent_type_ else "O" for t in doc]
        yield Doc(doc.vocab, [*(t.text for t in doc), str(number)], ents=[*tags, "O"])
        n_words -= len(doc) + 1


def narrow_encoder_flags(folder: Path) -> list[object]:
    """The real tokenizer, and one frozen layer, so that the cache has as many entries."""
    name = resolve_encoder_name("auto", "en")
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    config = transformers.AutoConfig.from_pretrained(name, num_hidden_layers=2, **sizes)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(name).save_pretrained(folder)
    flags: list[object] = ["--encoder", folder, "--peer-encoder", folder]
    for network in ("components.noisy_ner.model", "training.before_update.peer"):
        flags += [f"--{network}.encoder.trainable_layers", 1]
    return flags


def measure(*command: object) -> dict[str, float]:
    cost = noisyner(*command)
    return {"seconds": round(cost.seconds), "peak_gb": round(cost.peak_bytes / 1e9, 2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("cases", nargs="+", choices=CASES)
    parser.add_argument("--model", default="training/benchmarks/fast-models/fp32/model-best")
    parser.add_argument("--narrow", action="store_true", help="train tiny encoders")
    args = parser.parse_intermixed_args()
    file = RESULTS / "scale.json"
    docs = list(read_docs(args.data_dir / "conll03/train_label_dist.txt", spacy.blank("en")))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "document" in args.cases:
            text = " ".join(doc.text for doc in docs)[:1_000_000]
            (folder / "long.txt").write_text(text, encoding="utf-8")
            command = ["apply", args.model, folder / "long.txt", "--format", "text"]
            result = measure(*command, "-o", folder / "tagged.spacy")
            save(load(file) | {f"document, {'/'.join(Path(args.model).parts[-2:])}": result}, file)
        if "memory" in args.cases:
            write_docs(distinct_sentences(docs, SIZES[-1]), corpus := folder / "train.spacy")
            n_sentences = sum(1 for _ in distinct_sentences(docs, SIZES[-1]))
            batch_size = load_recipe("scdl", {})["training"]["batcher"]["size"]
            n_steps = n_sentences // batch_size + SCDL_STEPS
            command = ["train", corpus, "--training.max_steps", n_steps, "-o", folder / "memory"]
            result = measure(*command)
            save(load(file) | {"memory": {"steps": n_steps, "peak_gb": result["peak_gb"]}}, file)
        if "training" in args.cases:
            key, runs = "training, narrow" if args.narrow else "training", {}
            flags = narrow_encoder_flags(folder / "encoder") if args.narrow else []
            for n_words in SIZES:
                write_docs(distinct_sentences(docs, n_words), corpus := folder / "train.spacy")
                command = ["train", corpus, "--training.max_epochs", 2, *flags]
                runs[n_words] = measure(*command, "-o", folder / str(n_words))
                save(load(file) | {key: runs}, file)
            fixed, small, large = (runs[n]["seconds"] for n in SIZES)
            runs["ratio"] = round((large - fixed) / (small - fixed), 1)
            save(load(file) | {key: runs}, file)


if __name__ == "__main__":
    main()
