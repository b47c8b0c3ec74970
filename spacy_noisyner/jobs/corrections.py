"""`corrections`: from a training set and its out-of-fold predictions to dictionaries."""

from itertools import chain
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ..corpus.account import Account, plural
from ..corpus.copies import Copies
from ..corpus.language import blank_language
from ..corpus.options import NO_OPTIONS, ReadOptions
from ..corrections.consistency import Consistency
from ..corrections.deriving import Thresholds, derive_corrections
from ..corrections.entries import FIELDS
from ..corrections.evidence import count_usage, pair_up
from ..corrections.folder import MANIFEST, all_tables, refuse_to_overwrite, write_derived
from ..log import logger, showing_log
from ..output import check
from .results import CorrectionsResult
from .sources import Source, Where, as_paths, files_read, read_labelled


@showing_log()
def corrections(
    train: Source,
    output: Where,
    *,
    predictions: Source,
    dev: Source | None = None,
    lang: str = "en",
    min_count: int | None = None,
    min_share: float | None = None,
    exact: bool = False,
    overwrite: bool = False,
    options: ReadOptions = NO_OPTIONS,
) -> CorrectionsResult:
    """Derive the wrong, redundant and missing dictionaries for `entity_corrector`.

    train: The labelled training set: a file, folder or zip, or Docs.
    output: The folder for the dictionaries.
    predictions: Out-of-fold predictions for the same texts.
    dev: The set that `assemble` will try the entries on. Its sentences give no entry.
    lang: The language's code.
    min_count: The mentions that must be labelled as an entry says.
    min_share: The share of an entry's mentions, and of its changes, that must be right.
    exact: Also let each consistently labelled string overrule the model.
    overwrite: Move dictionaries that have been edited to a subfolder, and write new ones.
    options: How to read the files.
    """
    thresholds = Thresholds(
        Thresholds.min_count if min_count is None else min_count,
        Thresholds.min_share if min_share is None else min_share,
    )
    folder = Path(output)
    with (
        as_paths(train) as [labelled],
        as_paths(predictions) as [predicted],
        as_paths(dev) as dev_files,
    ):
        tables = {folder / f"{kind}.csv" for kind in FIELDS} | {*all_tables(folder)}
        inputs = files_read([labelled, predicted, *dev_files], options)
        check(inputs, files=[*tables, folder / MANIFEST])
        if not overwrite:
            refuse_to_overwrite(folder)
        nlp = blank_language(lang)
        docs = _read(labelled, nlp, options)
        found, *held_back = (
            _read(path, nlp, options.for_second_file(path.name)) for path in (predicted, *dev_files)
        )
    copies = Copies(chain(*held_back))
    pairs = zip(pair_up(docs, found, str(labelled), str(predicted)), docs, strict=True)
    samples = [sample for sample, doc in pairs if not copies.are_in(doc)]
    if n_left_out := len(docs) - len(samples):
        logger.info(f"Left out {plural(n_left_out, 'text')} with a sentence of the dev set.")
    usage = count_usage(samples)
    entries = derive_corrections(samples, usage, thresholds, exact=exact)
    if kept := write_derived(folder, entries):
        logger.info(f"The tables that had been edited are now in {kept}")
    logger.info(Consistency.of(usage).summary())
    return CorrectionsResult(folder, entries)


def _read(path: Path, nlp: Language, options: ReadOptions) -> list[Doc]:
    docs = read_labelled(path, nlp, options, account := Account())
    logger.info(f"{path}: {account.summary()}")
    return docs
