"""The project's first step: a known data set, or the user's files, as three DocBins."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import srsly

from ..corpus.account import Account
from ..corpus.language import blank_language
from ..corpus.reading import ReadOptions, read_docs
from ..corpus.writing import write_docs
from ..errors import NoisyNerError
from ..sources.terms import TermMatcher, TermReport, label_texts
from .template import ROOT

SPLITS = ("train", "dev", "test")
BOND_FILES = ("train.json", "dev.json", "test.json")
# The language, then the files to train, choose and test on, then the term list for raw text.
DATA_SETS = {
    "sample": ("en", "train.txt", "dev.jsonl", "test.jsonl", "terms.csv"),
    "medical-sample": ("zh", "train.jsonl", "dev.jsonl", "test.jsonl"),
    "wikigold": ("en", *BOND_FILES),
    "webpage": ("en", *BOND_FILES),
    "twitter": ("en", *BOND_FILES),
    "conll03": ("en", "train_label_dist.txt", "valid_label_true.txt", "test_label_true.txt"),
    "bc5cdr": ("en", "train_raw.txt", "dev.conll", "test.conll", "dict_core.txt"),
    "cmedqaner": ("zh", "train.txt", "dev.txt", "test.txt"),
}


@dataclass(frozen=True)
class DataFiles:
    train: Path
    dev: Path
    test: Path
    terms: Path | None = None


def find_data_set(name: str, data_dir: Path, lang: str) -> DataFiles:
    """The files of a known data set, once they have passed their checksums."""
    if name not in DATA_SETS:
        raise NoisyNerError(
            f"There is no data set '{name}'. Choose from {', '.join(DATA_SETS)}, or give your own "
            "train, dev and test files."
        )
    its_lang, *file_names = DATA_SETS[name]
    if lang != its_lang:
        raise NoisyNerError(f"The language of {name} is {its_lang}. Set lang to that, not {lang}.")
    _verify_assets(name, data_dir)
    paths = [data_dir / name / file_name for file_name in file_names]
    for path in paths:
        if not path.is_file():
            raise NoisyNerError(f"{path} is missing, and is no download. Put your own copy there.")
    return DataFiles(*paths)


def prepare_corpus(
    files: DataFiles, folder: Path, lang: str, options: ReadOptions | None = None
) -> Iterator[tuple[Path, str]]:
    """Write train.spacy, dev.spacy and test.spacy, and yield the account of each."""
    nlp = blank_language(lang)
    for split, path in zip(SPLITS, (files.train, files.dev, files.test), strict=True):
        account, report = Account(), None
        if split == "train" and files.terms:
            matcher = TermMatcher.from_paths([files.terms], nlp, options, account)
            report = TermReport(matcher)
            docs = label_texts(
                [path], matcher, nlp, options=options, account=account, report=report
            )
        else:
            docs = read_docs(path, nlp, options, account)
        write_docs(docs, folder / f"{split}.spacy", account=account)
        yield path, "\n".join(part.summary() for part in (account, report) if part)


def _verify_assets(name: str, data_dir: Path) -> None:
    # `spacy project assets` succeeds even when a download fails or its checksum is wrong.
    for asset in srsly.read_yaml(ROOT / "project.yml")["assets"]:
        relative = Path(asset["dest"]).relative_to("assets")
        if relative.parts[0] != name:
            continue
        path = data_dir / relative
        if not path.is_file():
            raise NoisyNerError(
                f"{path} is missing. Run `spacy project assets --extra`, or set data_dir to the "
                f"folder that holds {relative}."
            )
        found = hashlib.md5(path.read_bytes(), usedforsecurity=False).hexdigest()
        if found != asset["checksum"]:
            raise NoisyNerError(
                f"{path} has the MD5 {found}, not {asset['checksum']}. Delete it, and run "
                "`spacy project assets --extra` again."
            )
