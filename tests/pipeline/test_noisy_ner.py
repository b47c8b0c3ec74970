import pickle
import subprocess
import sys

import pytest
import spacy
import srsly
import torch
from spacy.cli.evaluate import evaluate
from spacy.pipeline import EntityRuler
from spacy.tokens import Doc, DocBin, Span
from spacy.training import Example

from spacy_noisyner.errors import NoisyNerError
from tests import toy

TEXT = "we met Bob Lee in Rome."
FOUND = [("Bob Lee", "PER"), ("Rome", "LOC")]


def entities(doc):
    return [(span.text, span.label_) for span in doc.ents]


def test_a_small_network_learns(bert, trained):
    untrained = toy.pipeline(bert)
    assert untrained.evaluate(toy.toy_examples(untrained, 50, seed=9))["ents_f"] < 0.3
    assert trained.evaluate(toy.toy_examples(trained, 50, seed=9))["ents_f"] > 0.95


def test_each_span_has_a_confidence_and_each_token_a_tag(trained):
    doc = trained(TEXT)
    assert entities(doc) == FOUND
    assert all(0.5 < span._.confidence <= 1 for span in doc.ents)
    assert doc.has_annotation("ENT_IOB", require_complete=True)


def test_blank_texts_have_no_entities(trained):
    texts = ["", " ", "\n\n", "\u200b"]
    assert [doc.ents for doc in (*trained.pipe(texts), *map(trained, texts))] == [()] * 8


@pytest.mark.parametrize(
    "before",
    ["ok " * 2000, "\r\n " * 1000, f"https://example.com/{'x1' * 90} " * 120],
    ids=["words", "line ends", "urls"],
)
def test_a_name_is_found_after_a_long_text(trained, before):
    doc = trained(before + TEXT)
    assert entities(doc)[-2:] == FOUND
    assert doc.ents[-1].start_char == len(before) + TEXT.index("Rome")


def test_an_entity_across_the_edge_of_a_window_appears_once(trained):
    for n in range(20, 60):
        assert entities(trained("ok " * n + "Bob Lee" + " ok" * 30)) == [("Bob Lee", "PER")]


@pytest.mark.parametrize("odd", ["  and  ", " \u200b ", " 💊 ", " [SEP] ", "\n"])
def test_offsets_point_into_the_original_text(trained, odd):
    text = f"we{odd}saw Bob  Lee{odd}in Rome"
    found = [text[span.start_char : span.end_char] for span in trained(text).ents]
    assert {"Bob  Lee", "Rome"} <= set(found)
    assert all(name == name.strip(" \n\u200b") for name in found)


def test_earlier_entities_and_blocked_tokens_are_kept(trained):
    doc = trained.make_doc("Ann met Bob Lee in Rome")
    doc.set_ents([Span(doc, 3, 4, "ORG", kb_id="Q1")], blocked=[doc[5:6]], default="unmodified")
    doc = trained(doc)
    assert entities(doc) == [("Ann", "PER"), ("Bob", "PER"), ("Lee", "ORG")]
    assert (doc.ents[2].kb_id_, doc.ents[2]._.confidence) == ("Q1", None)


def test_a_confidence_does_not_outlive_its_entity(trained):
    ruler = EntityRuler(
        trained, overwrite_ents=True, patterns=[{"label": "ORG", "pattern": "Rome"}]
    )
    doc = ruler(trained(TEXT))
    (stored,) = DocBin(docs=[doc], store_user_data=True).get_docs(trained.vocab)
    for each in (doc, stored, trained(doc.copy()), Doc.from_docs([trained("ok"), doc])):
        assert [(s.label_, s._.confidence is None) for s in each.ents] == [("PER", 0), ("ORG", 1)]

    doc.set_ents([], blocked=[doc[2:4]])
    bob, rome = Span(doc, 2, 4, "PER"), Span(doc, 5, 6, "LOC")
    trained(doc)
    assert (bob._.confidence, rome._.confidence) == (None, trained(TEXT).ents[1]._.confidence)


def test_spacy_evaluate_draws_the_entities(trained, corpus, tmp_path):
    ensemble = spacy.blank("en")
    ensemble.add_pipe("ner_ensemble").add_member(trained)
    for nlp in (trained, ensemble):
        nlp.to_disk(folder := tmp_path / nlp.pipe_names[0])
        evaluate(str(folder), corpus / "dev.spacy", displacy_path=folder)
        assert ">PER</span>" in (folder / "entities.html").read_text(encoding="utf-8")
        assert f'factory = "{folder.name}"' in (folder / "config.cfg").read_text(encoding="utf-8")


def test_a_pickle_holds_no_training_text(bert):
    nlp = toy.pipeline(bert, lexicon=True)
    # spaCy's own pickle of a vocabulary has every string that it has met.
    docs = [
        Doc(spacy.Vocab(), ["Zorblax", word], ents=["B-PER", "O"]) for word in ("a", "b", "Quuxly")
    ]
    examples = [Example(doc, doc) for doc in docs]
    pipe = nlp.get_pipe("noisy_ner")
    pipe.initialize(lambda: examples)
    pipe.update(examples)
    pipe.trainer.corpus = [doc.text for doc in docs]
    pipe.threshold = 0.01
    data = pickle.dumps(nlp)
    assert b"Zorblax" not in data and b"Quuxly" not in data
    copy = pickle.loads(data)
    assert copy("we met Zorblax").to_json() == nlp("we met Zorblax").to_json()
    assert vars(copy.get_pipe("noisy_ner")).keys() == vars(pipe).keys()
    assert copy.get_pipe("noisy_ner").threshold == 0.01


