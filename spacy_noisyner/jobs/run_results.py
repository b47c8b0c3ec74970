"""Writing what a finished run keeps beside its model, for reports and audits."""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from numpy.typing import NDArray
from safetensors.numpy import save_file
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..audit.result import Audit
from ..audit.run_record import FORMAT_VERSION, RunRecord, digest_of_words
from ..corpus.copies import Copies
from ..corpus.language import load_pipeline
from ..corpus.tags import TagSet
from ..log import logger
from ..output import write_file
from ..pipeline.base import threshold_of
from ..report import render_report
from ..scoring.comparison import System, compare, names_in
from ..scoring.lookup import Lookup
from ..training import results
from ..training.selection import META_KEY
from .systems import examples_of, kind_of


def write_probabilities(folder: Path, arrays: Mapping[str, NDArray], tag_set: TagSet) -> None:
    header = json.dumps({"format_version": FORMAT_VERSION, "tags": tag_set.names})
    save_file(dict(arrays), folder / results.PROBABILITIES, metadata={"header": header})
    # safetensors makes its files private.
    shutil.copymode(folder / results.METRICS, folder / results.PROBABILITIES)


def write_reports(
    folder: Path,
    nlp: Language | None,
    corpora: Sequence[Sequence[Example]],
    lang: str,
    earlier: Path | None,
) -> None:
    """Those that a finished run lacks. They follow the model, so that they can never cost it.

    corpora: The training, dev and clean sets.
    earlier: The saved component that the run went on from.
    """
    model = folder / results.MODEL
    if not (folder / results.SUMMARY).exists():
        _write_summary(folder, nlp or load_pipeline(str(model)), corpora, earlier)
    if not (folder / results.REPORT).exists() and (run := RunRecord.beside(model)):
        logger.info(f"Writing {folder / results.REPORT}")
        _write_report(run, [example.reference for example in corpora[0]], lang)


def _write_summary(
    folder: Path, nlp: Language, corpora: Sequence[Sequence[Example]], earlier: Path | None
) -> None:
    train, dev, clean = corpora
    copies = Copies(gold := [example.reference for example in dev])
    labelled, trusted = (
        [piece for example in side for piece in copies.cut_from_doc(example.reference)]
        for side in (train, clean)
    )
    names, comparison = _names_seen([*labelled, *trusted], earlier), None
    if gold:
        systems = [
            System(kind_of(nlp), examples_of(nlp.pipe, gold, "Scoring"), threshold_of(nlp)),
            System("list of labelled names", examples_of(Lookup(labelled).pipe, gold, "List")),
        ]
        comparison = compare(systems, names)
    summary = {
        "format_version": FORMAT_VERSION,
        "fingerprint": nlp.meta[META_KEY]["fingerprint"],
        "words": digest_of_words(example.predicted for example in train),
        "names": None if names is None else sorted(names),
        "dev": comparison,
    }
    with write_file(folder / results.SUMMARY) as stream:
        stream.write(json.dumps(summary).encode())


def _names_seen(docs: Sequence[Doc], earlier: Path | None) -> set[str] | None:
    """None where they are not all known, since the rest would flatter recall on unseen names."""
    if not earlier:
        return names_in(docs)
    run = RunRecord.beside(earlier.parent)
    return None if not run or run.names is None else names_in(docs) | run.names


def _write_report(run: RunRecord, docs: Sequence[Doc], lang: str) -> None:
    opinions = run.opinions_on(docs)
    page = render_report(
        "Training report",
        lang,
        comparison=run.dev,
        on_dev=True,
        metrics=run.metrics,
        audit=Audit(docs, opinions) if opinions else None,
    )
    with write_file(run.folder / results.REPORT) as stream:
        stream.write(page)
