"""What a finished run keeps beside its model, for reports and audits."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import srsly
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..data.language import load_pipeline
from ..data.tags import TagSet, visible_words
from ..data.writing import atomic_file
from ..errors import NoisyNerError
from ..evaluation.audit.opinions import Opinions
from ..evaluation.audit.result import Audit
from ..evaluation.comparison import Comparison, System, compare, names_in
from ..evaluation.lookup import Lookup
from ..evaluation.report import render_report
from ..pipeline.base import threshold_of
from ..training.log import logger
from ..training.selection import META_KEY
from . import output
from .systems import examples_of, kind_of

FORMAT_VERSION = 1


def write_probabilities(folder: Path, arrays: Mapping[str, NDArray], tag_set: TagSet) -> None:
    header = json.dumps({"format_version": FORMAT_VERSION, "tags": tag_set.names})
    save_file(dict(arrays), folder / output.PROBABILITIES, metadata={"header": header})
    # safetensors makes its files private.
    shutil.copymode(folder / output.METRICS, folder / output.PROBABILITIES)


def write_reports(
    folder: Path, nlp: Language | None, train: Sequence[Example], dev: Sequence[Example], lang: str
) -> None:
    """Those that a finished run lacks. They follow the model, so that they can never cost it."""
    model = folder / output.MODEL
    if not (folder / output.SUMMARY).exists():
        _write_summary(folder, nlp or load_pipeline(str(model)), train, dev)
    if not (folder / output.REPORT).exists() and (run := RunRecord.beside(model)):
        logger.info(f"Writing {folder / output.REPORT}")
        run.write_report([example.reference for example in train], lang)


def _write_summary(
    folder: Path, nlp: Language, train: Sequence[Example], dev: Sequence[Example]
) -> None:
    labelled, gold = ([example.reference for example in side] for side in (train, dev))
    names, comparison = names_in(labelled), None
    if gold:
        systems = [
            System(kind_of(nlp), examples_of(nlp.pipe, gold, "Scoring"), threshold_of(nlp)),
            System("list of labelled names", examples_of(Lookup(labelled).pipe, gold, "List")),
        ]
        comparison = compare(systems, names)
    summary = {
        "format_version": FORMAT_VERSION,
        "fingerprint": nlp.meta[META_KEY]["fingerprint"],
        "words": _digest_of_words(example.predicted for example in train),
        "names": sorted(names),
        "dev": comparison,
    }
    with atomic_file(folder / output.SUMMARY) as stream:
        stream.write(json.dumps(summary).encode())


@dataclass(frozen=True)
class RunRecord:
    folder: Path
    words: str
    names: frozenset[str]
    dev: Comparison | None
    metrics: list[dict[str, Any]]

    @classmethod
    def beside(cls, pipeline: Path | None) -> "RunRecord | None":
        """Of the run that made `pipeline`, if that still lies in the run's folder."""
        if pipeline is None or not (file := pipeline.resolve().parent / output.SUMMARY).is_file():
            return None
        made_by = srsly.read_json(pipeline / "meta.json").get(META_KEY, {}).get("fingerprint")
        # Any folder can have a file of this name.
        if not (made_by and file.with_name(output.METRICS).is_file()):
            return None
        try:
            summary = json.loads(file.read_bytes())
            if "fingerprint" not in summary or summary["fingerprint"] != made_by:
                return None
            _check_version(summary, file)
            metrics = list(srsly.read_jsonl(file.with_name(output.METRICS)))
            names = frozenset(summary["names"])
            return cls(file.parent, summary["words"], names, summary["dev"], metrics)
        except NoisyNerError:
            raise
        except (ValueError, KeyError, TypeError) as error:
            raise _damaged(file.parent, error) from error

    def opinions_on(self, docs: Iterable[Doc]) -> Opinions | None:
        """The mean of the final networks, if these are the words that they were trained on."""
        file = self.folder / output.PROBABILITIES
        if not file.is_file() or _digest_of_words(docs) != self.words:
            return None
        try:
            with safe_open(file, framework="numpy") as stored:
                _check_version(header := json.loads(stored.metadata()["header"]), file)
                arrays = [stored.get_tensor(name) for name in stored.keys()]  # noqa: SIM118
        except SafetensorError as error:
            raise _damaged(self.folder, error) from error
        tag_set = TagSet([tag.removeprefix("B-") for tag in header["tags"][1::2]])
        return Opinions(tag_set, np.mean(arrays, axis=0, dtype=np.float32))

    def write_report(self, docs: Sequence[Doc], lang: str) -> None:
        opinions = self.opinions_on(docs)
        page = render_report(
            "Training report",
            lang,
            comparison=self.dev,
            on_dev=True,
            metrics=self.metrics,
            audit=Audit(docs, opinions) if opinions else None,
        )
        with atomic_file(self.folder / output.REPORT) as stream:
            stream.write(page)


def _digest_of_words(docs: Iterable[Doc]) -> str:
    digest = hashlib.sha256()
    for doc in docs:
        digest.update("".join(f"{word}\0" for word in visible_words(doc)).encode())
    return digest.hexdigest()[:16]


def _check_version(header: dict[str, Any], file: Path) -> None:
    if header["format_version"] != FORMAT_VERSION:
        raise NoisyNerError(
            f"{file} has format version {header['format_version']}, and this release reads "
            f"version {FORMAT_VERSION}. Upgrade spacy-noisyner."
        )


def _damaged(folder: Path, error: Exception) -> NoisyNerError:
    return NoisyNerError(
        f"The results in {folder} are damaged ({error}). Copy the run again, or move its "
        f"{output.MODEL} elsewhere to do without them."
    )
