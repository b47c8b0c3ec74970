import pytest
import spacy
from spacy.pipeline.tok2vec import DEFAULT_TOK2VEC_MODEL

from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.training.callbacks import create_plain_callback
from tests import toy

CNN = DEFAULT_TOK2VEC_MODEL | {"width": 32, "depth": 1, "embed_size": 200}
TEXT = "we  met Bob Lee in Rome."


def build(source, head, bert):
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    tok2vec = CNN
    if source == "tok2vec listener":
        nlp.add_pipe("tok2vec", config={"model": CNN})
        tok2vec = {"@architectures": "spacy.Tok2VecListener.v1", "width": 32}
    elif source == "transformer listener":
        nlp.add_pipe("transformer", config={"model": {"name": bert}})
        tok2vec = {
            "@architectures": "spacy-transformers.TransformerListener.v1",
            "pooling": {"@layers": "reduce_mean.v1"},
        }
    model = toy.architecture("Tok2VecTagger", tok2vec=tok2vec, head=toy.head_config(head))
    nlp.add_pipe("noisy_ner", config={"model": model})
    nlp.initialize(lambda: toy.toy_examples(nlp, 5, seed=0))
    return nlp


def found(nlp):
    return [(span.text, span.label_, span._.confidence) for span in nlp(TEXT).ents]


@pytest.mark.parametrize("head", toy.HEADS[1:])
@pytest.mark.parametrize("source", ["own", "tok2vec listener", "transformer listener"])
def test_a_head_trains_its_tok2vec_and_is_saved(source, head, bert, tmp_path):
    nlp = build(source, head, bert)
    if head == "CRF":
        # With its emissions' layer held still, only the tok2vec can learn the names.
        nlp.get_pipe("noisy_ner").model.head.learn_rate_scale = 0.0
    toy.train(nlp, 320)
    assert nlp.evaluate(toy.toy_examples(nlp, 50, seed=9))["ents_f"] > 0.9
    nlp.to_disk(tmp_path)
    assert found(spacy.load(tmp_path)) == found(nlp) != []
    assert [doc.ents for doc in nlp.pipe(["", " "])] == [(), ()]


@pytest.mark.parametrize("name", ["cfg", "tok2vec", "head.json", "head.safetensors"])
def test_a_missing_file_is_one_message(bert, tmp_path, name):
    build("own", "CRF", bert).to_disk(tmp_path)
    (tmp_path / "noisy_ner" / name).unlink()
    with pytest.raises(NoisyNerError, match=f"has no {name}. Copy"):
        spacy.load(tmp_path)


@pytest.mark.parametrize("content", [b"", b'{"wid', b"\xff"])
@pytest.mark.parametrize("name", ["cfg", "head.json", "calibration.json"])
def test_a_damaged_json_file_is_one_message(bert, tmp_path, name, content):
    build("own", "CRF", bert).to_disk(tmp_path)
    (tmp_path / "noisy_ner" / name).write_bytes(content)
    with pytest.raises(NoisyNerError, match=f"{name} is damaged .*Copy"):
        spacy.load(tmp_path)


def test_a_config_that_does_not_fit_the_saved_tok2vec_is_one_message(bert, tmp_path):
    build("own", "CRF", bert).to_disk(tmp_path)
    with pytest.raises(NoisyNerError, match="tok2vec block as it was in training"):
        spacy.load(tmp_path, config={"components.noisy_ner.model.tok2vec.depth": 2})


def test_a_forked_process_predicts_with_one_thread(bert, monkeypatch):
    nlp, asked = build("own", "CRF", bert), []
    monkeypatch.setattr("torch.set_num_threads", asked.append)
    nlp(TEXT)
    assert asked == []
    monkeypatch.setattr("os.getpid", lambda: -1)
    nlp(TEXT)
    assert asked == [1]


def test_spacy_can_replace_the_listener(bert, tmp_path):
    nlp = toy.train(build("tok2vec listener", "CRF", bert), 200)
    expected = found(nlp)
    nlp.replace_listeners("tok2vec", "noisy_ner", ["model.tok2vec"])
    nlp.remove_pipe("tok2vec")
    nlp.to_disk(tmp_path)
    assert found(spacy.load(tmp_path)) == expected != []


def test_the_callbacks_refuse_a_listener(bert):
    with pytest.raises(NoisyNerError, match="tok2vec or a listener"):
        create_plain_callback()(build("tok2vec listener", "CRF", bert), {})
