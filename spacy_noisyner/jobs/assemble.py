"""`assemble`: a copy of a pipeline with correction dictionaries, ready for `spacy package`."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

from spacy.language import Language
from spacy.tokens import Doc

from ..corpus.account import Account, printable
from ..corpus.docs import model_input
from ..corpus.options import ReadOptions
from ..corrections.entries import FIELDS, without_repeats
from ..corrections.folder import read_corrections
from ..corrections.shipping import choose_shipment
from ..log import logger, showing_log
from ..pipeline.entity_corrector import FACTORY, EntityCorrector
from ..scoring.scores import score_entities
from ..training.selection import META_KEY
from .copying import PipelineCopy
from .results import PipelineResult
from .sources import Source, Where, as_paths, files_read, optional_path, read_labelled
from .systems import examples_of


@showing_log()
def assemble(
    model: Where,
    output: Where,
    *,
    corrections: Where | None,
    dev: Source | None = None,
    encoding: str | None = None,
) -> PipelineResult:
    """Copy a pipeline, and add correction dictionaries as its last component.

    model: A pipeline's folder or name.
    output: The folder for the copy.
    corrections: A folder or zip of dictionaries, or None.
    dev: Clean labels. Derived entries are left out if they lower the score on these.
    encoding: The files' encoding, if it is not UTF-8.
    """
    dictionaries, options = optional_path(corrections), ReadOptions(encoding=encoding)
    with as_paths(dev or None) as dev_files:
        inputs = files_read([dictionaries, *dev_files], options)
        copy = PipelineCopy(model, output, ".noisyner-assembled", inputs)
        gold = [d for path in dev_files for d in read_labelled(path, copy.nlp, options, Account())]
    if dictionaries:
        _add_dictionaries(copy.nlp, dictionaries, encoding, gold)
    else:
        logger.info("No corrections were given, so the pipeline is unchanged.")
    return copy.write()


def _add_dictionaries(
    nlp: Language, folder: Path, encoding: str | None, dev: Sequence[Doc]
) -> None:
    account = Account()
    entries = read_corrections(folder, nlp.vocab, encoding, account)
    replaced = [name for name, factory in nlp.pipe_factories.items() if factory == FACTORY]
    for name in replaced:
        nlp.remove_pipe(name)
    known = {label for labels in nlp.pipe_labels.values() for label in labels}
    examples = examples_of(nlp.pipe, dev, "Scoring", lambda doc: model_input(doc, vocab=nlp.vocab))
    entries, notes = choose_shipment(entries, examples, score_entities)
    corrector = cast(EntityCorrector, nlp.add_pipe(FACTORY))
    # Checked here, a contradiction is reported with its files and lines.
    corrector.add_corrections(entry.to_dict() for entry in without_repeats(entries))
    if (scores := nlp.meta.pop("performance", None)) and not replaced:
        nlp.meta.setdefault(META_KEY, {})["performance_before_corrections"] = scores

    kinds = [entry["kind"] for entry in corrector.corrections]
    lines = [f"Entries: {', '.join(f'{kind} {kinds.count(kind):,}' for kind in FIELDS)}.", *notes]
    lines += [f"They replace those of the pipeline's own '{name}'." for name in replaced]
    logger.info("\n".join([*lines, *account.changes()]))
    if strange := [label for label in corrector.labels if label not in known]:
        logger.warning(
            f"Warning: the pipeline has no label {printable(', '.join(strange))}. "
            f"Check the spelling against its own: {printable(', '.join(sorted(known))) or 'none'}."
        )
