"""A copy of a pipeline with correction dictionaries in it, ready for `spacy package`."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from spacy.language import Language

from ..data.account import Account, printable
from ..data.corrections.entries import FIELDS, Correction, without_repeats
from ..data.corrections.folder import read_corrections
from ..data.language import load_pipeline
from ..errors import NoisyNerError
from ..pipeline.entity_corrector import FACTORY, EntityCorrector
from ..training.selection import META_KEY
from .stamp import is_unchanged, write_stamp

STAMP = ".noisyner-assembled"


def assemble_pipeline(
    model: str, corrections: Path | None, output: Path, encoding: str | None = None
) -> list[str]:
    """Write `model` to `output`, with an `entity_corrector` last. Returns lines to report."""
    nlp = load_pipeline(model)
    if nlp.path is None:
        raise NoisyNerError(f"{model} has no files. Give a saved pipeline's folder or name.")
    _check_output(output, [nlp.path, corrections] if corrections else [nlp.path])
    if corrections is None:
        with _replacing(output, nlp.path):
            return ["No corrections were given, so the pipeline is unchanged."]

    account = Account()
    entries = read_corrections(corrections, nlp.vocab, encoding, account)
    replaced = [name for name in nlp.component_names if nlp.get_pipe_meta(name).factory == FACTORY]
    for name in replaced:
        nlp.remove_pipe(name)
    known = {label for labels in nlp.pipe_labels.values() for label in labels}
    untouched = ["vocab", "tokenizer", *nlp.component_names]
    corrector = _add_corrector(nlp, entries)
    if (scores := nlp.meta.pop("performance", None)) and not replaced:
        nlp.meta.setdefault(META_KEY, {})["performance_before_corrections"] = scores
    with _replacing(output, nlp.path) as staged:
        for name in replaced:
            shutil.rmtree(staged / name)
        nlp.to_disk(staged, exclude=untouched)

    kinds = [entry["kind"] for entry in corrector.corrections]
    report = [f"Entries: {', '.join(f'{kind} {kinds.count(kind):,}' for kind in FIELDS)}."]
    report += [f"They replace those of the pipeline's own '{name}'." for name in replaced]
    report += [
        f"Noted: {place['file']} ({place['value'] or change['outcome']}): {change['description']}."
        for change in account.to_json()["changes"]
        for place in change["places"]
    ]
    if strange := [label for label in corrector.labels if label not in known]:
        report.append(
            f"Warning: the pipeline has no label {printable(', '.join(strange))}. "
            f"Check the spelling against its own: {printable(', '.join(sorted(known))) or 'none'}."
        )
    return report


def _add_corrector(nlp: Language, entries: Sequence[Correction]) -> EntityCorrector:
    # Checked here, a contradiction is reported with its files and lines.
    distinct = without_repeats(entries)
    corrector = cast(EntityCorrector, nlp.add_pipe(FACTORY))
    corrector.add_corrections(entry.to_dict() for entry in distinct)
    return corrector


def _check_output(output: Path, inputs: Sequence[Path]) -> None:
    target = output.resolve()
    for path in inputs:
        if target.is_relative_to(path.resolve()) or path.resolve().is_relative_to(target):
            raise NoisyNerError(f"{output} overlaps the input {path}. Choose a separate folder.")
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        return
    if not (target / STAMP).is_file():
        raise NoisyNerError(
            f"{output} exists, and `noisyner assemble` did not write it. Choose another folder."
        )
    if not is_unchanged(target / STAMP):
        raise NoisyNerError(
            f"{output} has been changed since `noisyner assemble` wrote it. Choose another "
            "folder, or delete it."
        )


@contextmanager
def _replacing(output: Path, source: Path) -> Iterator[Path]:
    """A copy of `source` that becomes `output` if the block succeeds."""
    target = output.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".noisyner-", dir=target.parent) as work:
        staged, earlier = Path(work, "new"), Path(work, "earlier")
        shutil.copytree(source, staged)
        # The source may be read-only, as an installed pipeline can be.
        for path in (staged, *staged.rglob("*")):
            path.chmod(path.stat().st_mode | stat.S_IWUSR)
        yield staged
        write_stamp(staged / STAMP)
        for file in filter(Path.is_file, staged.rglob("*")):
            with file.open("rb+") as stream:
                os.fsync(stream.fileno())
        try:
            if target.exists():
                target.rename(earlier)
            staged.rename(target)
        finally:
            if earlier.exists() and not target.exists():
                earlier.rename(target)
