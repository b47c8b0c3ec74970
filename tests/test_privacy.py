"""Nothing that is planted in the data, and no path, reaches the wheel of any job's pipeline."""

import io
import json
import re
import shutil
import sys
import zipfile
import zlib
from contextlib import chdir, suppress

import pytest
import spacy
import srsly
from setuptools import build_meta
from spacy.cli.package import package
from spacy.cli.train import train as spacy_train
from spacy.strings import hash_string

from spacy_noisyner import api
from spacy_noisyner.jobs.recipe_files import recipe_text
from tests import toy

FOLDER = "ward-seventeen"
PLANTED = {
    "train": ["Zorblax", "4407193358", "quill@clinic.example", "/home/vasquine/notes", "欧阳翊翾"],
    "dev": ["Yandermoth", "5518204469", "C:\\Users\\ilverton"],
    "clean": ["Xanthrope", "6629315570", "/srv/oskarbury"],
    "unlabelled": ["Wexmoorly", "7730426681", "/mnt/tremaddock"],
}
WORDS = [word for words in PLANTED.values() for word in words]
# The tokenizer splits a path.
SECRETS = [max(re.split(r"[/\\]", word), key=len) for word in WORDS]
LEXICON = {
    "training.max_epochs": 2,
    "training.eval_frequency": 100,
    "components.noisy_ner.model.lexicon": True,
    "components.noisy_ner.model.encoder.trainable_layers": 1,
}
STOCK = {"training.max_steps": 2, "training.eval_frequency": 2}
JOBS = [
    *("train", "crossval", "assemble", "self-train", "distill", "ensemble", "quantize"),
    *("spacy train", "spacy train cnn"),
]


def records(name, n_others):
    """Each planted word is a name, many times over, in one record that is cut into passages."""
    rows = []
    for doc in toy.toy_docs(n_others, seed=len(name)):
        spans = [{"start": s.start_char, "end": s.end_char, "label": s.label_} for s in doc.ents]
        rows.append({"text": doc.text, "spans": spans})
    text, spans = "", []
    for filler in toy.FILLERS[:4]:
        for word in PLANTED[name]:
            text += f"{name} {filler} "
            spans.append({"start": len(text), "end": len(text) + len(word), "label": "PER"})
            text += f"{word} . " + "ok " * 12
    return [*rows, {"text": text, "spans": spans}]


@pytest.fixture(scope="module")
def home(tmp_path_factory, bert, trained):
    """The user's files. `leaky` is a pipeline as spaCy saves it, and as the first release did."""
    home = tmp_path_factory.mktemp("home") / FOLDER
    shutil.copytree(bert, home / "encoder")
    for name, n_others in {"train": 47, "dev": 7, "clean": 7, "unlabelled": 7}.items():
        srsly.write_jsonl(home / f"{name}.jsonl", records(name, n_others))
    trained.to_disk(home / "leaky")
    settings = {"components.noisy_ner.model.encoder.name": str(home / "encoder")}
    nlp = spacy.load(home / "leaky", config=settings | {"paths.dev": str(home / "dev.jsonl")})
    nlp.meta["noisyner"] = {"encoder": str(home / "encoder")}
    nlp(" ".join(WORDS))
    nlp.to_disk(home / "leaky")
    return home


