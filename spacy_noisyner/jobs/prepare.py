"""The project's first step: a known data set, or the user's files, as three DocBins."""

import hashlib
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path

import srsly

from ..corpus.options import NO_OPTIONS
from ..corpus.reading import ReadOptions
from ..errors import NoisyNerError
from ..output import check
from .convert import convert, label
from .recipe_files import ROOT
from .results import CorpusResult
from .sources import Where, files_read, optional_path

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


def prepare(
    dataset: str,
    output: Where,
    *,
    data_dir: Where = "assets",
    train: Where | None = None,
    dev: Where | None = None,
    test: Where | None = None,
    terms: Where | None = None,
    lang: str = "en",
    options: ReadOptions = NO_OPTIONS,
) -> list[CorpusResult]:
    """Write train.spacy, dev.spacy and test.spacy: the first step of project.yml.

    dataset: The name of a known data set, or any name with files of your own.
    output: The folder for the three files.
    data_dir: Where the known data sets lie.
    train: Your own training file.
    dev: Your own dev file.
    test: Your own test file.
    terms: A term list to label `train` from.
    lang: The language's code.
    options: How to read the files.
    """
    if train and dev and test:
        files = DataFiles(Path(train), Path(dev), Path(test), optional_path(terms))
    elif train or dev or test or terms:
        raise NoisyNerError(
            "With your own files, the project needs all of train, dev and test. "
            "`noisyner train` needs only the first."
        )
    else:
        files = find_data_set(dataset, Path(data_dir), lang)
    first, *others = outputs = [Path(output, f"{split}.spacy") for split in SPLITS]
    check(files_read(astuple(files), options), files=outputs)
    job = partial(label, terms=files.terms) if files.terms else convert
    return [job(files.train, first, lang=lang, options=options)] + [
        convert(path, out, lang=lang, options=options)
        for path, out in zip((files.dev, files.test), others, strict=True)
    ]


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
