import re
from dataclasses import replace

import pytest
import srsly
from spacy.util import dot_to_object

from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.jobs.recipe import (
    choose_encoders,
    fit_batch_size,
    fit_schedule,
    load_recipe,
)
from spacy_noisyner.jobs.recipe_files import read_recipe, recipe_names
from tests import toy
from tests.jobs.support import train_recipe

TABLE_6 = {
    "conll03": (16, 50, 1e-5, 200, 1, 6000, 0.995, 0.9),
    "ontonotes5": (32, 50, 2e-5, 500, 2, 7240, 0.995, 0.9),
    "webpage": (16, 50, 1e-5, 100, 12, 300, 0.99, 0.9),
    "wikigold": (16, 50, 1e-5, 200, 5, 2000, 0.99, 0.9),
    "twitter": (16, 50, 2e-5, 200, 6, 3200, 0.995, 0.9),
}


@pytest.mark.parametrize("data_set", TABLE_6)
def test_the_papers_configs_hold_table_6_and_none_of_our_additions(data_set):
    config = load_recipe(f"paper-{data_set}", {})
    fit_schedule(config, 72, 2000, {})
    training, callback = config["training"], config["training"]["before_update"]
    general = ("batcher.size", "max_epochs", "optimizer.learn_rate")
    scdl = ("ramp_steps", "warmup_epochs", "swap_every", "ema", "threshold")
    values = *(dot_to_object(training, key) for key in general), *(callback[key] for key in scdl)
    assert values == TABLE_6[data_set]
    # Whatever else the callback takes is a part of the paper, or is off.
    in_paper = {"consistency", "confidence", "co_training", "teachers", "soft_labels"}
    others = callback.keys() - {"@callbacks", "peer", "clean_rate", "quick_steps", *scdl}
    assert {key for key in others if callback[key]} == in_paper
    for model in (config["components"]["noisy_ner"]["model"], callback["peer"]):
        assert model["encoder"]["trainable_layers"] is model["encoder"]["layers"] is None
        assert (model["head"]["learn_rate_scale"], model["lexicon"]) == (1, False)


@pytest.mark.parametrize(
    ("model", "encoder", "head", "learn_rate", "epochs"),
    [
        ("bert", "bert-base-chinese", "BiLSTMCRFHead", 5e-5, 50),
        ("bert-wwm", "chinese-bert-wwm-ext", "BiLSTMCRFHead", 3e-5, 50),
        ("roberta", "chinese-roberta-wwm-ext", "BiLSTMCRFHead", 3e-5, 50),
        ("roberta-large", "chinese-roberta-wwm-ext-large", "BiLSTMCRFHead", 3e-5, 20),
        ("roberta-large-crf", "chinese-roberta-wwm-ext-large", "CRFHead", 3e-5, 20),
    ],
)
def test_the_medical_papers_configs_hold_table_2(model, encoder, head, learn_rate, epochs):
    config = load_recipe(f"paper-medical-{model}", {})
    tagger, training = config["components"]["noisy_ner"]["model"], config["training"]
    assert tagger["encoder"]["encoder"]["name"].endswith(f"/{encoder}")
    assert tagger["head"]["@architectures"] == f"spacy-noisyner.{head}.v1"
    assert tagger["encoder"]["epsilon"] > 0
    assert tagger["encoder"]["encoder"]["trainable_layers"] is None
    assert not tagger["lexicon"]
    assert training["optimizer"]["learn_rate"] == learn_rate
    assert (training["max_epochs"], training["dropout"]) == (epochs, 0.3)


def recipes_of_distinct_parts():
    """One of each set of recipes that differ only in their values."""

    def parts(name):
        text = read_recipe(name).to_str(interpolate=False)
        return frozenset(re.findall(r"^@.*|^lexicon = true|^\[schedule]", text, re.MULTILINE))

    return {parts(name): name for name in recipe_names() if not name.startswith("cnn")}.values()


@pytest.mark.parametrize("recipe", recipes_of_distinct_parts())
def test_each_kind_of_recipe_learns(recipe, make_job, tmp_path):
    quick = {"training.batcher.size": 16, "training.eval_frequency": 24, "training.dropout": 0.0}
    job = make_job(tmp_path, quick | {"paths.train": toy.toy_docs(96, seed=1)}, recipe=recipe)
    del job.overrides["components.noisy_ner.model.encoder.trainable_layers"]
    if "peer" in read_recipe(recipe)["training"]["before_update"]:
        job.overrides["training.before_update.warmup_epochs"] = 3
    else:
        job = replace(job, peer_encoder=None)
    assert srsly.read_json(train_recipe(job) / "meta.json")["performance"]["ents_f"] > 0.5


def test_every_recipe_is_a_valid_config():
    for name in recipe_names():
        config = load_recipe(name, {})
        assert list(config["components"]) == config["nlp"]["pipeline"]


