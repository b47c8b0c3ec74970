"""From paths in any supported format to Docs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import chain, islice
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..errors import NoisyNerError
from .account import Account, Cause
from .alignment import tidy_marks
from .docs import build_doc, set_marks, tokenise
from .files.archives import input_files
from .files.input_file import InputFile
from .formats import Format, choose_formats
from .language import looks_unspaced, token_gap
from .limits import MAX_TEXT_CHARS
from .mentions import find_mentions
from .offsets import OffsetReader
from .options import ReadOptions
from .origin import set_origin
from .progress import with_progress
from .records import SURROGATE, Place, Record, show
from .spelling import label_key, usual_labels
from .tokenizer import keep_tokenizer_linear
from .voting import ALONE, merge_sources

__all__ = ["ReadOptions", "companions", "count_doc", "read_docs", "read_sources", "read_texts"]

BROKEN_CHARACTER = Cause(
    "broken-character", "repaired", "record", "half a surrogate pair is replaced by U+FFFD"
)
LABELS_REPLACED = Cause(
    "labels-replaced", "dropped", "span", "the input's own labels are replaced", routine=True
)
LABEL_SPELLING = Cause(
    "label-spelling", "repaired", "span", "the label is another spelling of a commoner one"
)
WRONG_LANGUAGE = Cause(
    "language",
    "noted",
    "file",
    "the script has no spaces between words, but the language has; for Chinese pass --lang zh",
)

# How many records are read ahead, to find the usual spelling of each label.
_LOOK_AHEAD = 500


def read_docs(
    path: Path, nlp: Language, options: ReadOptions | None = None, account: Account | None = None
) -> Iterator[Doc]:
    """Stream the labelled Docs of a file, folder or zip archive."""
    return read_sources([path], nlp, options, account)


def read_sources(
    paths: Sequence[Path],
    nlp: Language,
    options: ReadOptions | None = None,
    account: Account | None = None,
) -> Iterator[Doc]:
    """Stream the Docs of several inputs. A text that more than one has is put to the vote."""
    account = account or Account()
    for record in _records(paths, nlp, options or ReadOptions(), account, labelled=True):
        yield count_doc(build_doc(record, nlp, account), account)


def read_texts(
    paths: Sequence[Path], nlp: Language, options: ReadOptions | None, account: Account
) -> Iterator[tuple[Record, Doc]]:
    """Stream Docs with every tag missing, each after the record that it is made from."""
    for path in paths:
        for record in _records([path], nlp, options or ReadOptions(), account, labelled=False):
            doc = tokenise(record, nlp)
            if record.doc is not None:
                set_marks(doc, [], complete=False)
                set_origin(doc, None)
            yield record, doc


def companions(path: Path, options: ReadOptions) -> list[Path]:
    """The other files that reading `path` would open, but for those inside a folder or zip."""
    found = [Path(options.text_file)] if options.text_file else []
    # Reading itself reports a fault.
    with suppress(NoisyNerError, OSError):
        if path.is_file() and path.suffix.lower() != ".zip":
            for file, format in choose_formats([InputFile(path, str(path), Vocab(), options)]):
                found += filter(None, [format.companion(file)])
    return [other for other in dict.fromkeys(found) if other != path]


def count_doc(doc: Doc, account: Account) -> Doc:
    account.texts += 1
    account.entities.update(span.label_ for span in doc.ents)
    return doc


def _records(
    paths: Sequence[Path], nlp: Language, options: ReadOptions, account: Account, labelled: bool
) -> Iterator[Record]:
    account.strict |= options.strict
    keep_tokenizer_linear(nlp)
    with ExitStack() as cleanup:
        inputs = []
        for path in paths:
            files = list(input_files(Path(path), nlp.vocab, options, account, cleanup))
            for file in files:
                file.wants_labels = labelled
            inputs.append((path, choose_formats(files)))
        formats = [format for _, files in inputs for _, format in files]
        records: Iterable[Record] = (
            record for path, files in inputs for record in _path_records(path, files)
        )
        if labelled:
            records = _with_usual_labels(iter(records), account)
        several_files = len(formats) > 1 and any(format.name != "text" for format in formats)
        if several_files or any(format.has_voices for format in formats):
            records = merge_sources(with_progress(records, "Reading"), nlp.vocab, account)
        yield from records


def _with_usual_labels(records: Iterator[Record], account: Account) -> Iterator[Record]:
    head = list(islice(records, _LOOK_AHEAD))
    counts = Counter(label for record in head for mark in record.marks for label in mark.labels)
    usual = usual_labels(counts)
    by_key = {label_key(label): spelling for label, spelling in usual.items()}
    for record in chain(head, records):
        for index, mark in enumerate(() if record.has_exact_labels else record.marks):
            for label in (label for label in mark.labels if label not in usual):
                usual[label] = by_key.setdefault(label_key(label), label)
            if others := [label for label in mark.labels if usual[label] != label]:
                account.add(LABEL_SPELLING, mark.place or record.place, others[0])
                labels = tuple(sorted({usual[label] for label in mark.labels}))
                record.marks[index] = mark._replace(labels=labels)
        yield record


def _path_records(path: Path, files: list[tuple[InputFile, Format]]) -> Iterator[Record]:
    is_empty = True
    for file, format in files:
        for record in _file_records(file, format):
            is_empty = False
            yield record
    if is_empty:
        raise Place(str(path)).error("holds no texts to read. Check the path, and --format.")


def _file_records(file: InputFile, format: Format) -> Iterator[Record]:
    account = file.account
    account.files[format.name] += 1
    offsets = None
    # Where a file is one text, it is the folder that stands for a source.
    is_one_text = format.is_one_text or (file.in_folder and format.name == "text")
    source = file.path.resolve().parent if is_one_text else file.path.resolve()
    for number, record in enumerate(format.read(file)):
        has_labels = bool(record.complete or record.marks)
        _check_text(record, account)
        record.starts_document |= number == 0 and file.in_folder and format.has_sentences
        # In a corpus of the shapes that we write, `mm` and `mM` are two labels and not a slip.
        is_quoted = all(mark.quote for mark in record.marks if len(mark.labels) == 1)
        is_our_jsonl = format.name == "jsonl" and is_quoted and not record.mentions
        record.has_exact_labels = is_our_jsonl or record.doc is not None
        if number == 0 and token_gap(file.vocab.lang) and looks_unspaced(record.text):
            account.add(WRONG_LANGUAGE, record.place, record.text[:20])
        spans = sum(bool(mark.labels) for mark in record.marks) + len(record.mentions)
        account.records += 1
        account.spans += spans
        if not file.wants_labels:
            if spans:
                account.add(LABELS_REPLACED, record.place, count=spans)
            record.marks, record.complete = [], False
        elif record.marks or record.mentions:
            if record.marks and record.unit:
                if offsets is None:
                    survey = with_progress(format.read(file.uncounted()), "Checking offsets")
                    offsets = OffsetReader(survey, file.options, account)
                record.marks = offsets.resolve(record)
            if record.mentions:
                record.marks = find_mentions(record, account)
            record.marks = tidy_marks(record, account)
        record.annotator = f"{source}:{record.annotator or record.voice or ''}"
        if record.voice is not None:
            record.voice = f"{source}:{record.voice}" if file.wants_labels or has_labels else ALONE
        yield record


def _check_text(record: Record, account: Account) -> None:
    if len(record.text) > MAX_TEXT_CHARS:
        raise record.place.error(
            f"the text {show(record.text[:40])} has {len(record.text):,} characters, past the "
            f"limit of {MAX_TEXT_CHARS:,}. Split it into shorter texts; in a column file, "
            "with a blank line after each sentence."
        )
    if SURROGATE.search(record.text):
        account.add(BROKEN_CHARACTER, record.place)
        record.text = SURROGATE.sub("\ufffd", record.text)
