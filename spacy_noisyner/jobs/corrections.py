"""From a training file and its out-of-fold predictions to a folder of dictionaries."""

from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ..corpus.account import Account
from ..corpus.reading import ReadOptions, read_docs
from ..corrections.consistency import Consistency
from ..corrections.deriving import Counted, Thresholds, derive_corrections
from ..corrections.evidence import count_usage, pair_up
from ..corrections.folder import refuse_to_overwrite, write_derived
from ..errors import NoisyNerError


def write_dictionaries(
    train: Path,
    predictions: Path,
    output: Path,
    nlp: Language,
    *,
    thresholds: Thresholds,
    options: ReadOptions,
    accounts: tuple[Account, Account],
    exact: bool = False,
    overwrite: bool = False,
) -> tuple[Counted, Consistency]:
    if output.exists() and not output.is_dir():
        raise NoisyNerError(f"{output} is a file. Name a folder for the dictionaries.")
    if not overwrite:
        refuse_to_overwrite(output)
    gold = _read_labelled(train, nlp, options, accounts[0])
    # A DocBin needs no reading flags, and those meant for the training file would misread it.
    if predictions.suffix == ".spacy":
        options = ReadOptions(strict=options.strict)
    predicted = _read_labelled(predictions, nlp, options, accounts[1])
    samples = pair_up(gold, predicted, str(train), str(predictions))
    usage = count_usage(samples)
    entries = derive_corrections(samples, usage, thresholds, exact=exact)
    write_derived(output, entries)
    return entries, Consistency.of(usage)


def _read_labelled(path: Path, nlp: Language, options: ReadOptions, account: Account) -> list[Doc]:
    docs = list(read_docs(path, nlp, options, account))
    if not any(doc.has_annotation("ENT_IOB") for doc in docs if len(doc)):
        raise NoisyNerError(f"{path} has no labels to compare. Give a labelled file.")
    return docs