@pytest.fixture(scope="module")
def pipelines(home):
    train, dev, clean, unlabelled = (home / f"{name}.jsonl" for name in PLANTED)
    leaky, encoder = home / "leaky", str(home / "encoder")
    settings = {"dev": dev, "encoder": encoder, "overrides": LEXICON}
    scdl = {"training.before_update.peer.lexicon": True, "training.before_update.warmup_epochs": 1}
    scdl = settings | {"overrides": LEXICON | scdl}
    made = {
        "train": api.train(train, home / "train", clean=clean, noise="missing", **scdl),
        "crossval": api.crossval(train, home / "folds", recipes=["plain"], folds=2, **settings),
        "self-train": api.self_train(
            train, home / "self", unlabelled=unlabelled, teacher=leaky, recipe="plain", **settings
        ),
        "distill": api.distill(
            leaky, train, home / "small", unlabelled=unlabelled, dev=dev, overrides=STOCK
        ),
        "ensemble": api.ensemble([leaky, shutil.copytree(leaky, home / "twin")], home / "voted"),
        "quantize": api.quantize(leaky, home / "int8"),
    }
    predictions = home / "folds/out-of-fold.spacy"
    api.corrections(train, home / "tables", predictions=predictions, min_count=1, exact=True)
    made["assemble"] = api.assemble(leaky, home / "corrected", corrections=home / "tables")
    folders = {job: result.path for job, result in made.items()}

    paths = {"paths.train": str(train), "paths.dev": str(dev)}
    plain = {"paths.clean": str(clean), "components.noisy_ner.model.encoder.name": encoder}
    for job, recipe, own in [("spacy train", "plain", LEXICON | plain), (JOBS[-1], "cnn", {})]:
        (home / "recipe.cfg").write_text(recipe_text(recipe), encoding="utf-8")
        spacy_train(home / "recipe.cfg", home / recipe, overrides=paths | own | STOCK)
        folders[job] = home / recipe / "model-best"
    return folders


def wheel_of(pipeline, folder):
    package(pipeline, folder, create_sdist=False)
    (project,) = folder.iterdir()
    # spaCy's own build would first install setuptools in a new environment.
    with chdir(project):
        build_meta.build_wheel(str(folder))
    (wheel,) = folder.glob("*.whl")
    return wheel.read_bytes()


def unpacked(name, data):
    yield name, name.encode() + data
    if zipfile.is_zipfile(stream := io.BytesIO(data)):
        with zipfile.ZipFile(stream) as archive:
            for member in archive.namelist():
                yield from unpacked(member, archive.read(member))
    with suppress(zlib.error):
        yield from unpacked(name, zlib.decompress(data, wbits=47))  # Either zlib or gzip.


def forms_of(secret):
    for text in {secret, secret.lower(), json.dumps(secret)[1:-1]}:
        yield from map(text.encode, ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "gb18030"))
    yield from (str(key := hash_string(secret)).encode(), key.to_bytes(8, "big"))
    yield key.to_bytes(8, "little")


def leaks(pipeline, home, folder):
    secrets = [*SECRETS, FOLDER, str(home.parents[1]), sys.prefix]
    forms = {form: secret for secret in secrets for form in forms_of(secret)}
    return {
        (name.rpartition("/")[2], secret)
        for name, data in unpacked("", wheel_of(pipeline, folder))
        for form, secret in forms.items()
        if form in data
    }


def test_the_search_finds_what_spacy_itself_saves(home, tmp_path):
    found = leaks(home / "leaky", home, tmp_path)
    assert found >= {("config.cfg", FOLDER), ("meta.json", FOLDER)}
    assert found >= {("strings.json", secret) for secret in SECRETS}


@pytest.mark.parametrize("job", JOBS)
def test_the_wheel_holds_nothing_private(pipelines, home, tmp_path, job):
    assert leaks(pipelines[job], home, tmp_path) == set()


def test_the_wheel_of_a_review_holds_nothing_private(home, tmp_path):
    with api.Review(home / "train.jsonl", home / "review", encoder=home / "encoder") as review:
        review.try_text(" ".join(WORDS))
        review.answer(review.next())
        pipeline = review.finish().path
    assert leaks(pipeline, home, tmp_path) == set()


@pytest.mark.parametrize("job", ["train", "crossval", "self-train", "spacy train"])
def test_a_lexicon_confirms_no_guess_at_a_rare_name(pipelines, job):
    nlp = spacy.load(pipelines[job])
    for tagger in nlp.pipeline[0][1].taggers:
        guesses = (tuple(token.text for token in nlp.make_doc(word)) for word in ["Ann", *WORDS])
        assert [guess for guess in guesses if guess in tagger.lexicon] == [("Ann",)]


def test_the_dictionaries_keep_a_common_name(pipelines):
    entries = spacy.load(pipelines["assemble"]).get_pipe("entity_corrector").corrections
    assert "Ann" in {entry["text"] for entry in entries}
