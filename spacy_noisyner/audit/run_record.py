"""What a finished run keeps beside its model, for reports and audits."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import srsly
from safetensors import SafetensorError, safe_open
from spacy.tokens import Doc
from spacy.util import load_config
from thinc.api import Config

from ..corpus.tags import TagSet, visible_words
from ..errors import NoisyNerError
from ..output import digest
from ..scoring.comparison import Comparison
from ..training import results
from ..training.selection import META_KEY
from .opinions import Opinions

FORMAT_VERSION = 1


@dataclass(frozen=True)
class RunRecord:
    folder: Path
    words: str
    # None if the run went on from a model whose own are not known.
    names: frozenset[str] | None
    dev: Comparison | None
    metrics: list[dict[str, Any]]
    config: Config

    @classmethod
    def beside(cls, pipeline: Path | None) -> "RunRecord | None":
        """Of the run that made `pipeline`, if that still lies in the run's folder."""
        if pipeline is None or not (file := pipeline.resolve().parent / results.SUMMARY).is_file():
            return None
        made_by = srsly.read_json(pipeline / "meta.json").get(META_KEY, {}).get("fingerprint")
        # Any folder can have a file of this name.
        if not (made_by and file.with_name(results.METRICS).is_file()):
            return None
        try:
            summary = json.loads(file.read_bytes())
            if "fingerprint" not in summary or summary["fingerprint"] != made_by:
                return None
            _check_version(summary, file)
            metrics = list(srsly.read_jsonl(file.with_name(results.METRICS)))
            names = None if summary["names"] is None else frozenset(summary["names"])
            config = load_config(pipeline / "config.cfg", interpolate=True)
            return cls(file.parent, summary["words"], names, summary["dev"], metrics, config)
        except NoisyNerError:
            raise
        except (ValueError, KeyError, TypeError) as error:
            raise _damaged(file.parent, error) from error

    def opinions_on(self, docs: Sequence[Doc]) -> Opinions | None:
        """The mean of the final networks, if these are the words that they were trained on."""
        file = self.folder / results.PROBABILITIES
        if not file.is_file() or digest_of_words(docs) != self.words:
            return None
        try:
            with safe_open(file, framework="numpy") as stored:
                _check_version(header := json.loads(stored.metadata()["header"]), file)
                arrays = [stored.get_tensor(name) for name in stored.keys()]  # noqa: SIM118
        except SafetensorError as error:
            raise _damaged(self.folder, error) from error
        tag_set = TagSet([tag.removeprefix("B-") for tag in header["tags"][1::2]])
        opinions = Opinions(tag_set, np.mean(arrays, axis=0, dtype=np.float32))
        return opinions.without_set_aside(docs, self.config)


def digest_of_words(docs: Iterable[Doc]) -> str:
    return digest(f"{word}\0".encode() for doc in docs for word in visible_words(doc))[:16]


def _check_version(header: dict[str, Any], file: Path) -> None:
    if header["format_version"] != FORMAT_VERSION:
        raise NoisyNerError(
            f"{file} has format version {header['format_version']}, and this release reads "
            f"version {FORMAT_VERSION}. Upgrade spacy-noisyner."
        )


def _damaged(folder: Path, error: Exception) -> NoisyNerError:
    return NoisyNerError(
        f"The results in {folder} are damaged ({error}). Copy the run again, or move its "
        f"{results.MODEL} elsewhere to do without them."
    )
