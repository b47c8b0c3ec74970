import shutil
from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin

from spacy_noisyner import api
from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.jobs.prepare import find_data_set
from spacy_noisyner.jobs.recipe_files import ROOT


def test_the_sample_is_labelled_from_its_terms_without_repairs_to_dev_or_test(tmp_path):
    files = find_data_set("sample", ROOT / "assets", "en")
    _, dev, test = api.prepare("sample", tmp_path, data_dir=ROOT / "assets")
    assert dev.account.changes() == test.account.changes() == []
    docs = list(DocBin().from_disk(tmp_path / "train.spacy").get_docs(spacy.blank("en").vocab))
    assert len(docs) == len(files.train.read_text(encoding="utf-8").splitlines())
    assert {span.label_ for doc in docs for span in doc.ents} == {"PERSON", "ORG", "LOC"}


def test_public_files_are_verified_before_use(tmp_path):
    with pytest.raises(NoisyNerError, match=r"dev\.json is missing.*assets --extra"):
        find_data_set("wikigold", tmp_path, "en")
    (tmp_path / "wikigold").mkdir()
    (tmp_path / "wikigold/dev.json").write_text("404: Not Found")
    with pytest.raises(NoisyNerError, match=r"dev\.json has the MD5 .*, not 7fae3f89"):
        find_data_set("wikigold", tmp_path, "en")


@pytest.mark.parametrize(
    ("name", "message"), [("wikigol", "no data set 'wikigol'"), ("cmedqaner", "is zh")]
)
def test_a_wrong_name_or_language_is_refused(name, message):
    with pytest.raises(NoisyNerError, match=message):
        find_data_set(name, Path("assets"), "en")


def test_a_project_is_never_written_over_another(tmp_path):
    api.init(tmp_path)
    shutil.rmtree(tmp_path / "configs")
    with pytest.raises(NoisyNerError, match=r"project\.yml exists already"):
        api.init(tmp_path)
    assert not (tmp_path / "configs").exists()
