import numpy
import pytest
import spacy
from spacy.tokens import DocBin, Span

from spacy_noisyner.cli.apply import apply
from spacy_noisyner.corpus.predicting import labelled_by
from spacy_noisyner.corpus.writing import write_docs
from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.jobs import apply as workflow
from tests.corpus.support import EXPORTS, labelled, read, run, save, span_row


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


def test_a_stopped_table_resumes_with_another_list(tagged, tmp_path):
    texts = save(tmp_path / "in.txt", "a cough\nb cough\nstop now\n")
    terms = save(tmp_path / "SIGN.csv", "id,name\n01,cough\n")
    command = [tmp_path / "model", texts, "--terms", terms, "-o", tmp_path / "out.csv"]
    with pytest.raises(OSError, match="stopped"):
        run(apply, *command)
    save(terms, "id,name\n02,cough\n")
    assert "Resumed" in run(apply, *command)
    assert "02,cough,SIGN,2,2" in (tmp_path / "out-counts.csv").read_text(encoding="utf-8")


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
    output = run(apply, *command, tmp_path / "out.spacy")
    assert "Not written, 1 value" in output and "in.spacy ('vector')" in output
    with pytest.raises(NoisyNerError, match="inside the input"):
        run(apply, *command, tmp_path / "model/out.spacy")


def test_raw_records_with_the_same_text_are_all_kept(tmp_path):
    save_ruler(tmp_path / "model", "SIGN")
    for number in (1, 2):
        save(tmp_path / f"raw/{number}.jsonl", [{"id": number, "text": "a cough"}])
        save(tmp_path / f"voted/{number}.jsonl", [span_row("a cough", (0, 1, "X"))])
    run(apply, tmp_path / "model", tmp_path / "raw", "-o", tmp_path / "raw.jsonl")
    assert labelled(tmp_path / "raw.jsonl") == ["a [cough|SIGN]"] * 2
    output = run(apply, tmp_path / "model", tmp_path / "voted", "-o", tmp_path / "voted.jsonl")
    assert "Result: 1 text" in output and "several sources have this text" in output


def test_a_new_entity_does_not_take_the_ids_of_an_old_one(tmp_path):
    save_ruler(tmp_path / "model", "SIGN")
    doc = spacy.blank("en")("a cough")
    doc.ents = [Span(doc, 0, 2, "OLD", kb_id="Q1", span_id="old")]
    DocBin(docs=[doc]).to_disk(tmp_path / "in.spacy")
    run(apply, tmp_path / "model", tmp_path / "in.spacy", "-o", tmp_path / "out.spacy")
    (tagged,), _ = read(tmp_path / "out.spacy")
    assert [(t.ent_type_, t.ent_id, t.ent_kb_id) for t in tagged] == [("", 0, 0), ("SIGN", 0, 0)]


def test_confidence_reaches_the_output(trained, tmp_path):
    trained.to_disk(tmp_path / "model")
    text = "we met Bob Lee in Rome"
    run(apply, tmp_path / "model", save(tmp_path / "in.txt", text), "-o", tmp_path / "out.spacy")
    (tagged,), _ = read(tmp_path / "out.spacy")
    first, second = (span._.confidence for span in trained(text).ents)
    assert [span._.confidence for span in tagged.ents] == pytest.approx([first, second])
