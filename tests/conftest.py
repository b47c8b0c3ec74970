import os

# Tests use encoders that they build, and must never wait for a network.
os.environ["HF_HUB_OFFLINE"] = "1"
# Tiny networks gain nothing from threads.
os.environ["OMP_NUM_THREADS"] = "1"

import pytest
from spacy.lang.en import English
from spacy.tokens import DocBin

from tests import toy

CALLBACK = "training.before_update"
TUNED_PEER = {
    f"{CALLBACK}.quick_start": False,
    f"{CALLBACK}.peer.encoder.trainable_layers": 3,
    f"{CALLBACK}.peer.head.learn_rate_scale": 5.0,
}

# Building a tokenizer is most of the time of a tiny run, and contractions are most of that.
English.Defaults.tokenizer_exceptions = {
    text: tokens for text, tokens in English.Defaults.tokenizer_exceptions.items() if not tokens[1:]
}


@pytest.fixture(scope="session", autouse=True)
def feature_cache(tmp_path_factory):
    os.environ["NOISYNER_CACHE"] = str(tmp_path_factory.mktemp("features"))


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    return toy.save_encoder(tmp_path_factory.mktemp("bert"), "bert")


@pytest.fixture(scope="session")
def roberta(tmp_path_factory):
    return toy.save_encoder(tmp_path_factory.mktemp("roberta"), "roberta")


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """A folder with train.spacy, which misses a third of its names, and a clean dev.spacy."""
    folder = tmp_path_factory.mktemp("corpus")
    DocBin(docs=toy.toy_docs(96, seed=1, missed=0.3)).to_disk(folder / "train.spacy")
    DocBin(docs=toy.toy_docs(24, seed=2)).to_disk(folder / "dev.spacy")
    return folder


@pytest.fixture(scope="session")
def trained(bert):
    """A pipeline that has learned the toy names through `nlp.update`. Do not change it."""
    return toy.train(toy.pipeline(bert, window=32), 800)


@pytest.fixture(scope="session")
def make_job(corpus, bert, roberta):
    """A job of 24 steps, 6 to an epoch, on two networks with different tokenizers.

    It has no trials and no quick model unless it asks for them, as they need many more steps.
    """
    from tests.jobs.support import TrainingJob

    def make(output, overrides=None, **settings):
        quick = {
            "paths.train": str(corpus / "train.spacy"),
            "paths.dev": str(corpus / "dev.spacy"),
            "training.max_epochs": 4,
            "training.eval_frequency": 6,
            "training.optimizer.learn_rate": 0.005,
            "components.noisy_ner.model.encoder.trainable_layers": 1,
        }
        if settings.get("recipe") != "plain":
            settings = {"peer_encoder": roberta} | settings
        if settings.get("recipe", "scdl") == "scdl":
            n_epochs = (quick | (overrides or {}))["training.max_epochs"]
            quick |= {f"{CALLBACK}.warmup_epochs": n_epochs // 2, f"{CALLBACK}.noise": "missing"}
            if not (overrides or {}).get(f"{CALLBACK}.quick_start"):
                quick |= TUNED_PEER
        return TrainingJob(
            output, overrides=quick | (overrides or {}), **{"encoder": bert} | settings
        )

    return make
