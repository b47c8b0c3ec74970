import subprocess
import sys

import pytest
from spacy.util import load_config

from spacy_noisyner import api
from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.jobs.recipe_files import ROOT, read_recipe, recipe_names

DOCUMENTED = """
cnn cnn-small medical medical-crf medical-deep medical-lexicon medical-spans paper-conll03
paper-medical-bert paper-medical-bert-wwm paper-medical-roberta paper-medical-roberta-large
paper-medical-roberta-large-crf paper-ontonotes5 paper-twitter paper-webpage paper-wikigold plain
scdl scdl-crf-fgm
"""


def test_the_recipes_are_listed_without_importing_spacy():
    code = (
        "import sys, spacy_noisyner.jobs.recipe_files as r; print(*r.recipe_names(), *sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert set(DOCUMENTED.split()) <= set(printed)
    assert {"spacy", "thinc", "torch"}.isdisjoint(printed)


def test_a_variant_keeps_its_bases_values_and_replaces_a_block_whole():
    config = read_recipe("medical-spans")
    model = config["components"]["noisy_ner"]["model"]
    assert (model["lexicon"], model["encoder"]["encoder"]["layers"]) == (True, 8)
    assert model["head"]["@architectures"] == "spacy-noisyner.SpanHead.v1"
    assert "transition_rate_scale" not in model["head"]
    assert config["corpora"]["train"]["path"] == "${paths.train}"


def test_a_project_holds_every_recipe_whole(tmp_path):
    api.init(tmp_path)
    written = {path.stem: load_config(path) for path in (tmp_path / "configs").iterdir()}
    assert written == {name: read_recipe(name) for name in recipe_names()}


def test_a_variants_path_serves_in_a_checkout_only(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert read_recipe("configs/medical-spans.cfg") == read_recipe("medical-spans")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(NoisyNerError, match=r"no recipe 'configs/medical-spans\.cfg'.*quick, scdl"):
        read_recipe("configs/medical-spans.cfg")


def test_one_recipe_is_written_in_full_and_over_no_file(tmp_path):
    file = api.recipe("paper-twitter", tmp_path / "my.cfg")
    assert load_config(file) == read_recipe("paper-twitter")
    with pytest.raises(NoisyNerError, match="exists already"):
        api.recipe("plain", file)
