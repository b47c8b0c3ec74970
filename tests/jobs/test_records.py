"""A name in one patient's record stays private, however many sentences that record has."""

import pytest
import spacy

from spacy_noisyner import api
from spacy_noisyner.corpus.passages import whole_records
from spacy_noisyner.training.corpus import create_corpus
from tests.corpus.support import language, save
from tests.marked import marked

SENTENCES = [f"Zorb\tB-PER\n{verb}\tO\n\n" for verb in ("ran", "sat", "left")]
CONLLU = "1\t{}" + "\t_" * 7 + "\tNER=B-PER\n\n"


def records_of(path):
    return whole_records(create_corpus(path)(language("en")))


def test_each_column_file_of_a_folder_is_one_record(tmp_path):
    save(tmp_path / "first.conll", "".join(SENTENCES))
    save(tmp_path / "second.conll", "Ann\tB-PER\n")
    assert list(map(len, records_of(tmp_path))) == [6, 1]


def test_each_document_of_a_conllu_file_is_one_record(tmp_path):
    ann, bo, cy = map(CONLLU.format, ("Ann", "Bo", "Cy"))
    file = save(tmp_path / "a.conllu", f"# newdoc id = a\n{ann}{bo}# newdoc id = b\n{cy}")
    assert records_of(file) == [("Ann", "Bo"), ("Cy",)]


def test_pseudo_labelled_sentences_stay_in_their_documents(tmp_path):
    teacher = spacy.blank("en")
    teacher.add_pipe("entity_ruler").add_patterns([{"label": "PER", "pattern": "Zorb"}])
    teacher.to_disk(tmp_path / "teacher")
    raw = save(tmp_path / "raw.conll", "".join(SENTENCES) + "-DOCSTART-\tO\n\nok\tO\n")
    api.self_train(
        [marked("[Ann|PER]"), marked("[Bo|PER]")],
        tmp_path / "run",
        unlabelled=raw,
        teacher=tmp_path / "teacher",
        recipe="cnn-small",
        overrides={"training.max_steps": 1},
    )
    assert list(map(len, records_of(tmp_path / "run/noisyner-data/train.spacy"))) == [1, 1, 6, 1]


@pytest.mark.parametrize(("dev", "expected"), [(None, ["Zorb"]), ([marked("[Zorb|PER] ran")], [])])
def test_a_dev_sentence_does_not_count_towards_an_entry(tmp_path, dev, expected):
    train = [marked(f"[Zorb|PER] {verb}") for verb in ("ran", "sat", "left")]
    api.convert([marked(doc.text) for doc in train], predictions := tmp_path / "found.spacy")
    result = api.corrections(train, tmp_path, predictions=predictions, dev=dev)
    assert [entry.text for entry in result.entries] == expected
