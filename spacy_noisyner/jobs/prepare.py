"""The project's first step: a known data set, or the user's files, as DocBins."""

import hashlib
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path

import srsly

from ..corpus.options import NO_OPTIONS
from ..corpus.reading import ReadOptions
from ..errors import NoisyNerError, OutputError
from ..output import check
from .convert import convert
from .corpus_output import write_json
from .label import label
from .recipe_files import ROOT
from .results import CorpusResult
from .sources import Where, files_read, optional_path

SPLITS = ("train", "dev", "test")
RECORD = "prepared.json"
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
    dev: Path | None
    test: Path | None
    terms: Path | None = None


@dataclass(frozen=True)
class Prepared:
    """A folder that `prepare` wrote, and how its files were read."""

    folder: Path
    lang: str = "en"
    terms: str | None = None
    options: ReadOptions = NO_OPTIONS

    @classmethod
    def read(cls, folder: Path) -> "Prepared":
        if not (folder / "train.spacy").is_file():
            raise NoisyNerError(
                f"{folder} has no train.spacy. Check the dataset var, or run `convert` first."
            )
        if not (folder / RECORD).is_file():
            return cls(folder)
        record = srsly.read_json(folder / RECORD)
        return cls(folder, record["lang"], record["terms"], ReadOptions(**record["options"]))

    def split(self, name: str) -> Path | None:
        return path if (path := self.folder / f"{name}.spacy").is_file() else None


def find_data_set(name: str, data_dir: Path, lang: str) -> DataFiles:
    """The files of a known data set, once they have passed their checksums."""
    if name not in DATA_SETS:
        raise NoisyNerError(
            f"There is no data set '{name}'. Choose from {', '.join(DATA_SETS)}, or give your own "
            "train file."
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
    output: The folder for the files.
    data_dir: Where the known data sets lie.
    train: Your own training file.
    dev: Your own dev file, if you have one.
    test: Your own test file, if you have one.
    terms: A term list to label `train` from.
    lang: The language's code.
    options: How to read the files.
    """
    if train:
        files = DataFiles(Path(train), *map(optional_path, (dev, test, terms)))
    elif dev or test or terms:
        raise NoisyNerError("With files of your own, give the train file too.")
    else:
        files = find_data_set(dataset, Path(data_dir), lang)
    sources = {Path(output, f"{split}.spacy"): getattr(files, split) for split in SPLITS}
    for out, source in sources.items():
        if out.exists() and not source:
            raise OutputError(
                f"{out} is from an earlier run, and would be used. Give a {out.stem} file again, "
                "or delete it to go without."
            )
    check(files_read(astuple(files), options), files=[*sources, Path(output, RECORD)])
    jobs = {"train": partial(label, terms=files.terms)} if files.terms else {}
    results = [
        jobs.get(out.stem, convert)(source, out, lang=lang, options=options)
        for out, source in sources.items()
        if source
    ]
    record = {"lang": lang, "terms": files.terms and str(files.terms), "options": options.given()}
    write_json(Path(output, RECORD), record)
    return results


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
