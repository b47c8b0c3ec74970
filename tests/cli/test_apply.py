import numpy
import pytest
import spacy
from spacy.tokens import DocBin

from spacy_noisyner.cli.apply import apply
from spacy_noisyner.data.predicting import labelled_by
from spacy_noisyner.data.writing import write_docs
from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.workflows import apply as workflow
from tests.data.support import EXPORTS, labelled, read, run, save


def save_ruler(folder, label):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": label, "pattern": "cough"}])
    nlp.to_disk(folder)


def test_help_has_an_example():
    assert "noisyner apply model/model-best" in run(apply, "--help")


def test_predictions_replace_the_inputs_labels(tmp_path):
    save_ruler(tmp_path / "model", "SIGN")
    write_docs(read(EXPORTS / "columns.conll")[0], tmp_path / "in.spacy")
    for path in (EXPORTS / "prodigy.jsonl", tmp_path / "in.spacy"):
        output = run(apply, tmp_path / "model", path, "-o", tmp_path / "out.jsonl")
        assert labelled(tmp_path / "out.jsonl") == [
            "Take aspirin for a dry [cough|SIGN]",
            "Rest at home",
        ]
        assert "Entities: SIGN 1." in output


def test_a_missing_model_is_one_message(tmp_path):
    with pytest.raises(NoisyNerError, match="Cannot load the pipeline"):
        run(apply, tmp_path / "none", EXPORTS / "columns.conll", "-o", tmp_path / "out.jsonl")


@pytest.fixture
def tagged(tmp_path, monkeypatch):
    """The texts that the pipeline in tmp_path/model has been given. It fails once on "stop"."""
    monkeypatch.setattr(workflow, "WORDS_IN_SHARD", 4)
    save_ruler(tmp_path / "model", "SIGN")
    texts = []

    def watched(nlp, docs):
        for doc in labelled_by(nlp, docs):
            texts.append(doc.text)
            if texts.count("stop now") == 1 and doc.text == "stop now":
                raise OSError("stopped")
            yield doc

    monkeypatch.setattr(workflow, "labelled_by", watched)
    return texts


def test_a_stopped_run_resumes_where_it_was(tagged, tmp_path):
    lines = ["a cough", "b cough", "c cough", "stop now", "a cough", "b cough"]
    rows = [{"text": text, "meta": {"id": 2**70}} for text in lines]
    command = [tmp_path / "model", save(tmp_path / "in.jsonl", rows), "-o", tmp_path / "out.jsonl"]
    with pytest.raises(OSError, match="stopped"):
        run(apply, *command)
    assert not (tmp_path / "out.jsonl").exists()

    output = run(apply, *command)

    assert tagged == [*lines[:4], *lines[2:4]]
    assert "Resumed" in output and "6 texts. Entities: SIGN 5." in output
    assert labelled(tmp_path / "out.jsonl") == [t.replace("cough", "[cough|SIGN]") for t in lines]
    assert (tmp_path / "out.jsonl").read_text().count(str(2**70)) == 6
    assert {path.name for path in tmp_path.iterdir()} == {"model", "in.jsonl", "out.jsonl"}


def test_another_model_or_text_is_tagged_afresh(tagged, tmp_path):
    texts = save(tmp_path / "in.txt", "a cough\nb cough\nstop now\n")
    command = [tmp_path / "model", texts, "-o", tmp_path / "out.jsonl"]
    with pytest.raises(OSError, match="stopped"):
        run(apply, *command)
    save_ruler(tmp_path / "model", "OTHER")
    assert "Entities: OTHER 2." in run(apply, *command)

    tagged.clear()
    with pytest.raises(OSError, match="stopped"):
        run(apply, *command)
    save(texts, "a cough\nb sneeze\nstop now\n")
    assert "Entities: OTHER 1." in run(apply, *command)


def test_a_run_that_tags_nothing_leaves_nothing(tagged, tmp_path):
    with pytest.raises(NoisyNerError, match="no writer"):
        run(apply, tmp_path / "model", EXPORTS / "columns.conll", "-o", tmp_path / "new/out.pdf")
    assert (tagged, list(tmp_path.iterdir())) == ([], [tmp_path / "model"])


def test_user_data_that_cannot_be_kept_is_counted(tmp_path):
    save_ruler(tmp_path / "model", "SIGN")
    doc = spacy.blank("en")("a cough")
    doc.user_data["vector"] = numpy.zeros(2)
    DocBin(docs=[doc], store_user_data=True).to_disk(tmp_path / "in.spacy")
    command = [tmp_path / "model", tmp_path / "in.spacy", "-o"]
    assert "Not written, 1 value" in run(apply, *command, tmp_path / "out.spacy")
    with pytest.raises(NoisyNerError, match="inside the pipeline's folder"):
        run(apply, *command, tmp_path / "model/out.spacy")