def test_a_crf_refuses_more_labels_than_it_can_decode_in_time(bert):
    nlp = toy.pipeline(bert, head="CRF")
    with pytest.raises(NoisyNerError, match="201 labels, and a CRF head takes up to 200"):
        nlp.get_pipe("noisy_ner").initialize(
            lambda: toy.toy_examples(nlp, 1, seed=0), labels=list(map(str, range(201)))
        )


def test_unknown_tokens_teach_nothing(bert):
    nlp = toy.pipeline(bert)
    gold = Doc(nlp.vocab, ["we", "saw", "Ann"], ents=[None] * 3)
    losses = nlp.update([Example(nlp.make_doc(gold.text), gold)], sgd=False)
    assert losses["noisy_ner"] == pytest.approx(0, abs=1e-5)
    weights = nlp.get_pipe("noisy_ner").model.trainable_weights().values()
    assert max(weight.grad.abs().max() for weight in weights) < 1e-5


def test_the_end_of_a_long_document_is_trained_on(bert):
    nlp = toy.pipeline(bert)
    optimizer = nlp.create_optimizer()
    optimizer.learn_rate = 0.01
    gold = Doc(nlp.vocab, ["ok"] * 2000 + ["Oslo"], ents=[None] * 1999 + ["O", "B-PER"])
    for _ in range(8):
        nlp.update([Example(nlp.make_doc(gold.text), gold)], sgd=optimizer)
    assert entities(nlp(gold.text))[-1] == ("Oslo", "PER")


def test_chinese_is_tagged_by_character(bert):
    nlp = spacy.blank("zh")
    nlp.add_pipe("noisy_ner", config={"model": {"encoder": {"name": bert}}})
    example = Example.from_dict(nlp.make_doc("体温38.5℃。头痛"), {"entities": [(8, 10, "症状")]})
    spacy.util.fix_random_seed(0)
    optimizer = nlp.initialize(lambda: [example])
    for _ in range(30):
        nlp.update([example], sgd=optimizer)
    assert entities(nlp(example.text)) == [("头痛", "症状")]


def test_saved_forms_give_the_same_confidences_without_pickle(trained, tmp_path, monkeypatch):
    trained.to_disk(tmp_path)
    data = trained.to_bytes()
    for module, name in [
        (torch, "load"),
        (pickle, "load"),
        (pickle, "loads"),
        (srsly, "pickle_loads"),
    ]:
        monkeypatch.setattr(module, name, lambda *_, **__: pytest.fail("unpickled"))
    from_disk = spacy.load(tmp_path)
    from_disk.to_disk(tmp_path)
    from_bytes = spacy.util.load_model_from_config(trained.config).from_bytes(data)
    for nlp in (from_disk, spacy.load(tmp_path), from_bytes):
        assert [s._.confidence for s in nlp(TEXT).ents] == [
            s._.confidence for s in trained(TEXT).ents
        ]
    assert len({file.stat().st_mode for file in tmp_path.rglob("*") if file.is_file()}) == 1


def test_pickled_weights_and_later_formats_are_refused(trained, tmp_path):
    trained.to_disk(tmp_path)
    folder = tmp_path / "noisy_ner"
    (folder / "encoder/model.safetensors").rename(folder / "encoder/pytorch_model.bin")
    with pytest.raises(NoisyNerError, match=r"no model\.safetensors"):
        spacy.load(tmp_path)
    cfg = srsly.read_json(folder / "cfg")
    assert cfg == {"format_version": 1, "labels": ["LOC", "PER"]}
    srsly.write_json(folder / "cfg", cfg | {"format_version": 2})
    with pytest.raises(NoisyNerError, match="format version 2"):
        spacy.load(tmp_path)


def test_a_component_without_weights_says_so():
    nlp = spacy.blank("en")
    nlp.add_pipe("noisy_ner")
    with pytest.raises(NoisyNerError, match="no weights yet"):
        nlp("Ann")


def test_the_plugin_does_not_make_every_pipeline_import_slow_modules():
    code = (
        "import spacy, sys; assert spacy.blank('en').has_factory('noisy_ner'); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"scipy.stats", "sklearn", "transformers.modeling_utils"}.isdisjoint(modules)


@pytest.mark.parametrize(
    ("head", "change", "misfit"),
    [
        ("Span", {"head.max_length": 30}, r"length_vectors is \[20, 32\] there, and \[30, 32\] by"),
        ("Span", {"head.context": "bilstm"}, "reader.* absent"),
        ("BiLSTMCRF", {"head.hidden_width": 8}, r"linear.weight is \[5, 32\] there, and \[5, 16\]"),
        ("CRF", {"lexicon": True}, r"linear.weight is \[5, 32\] there"),
        ("Linear", {"head.@architectures": "spacy-noisyner.CRFHead.v1"}, "crf.* is absent there"),
    ],
)
def test_a_config_that_does_not_fit_the_saved_head_is_one_message(
    bert, tmp_path, head, change, misfit
):
    toy.pipeline(bert, head=head).to_disk(tmp_path)
    config = {f"components.noisy_ner.model.{name}": value for name, value in change.items()}
    with pytest.raises(NoisyNerError, match=f"{misfit}.*as they were in training"):
        spacy.load(tmp_path, config=config)


def test_a_missing_head_is_one_message(trained, tmp_path):
    trained.to_disk(tmp_path)
    (tmp_path / "noisy_ner/head.safetensors").unlink()
    with pytest.raises(NoisyNerError, match=r"no head\.safetensors"):
        spacy.load(tmp_path)
