"""Seconds for an SCDL step: ours, a plain PyTorch one, and the arithmetic limit."""

import copy
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import spacy
import torch
import transformers
from spacy.tokens import Doc
from spacy.training import Example
from spacy.training.initialize import init_nlp
from spacy.util import minibatch, registry

from spacy_noisyner.corpus.reading import read_docs
from spacy_noisyner.corpus.tags import TagSet, labels_in
from spacy_noisyner.jobs.recipe import choose_encoders, load_recipe
from spacy_noisyner.training.inputs import resolve_corpora

BATCH = 16
PADDED_LENGTH = 128


def seconds_for(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def matrix_rate(dtype: torch.dtype) -> float:
    """FLOPs a second in the best of many large products, with no allocation."""
    shapes = (2048, 768), (768, 3072), (2048, 3072)
    left, right, out = (torch.randn(shape, dtype=dtype) for shape in shapes)
    best = min(timeit.repeat(lambda: torch.mm(left, right, out=out), number=1, repeat=30))
    return 2 * left.numel() * right.shape[1] / best


class OurStep:
    """A recipe's run on a small corpus, taken through its warm-up."""

    def __init__(self, recipe: str, corpus: Path) -> None:
        overrides = {
            "paths.train": str(corpus),
            "training.max_epochs": 100,
            "training.eval_frequency": 10_000,
            "training.before_update.warmup_epochs": 1,
        }
        if recipe == "scdl":
            overrides["training.before_update.noise"] = "missing"
        config = load_recipe(recipe, overrides)
        choose_encoders(config, None, None)
        self.nlp = init_nlp(config)
        config = self.nlp.config.interpolate()
        self._settings = registry.resolve(config["training"])
        self._run = self._settings["before_update"].attach(self.nlp)
        self.dtype = torch.bfloat16 if self._run.students[0].encoder.uses_bf16 else torch.float32
        self.batches = list(minibatch(resolve_corpora(config)[0](self.nlp), BATCH))
        while self._run.phase.name != "SCDL":
            # What the networks learn makes no difference to a step's time.
            self(self.batches[self._run.step][:1])
        # The first step of a phase allocates Adam's moments. The largest then grows the heap.
        self(self.batches[0][:1])
        self(max(self.batches, key=self.flops))

    def __call__(self, batch: list[Example]) -> None:
        self.nlp.update(batch, drop=self._settings["dropout"], sgd=self._settings["optimizer"])

    def flops(self, batch: list[Example]) -> int:
        """Of the matrix products in the layers that train, with no padding."""
        total = 0
        for encoder in (student.encoder for student in self._run.students):
            lengths = [
                len(window)
                for passage in self._run.inputs.to_passages(batch)
                for window in encoder.split(passage.words)
            ]
            layers = encoder.layers[encoder.n_frozen :]
            weights = sum(w.numel() for w in layers.parameters() if w.ndim == 2)
            attention = 4 * encoder.width * len(layers) * sum(n * n for n in lengths)
            # The teacher's pass, the student's, and a backward pass of twice the work.
            total += 4 * (2 * weights * sum(lengths) + attention)
            if encoder.n_frozen and layers:
                # Nothing needs the gradient of a frozen layer's output.
                total -= 2 * 3 * encoder.width**2 * sum(lengths)
        return total


class PlainStep:
    """As the paper's authors run it: padded to 128, and each update loops over the weights."""

    def __init__(self, encoders: list[str], n_tags: int) -> None:
        self._pairs = []
        for name in encoders:
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, add_prefix_space=True)
            student = transformers.AutoModelForTokenClassification.from_pretrained(
                name, num_labels=n_tags
            )
            teacher = copy.deepcopy(student).eval()
            optimizer = torch.optim.AdamW(student.parameters(), lr=1e-5, foreach=False)
            self._pairs.append((tokenizer, student.train(), teacher, optimizer))

    def __call__(self, batch: list[Doc]) -> None:
        words = [[token.text for token in doc] for doc in batch]
        for tokenizer, student, teacher, optimizer in self._pairs:
            inputs = tokenizer(
                words,
                is_split_into_words=True,
                padding="max_length",
                max_length=PADDED_LENGTH,
                truncation=True,
                return_tensors="pt",
            )
            with torch.no_grad():
                targets = teacher(**inputs).logits.softmax(dim=-1)
            losses = -(targets * student(**inputs).logits.log_softmax(dim=-1)).sum(dim=-1)
            losses[inputs["attention_mask"].bool()].mean().backward()
            torch.nn.utils.clip_grad_norm_(student.parameters(), 1.0, foreach=False)
            optimizer.step()
            optimizer.zero_grad()
            with torch.no_grad():
                for average, weight in zip(teacher.parameters(), student.parameters(), strict=True):
                    average.mul_(0.99).add_(weight, alpha=0.01)


def against_limit(step: OurStep) -> dict[str, float]:
    """The limit is that of the precision in which the step multiplies."""
    rate = matrix_rate(step.dtype)
    seconds = sum(seconds_for(step, batch) for batch in step.batches) / len(step.batches)
    rate = max(rate, matrix_rate(step.dtype))
    flops = sum(map(step.flops, step.batches)) / len(step.batches)
    return {
        "seconds": seconds,
        "gflop": flops / 1e9,
        "bits": torch.finfo(step.dtype).bits,
        "matrix_gflop_a_second": rate / 1e9,
        "fp32_gflop_a_second": matrix_rate(torch.float32) / 1e9,
        "share_of_limit": flops / rate / seconds,
    }


def measure_ours(recipe: str, corpus: Path) -> dict[str, float]:
    return against_limit(OurStep(recipe, corpus))


def plain_step(corpus: Path) -> tuple[PlainStep, list[list[Doc]]]:
    """A step that has run once, and the batches that are left."""
    docs = list(read_docs(corpus, spacy.blank("en")))
    encoders = choose_encoders(load_recipe("paper-wikigold", {}), None, None)
    step = PlainStep(encoders, len(TagSet(sorted(labels_in(docs)))))
    first, *batches = minibatch(docs, BATCH)
    step(first)
    return step, batches


def measure_plain(corpus: Path, n_steps: int = 2) -> float:
    """Padding makes every batch cost the same, so a few will do."""
    step, batches = plain_step(corpus)
    return sum(seconds_for(step, batch) for batch in batches[:n_steps]) / n_steps
