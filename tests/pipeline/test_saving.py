import json
import shutil

import numpy as np
import pytest
import spacy
from spacy.kb import InMemoryLookupKB
from spacy.training import Example

from spacy_noisyner.pipeline.saving import save_pipeline
from spacy_noisyner.pipeline.spacy_train import create_private_pipeline
from tests import toy

WORD, FOLDER = "Zorblax", "ward-seventeen"
TEXT = "we met Bob Lee in Rome."


def files_with(folder, *secrets):
    return [
        file.relative_to(folder).as_posix()
        for file in folder.rglob("*")
        if file.is_file() and any(secret.encode() in file.read_bytes() for secret in secrets)
    ]


@pytest.fixture
def private_encoder(bert, tmp_path):
    """Older releases of transformers left paths in both files."""
    folder = shutil.copytree(bert, tmp_path / FOLDER)
    for name, keys in [
        ("config.json", ["_name_or_path"]),
        ("tokenizer_config.json", ["name_or_path", "special_tokens_map_file", "tokenizer_file"]),
    ]:
        saved = json.loads((folder / name).read_text())
        (folder / name).write_text(json.dumps(saved | dict.fromkeys(keys, str(folder / "x"))))
    return str(folder)


@pytest.mark.parametrize("relative", [False, True])
def test_no_word_or_path_is_saved_and_the_pipeline_is_unchanged(
    private_encoder, tmp_path, monkeypatch, relative
):
    monkeypatch.chdir(tmp_path)
    encoder = FOLDER if relative else private_encoder
    nlp = toy.pipeline(encoder)
    nlp.config["paths"]["train"] = f"{FOLDER}.spacy"
    nlp.config["corpora"]["dev"]["path"] = f"{FOLDER}.spacy"
    nlp.config["initialize"]["components"] = {"other": {"table": f"C:\\{FOLDER}\\a.csv"}}
    nlp.meta["noisyner"] = {"encoder": encoder}
    nlp(WORD)
    ensemble = spacy.blank("en")
    ensemble.add_pipe("ner_ensemble").add_member(nlp)
    before = nlp.config.to_str()

    create_private_pipeline()(nlp).to_disk(tmp_path / "out/one")
    save_pipeline(ensemble, tmp_path / "out/many")

    assert files_with(tmp_path / "out", WORD, WORD.lower(), FOLDER, tmp_path.name) == []
    assert (nlp.config.to_str(), nlp.meta["noisyner"]) == (before, {"encoder": encoder})
    assert WORD in nlp.vocab.strings
    shutil.rmtree(private_encoder)
    for name in ("one", "many"):
        assert spacy.load(tmp_path / "out" / name)(TEXT).to_json() == nlp(TEXT).to_json()


def test_a_public_encoder_keeps_its_name(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("noisy_ner", config={"model": {"encoder": {"name": "FacebookAI/roberta-base"}}})
    save_pipeline(nlp, tmp_path)
    assert files_with(tmp_path, "FacebookAI/roberta-base") == ["config.cfg"]


def test_other_components_and_vectors_give_what_they_gave(private_encoder, tmp_path):
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.vocab.set_vector("Paris", np.ones(4, "f"))
    nlp.add_pipe("transformer", config={"model": {"name": private_encoder}})
    for name in ("tagger", "morphologizer", "parser", "trainable_lemmatizer"):
        least = {"parser": {"min_action_freq": 1}, "trainable_lemmatizer": {"min_tree_freq": 1}}
        nlp.add_pipe(name, config=least.get(name, {}))
    annotation = {
        "tags": ["TAG1", "TAG2"],
        "morphs": ["Odd=Yes", "Odd=No"],
        "pos": ["NOUN", "VERB"],
        "lemmas": [WORD, "meet"],
        "heads": [1, 1],
        "deps": ["oddsubj", "ROOT"],
    }
    example = Example.from_dict(nlp.make_doc(f"{WORD} met"), annotation)
    nlp.initialize(lambda: [example])
    nlp.add_pipe("attribute_ruler").add([[{"ORTH": "in"}]], {"TAG": "TAG3", "LEMMA": "within"})
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "CITY", "pattern": "Rome", "id": "Q220"}])
    nlp.add_pipe("span_ruler").add_patterns([{"label": "WHO", "pattern": [{"LOWER": "bob"}]}])

    def knowledge(vocab):
        kb = InMemoryLookupKB(vocab, 64)
        kb.add_entity("Q1490", 1, [0.0] * 64)
        kb.add_alias("Rome", ["Q1490"], [1.0])
        return kb

    linker = nlp.add_pipe("entity_linker")
    linker.set_kb(knowledge)
    linker.initialize(lambda: [example])

    save_pipeline(nlp, tmp_path / "out")
    assert files_with(tmp_path / "out", WORD, FOLDER) == []
    loaded = spacy.load(tmp_path / "out")
    assert loaded(TEXT).to_json() == nlp(TEXT).to_json()
    assert [(span.id_, span.kb_id_) for span in loaded(TEXT).ents] == [("Q220", "Q1490")]
    assert [loaded.vocab.strings[key] for key in loaded.vocab.vectors] == ["Paris"]
