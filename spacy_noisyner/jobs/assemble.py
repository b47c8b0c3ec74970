"""`assemble`: a copy of a pipeline with correction dictionaries or a term list, to package."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import cast

from spacy.language import Language
from spacy.tokens import Doc

from ..corpus.account import Account, plural, printable
from ..corpus.docs import model_input
from ..corpus.options import NO_OPTIONS, ReadOptions
from ..corrections.entries import FIELDS, without_repeats
from ..corrections.folder import read_corrections
from ..corrections.shipping import choose_shipment
from ..log import logger, showing_log
from ..pipeline import term_linker
from ..pipeline.entity_corrector import FACTORY, EntityCorrector
from ..scoring.scores import score_entities
from ..sources.terms import TermIndex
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
    corrections: Where | None = None,
    terms: Where | Iterable[Where] | None = None,
    dev: Source | None = None,
    encoding: str | None = None,
    options: ReadOptions = NO_OPTIONS,
) -> PipelineResult:
    """Copy a pipeline, and add correction dictionaries, a term list that gives IDs, or both.

    model: A pipeline's folder or name.
    output: The folder for the copy.
    corrections: A folder or zip of dictionaries.
    terms: A term list, or several. Whoever has the copy can read its names and IDs.
    dev: Clean labels. Derived entries are left out if they lower the score on these.
    encoding: That of the dictionaries and `dev`, if it is not UTF-8.
    options: How to read the term lists.
    """
    dictionaries, for_dev = optional_path(corrections), ReadOptions(encoding=encoding)
    with as_paths(dev or None) as dev_files, as_paths(terms or None) as lists:
        inputs = [*files_read([dictionaries, *dev_files], for_dev), *lists]
        copy = PipelineCopy(model, output, ".noisyner-assembled", inputs)
        gold = [d for path in dev_files for d in read_labelled(path, copy.nlp, for_dev, Account())]
    if dictionaries:
        _add_dictionaries(copy.nlp, dictionaries, encoding, gold)
    if lists:
        _add_term_lists(copy.nlp, lists, options)
    if not (dictionaries or lists):
        logger.info("No corrections or terms were given, so the pipeline is unchanged.")
    return copy.write()


def _add_term_lists(nlp: Language, lists: Sequence[Path], options: ReadOptions) -> None:
    account = Account()
    index = TermIndex.from_paths(lists, nlp, options, account)
    for name in (replaced := _made_by(nlp, term_linker.FACTORY)):
        nlp.remove_pipe(name)
    cast(term_linker.TermLinker, nlp.add_pipe(term_linker.FACTORY)).index = index
    lines = [f"Packed {plural(len(index.terms), 'term')}. Whoever has the pipeline can read them."]
    lines += [f"They replace those of the pipeline's own '{name}'." for name in replaced]
    logger.info("\n".join([*lines, *account.changes()]))


def _made_by(nlp: Language, factory: str) -> list[str]:
    return [name for name, own in nlp.pipe_factories.items() if own == factory]


def _add_dictionaries(
    nlp: Language, folder: Path, encoding: str | None, dev: Sequence[Doc]
) -> None:
    account = Account()
    entries = read_corrections(folder, nlp.vocab, encoding, account)
    replaced = _made_by(nlp, FACTORY)
    for name in replaced:
        nlp.remove_pipe(name)
    known = {label for labels in nlp.pipe_labels.values() for label in labels}
    examples = examples_of(nlp.pipe, dev, "Scoring", lambda doc: model_input(doc, vocab=nlp.vocab))
    entries, notes = choose_shipment(entries, examples, score_entities)
    # A linker must see the entities as they are corrected.
    linker = next(iter(_made_by(nlp, term_linker.FACTORY)), None)
    corrector = cast(EntityCorrector, nlp.add_pipe(FACTORY, before=linker))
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