@pytest.mark.parametrize(
    ("steps_in_epoch", "overrides", "expected"),
    [
        (25, {}, (6, 12, 150)),
        (72, {}, (2, 4, 144)),
        (150, {}, (1, 2, 150)),
        (25, {"training.max_epochs": 3, "training.eval_frequency": 5}, (1, 3, 5)),
        (25, {"training.max_steps": 1000}, (20, 0, 500)),
        (25, {"training.before_update.warmup_epochs": 1}, (1, 7, 88)),
    ],
)
def test_the_schedule_follows_the_corpus_unless_the_user_sets_it(
    steps_in_epoch, overrides, expected
):
    config = load_recipe("quick", overrides)
    fit_schedule(config, steps_in_epoch, 2000, overrides)
    training = config["training"]
    warmup_epochs = training["before_update"]["warmup_epochs"]
    assert (warmup_epochs, training["max_epochs"], training["eval_frequency"]) == expected


@pytest.mark.parametrize(
    ("recipe", "length", "overrides", "size"),
    [
        ("scdl", 23, {}, 16),
        ("scdl", 96, {}, 5),
        ("scdl", 5000, {}, 1),
        ("scdl", 96, {"training.batcher.size": 12}, 12),
        ("paper-wikigold", 96, {}, 16),
    ],
)
def test_a_batch_of_long_texts_shrinks(recipe, length, overrides, size):
    config = load_recipe(recipe, overrides)
    fit_batch_size(config, [length - 1, length + 1], overrides)
    assert config["training"]["batcher"]["size"] == size


@pytest.mark.parametrize(("n_entities", "epochs"), [(1000, 2), (700, 3), (500, 4), (10, 4)])
def test_few_entities_lengthen_a_phase_up_to_twice(n_entities, epochs):
    config = load_recipe("quick", {})
    fit_schedule(config, 72, n_entities, {})
    assert config["training"]["max_epochs"] == 2 * epochs


@pytest.mark.parametrize(("n_entities", "epochs"), [(2000, (3, 9)), (400, (5, 11))])
def test_a_screened_warm_up_is_shorter_unless_entities_are_few(n_entities, epochs):
    config = load_recipe("scdl", {})
    fit_schedule(config, 25, n_entities, {})
    training = config["training"]
    assert (training["before_update"]["warmup_epochs"], training["max_epochs"]) == epochs


@pytest.mark.parametrize(("steps_in_epoch", "epochs"), [(5000, 3), (40, 3), (12, 10)])
def test_a_large_corpus_still_gets_the_recipes_least_epochs(steps_in_epoch, epochs):
    config = load_recipe("medical", {})
    fit_schedule(config, steps_in_epoch, 500, {})
    assert config["training"]["max_epochs"] == epochs


@pytest.mark.parametrize(
    ("lang", "choices", "expected"),
    [
        ("en", (None, None), ["roberta-base", "roberta-base"]),
        ("zh", (None, None), ["bert-base-chinese", "bert-base-chinese"]),
        ("de", ("mine", None), ["mine", "mine"]),
        ("de", (None, "mine"), ["xlm-roberta-base", "mine"]),
    ],
)
def test_encoders_follow_the_language_unless_named(lang, choices, expected):
    config = load_recipe("scdl", {"nlp.lang": lang})
    choose_encoders(config, *choices)
    models = config["components"]["noisy_ner"]["model"], config["training"]["before_update"]["peer"]
    assert [model["encoder"]["name"].split("/")[-1] for model in models] == expected


def test_an_override_beats_the_encoder_flag():
    overrides = {"training.before_update.peer.encoder.encoder.name": "other"}
    config = load_recipe("scdl-crf-fgm", overrides)
    choose_encoders(config, "mine", None, overrides)
    models = config["components"]["noisy_ner"]["model"], config["training"]["before_update"]["peer"]
    assert [model["encoder"]["encoder"]["name"] for model in models] == ["mine", "other"]


def test_chinese_gets_its_own_tokenizer():
    tokenizer = load_recipe("scdl", {"nlp.lang": "zh"})["nlp"]["tokenizer"]
    assert tokenizer["segmenter"] == "char"


@pytest.mark.parametrize("text", ["not a config", "[nlp]\n", "[paths]\n", "\xff\xfe"])
def test_a_file_that_is_no_config_gives_one_message(text, tmp_path):
    (tmp_path / "my.cfg").write_bytes(text.encode("latin-1"))
    with pytest.raises(NoisyNerError, match=r"my\.cfg"):
        load_recipe(str(tmp_path / "my.cfg"), {})


def test_an_unknown_recipe_lists_the_known_ones():
    with pytest.raises(NoisyNerError, match="plain, quick, scdl"):
        load_recipe("sdcl", {})


def test_scdl_learns_with_a_crf_head_alone(make_job, tmp_path):
    recipe = load_recipe("scdl", {})
    for model in (
        recipe["components"]["noisy_ner"]["model"],
        recipe["training"]["before_update"]["peer"],
    ):
        model["head"] = toy.head_config("CRF")
    recipe.to_disk(tmp_path / "my.cfg", interpolate=False)
    overrides = {"training.before_update.noise": "missing", "training.max_epochs": 12}
    overrides["training.before_update.warmup_epochs"] = 6
    overrides["training.before_update.peer.encoder.trainable_layers"] = 3
    overrides["training.before_update.quick_start"] = False
    job = make_job(tmp_path / "run", overrides, recipe=str(tmp_path / "my.cfg"))
    train_recipe(job)
    records = srsly.read_jsonl(job.output / "metrics.jsonl")
    last = [record for record in records if record["phase"] == "SCDL" and "dev" in record][-1]
    assert min(last["dev"][f"teacher {i}"]["ents_f"] for i in (1, 2)) > 0.9
