"""`corrections`: from a training set and its out-of-fold predictions to dictionaries."""

from pathlib import Path

from ..corpus.account import Account
from ..corpus.language import blank_language
from ..corpus.options import NO_OPTIONS, ReadOptions
from ..corrections.consistency import Consistency
from ..corrections.deriving import Thresholds, derive_corrections
from ..corrections.evidence import count_usage, pair_up
from ..corrections.folder import refuse_to_overwrite, write_derived
from ..log import logger, showing_log
from ..output import check
from .results import CorrectionsResult
from .sources import Source, Where, as_paths, files_read, options_for_predictions, read_labelled


@showing_log()
def corrections(
    train: Source,
    output: Where,
    *,
    predictions: Source,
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
    folder, sides = Path(output), []
    with as_paths(train) as [labelled], as_paths(predictions) as [predicted]:
        check(files_read([labelled, predicted], options), folders=[folder])
        if not overwrite:
            refuse_to_overwrite(folder)
        nlp = blank_language(lang)
        for path, own in (
            (labelled, options),
            (predicted, options_for_predictions(predicted, options)),
        ):
            sides.append(read_labelled(path, nlp, own, account := Account()))
            logger.info(f"{path}: {account.summary()}")
    samples = pair_up(sides[0], sides[1], str(labelled), str(predicted))
    usage = count_usage(samples)
    entries = derive_corrections(samples, usage, thresholds, exact=exact)
    if kept := write_derived(folder, entries):
        logger.info(f"The tables that had been edited are now in {kept}")
    logger.info(Consistency.of(usage).summary())
    return CorrectionsResult(folder, entries)
