"""Tiny encoders and a toy corpus, small enough to train on in seconds."""

import random
import string

import spacy
import torch
import transformers
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.vocab import Vocab
from tokenizers.pre_tokenizers import ByteLevel

NAMES = {"PER": ["Ann", "Bob Lee", "Cy", "Dee Lee"], "LOC": ["Rome", "New York", "Oslo"]}
HEADS = ["Linear", "CRF", "BiLSTMCRF", "Span"]
FILLERS = ["we", "saw", "met", "near", "today", "ok", "in", "and", "[", "SEP", "]"]


def toy_docs(n, seed, missed=0.0):
    """Sentences in which a share of the names has lost its label."""
    rng = random.Random(seed)
    vocab = Vocab()
    docs = []
    for _ in range(n):
        words, tags = [], []
        for label in rng.choices(list(NAMES), k=2):
            fillers = rng.choices(FILLERS, k=rng.randint(1, 4))
            name = rng.choice(NAMES[label]).split()
            name_tags = [f"B-{label}"] + [f"I-{label}"] * (len(name) - 1)
            words += fillers + name
            tags += ["O"] * len(fillers) + (
                ["O"] * len(name) if rng.random() < missed else name_tags
            )
        docs.append(Doc(vocab, words=[*words, "."], ents=[*tags, "O"]))
    return docs


def toy_examples(nlp, n, seed):
    docs = DocBin(docs=toy_docs(n, seed)).get_docs(nlp.vocab)
    return [Example(nlp.make_doc(doc.text), doc) for doc in docs]


def wordpiece_tokenizer():
    words = FILLERS + [word for names in NAMES.values() for name in names for word in name.split()]
    chars = string.ascii_letters + string.digits + string.punctuation + "头痛体温"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *chars, *(f"##{c}" for c in chars)]
    vocab = {piece: i for i, piece in enumerate(dict.fromkeys(pieces + words))}
    return transformers.BertTokenizer(vocab=vocab, do_lower_case=False)


def byte_tokenizer():
    merges = [("Ġ", letter) for letter in string.ascii_letters]
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(ByteLevel.alphabet())]
    vocab = {piece: i for i, piece in enumerate(pieces + [a + b for a, b in merges])}
    return transformers.RobertaTokenizer(vocab=vocab, merges=merges)


def unmarked_tokenizer():
    """As Llama's or T5's: it has no token to open a text, to pad it, or for the unknown."""
    backend = byte_tokenizer().backend_tokenizer
    backend.post_processor = None
    return transformers.TokenizersBackend(tokenizer_object=backend, eos_token="</s>")


def save_encoder(path, family, seed=0, **settings):
    tokenizer = TOKENIZERS.get(family, wordpiece_tokenizer)()
    sizes = {
        "vocab_size": len(tokenizer),
        "hidden_size": 32,
        "num_hidden_layers": 3,
        "num_attention_heads": 2,
        "max_position_embeddings": 66,
        "pad_token_id": tokenizer.pad_token_id,
        "hidden_dim" if family == "distilbert" else "intermediate_size": 64,
    }
    kind = "deberta-v2" if family == "deberta-v3" else family
    config = transformers.AutoConfig.for_model(kind, **sizes | SETTINGS.get(family, {}) | settings)
    torch.manual_seed(seed)
    model = transformers.AutoModel.from_config(config)
    # Faint positions let what is learned on short sentences carry over to long texts.
    for name, weight in model.named_parameters():
        if "position_embeddings" in name:
            weight.data *= 0.1
    model.save_pretrained(path)
    tokenizer.save_pretrained(path)
    return str(path)


TOKENIZERS = {
    **dict.fromkeys(["roberta", "xlm-roberta", "camembert", "mpnet", "bart"], byte_tokenizer),
    **dict.fromkeys(["gpt2", "llama", "t5"], unmarked_tokenizer),
}
RELATIVE = {
    "relative_attention": True,
    "pos_att_type": ["p2c", "c2p"],
    "position_biased_input": False,
}
BUCKETS = {"position_buckets": 16, "norm_rel_ebd": "layer_norm", "share_att_key": True}
# What sets each family's published models apart, or keeps it small.
SETTINGS = {
    "deberta": RELATIVE,
    "deberta-v2": RELATIVE | BUCKETS | {"conv_kernel_size": 3, "conv_act": "gelu"},
    "deberta-v3": RELATIVE | BUCKETS,
    "modernbert": {"local_attention": 8},
    "albert": {"embedding_size": 16},
    "convbert": {"embedding_size": 32},
    "t5": {"d_kv": 16, "d_ff": 64, "num_decoder_layers": 1},
    "bart": {"encoder_ffn_dim": 64, "decoder_layers": 1, "decoder_attention_heads": 2},
    "longformer": {"attention_window": [8, 8, 8]},
}


def architecture(kind, **settings):
    return {"@architectures": f"spacy-noisyner.{kind}.v1", **settings}


def head_config(kind):
    small = {"BiLSTMCRF": {"hidden_width": 16}, "Span": {"hidden_width": 32, "learn_rate_scale": 3}}
    return architecture(f"{kind}Head", **small.get(kind, {}))


def train(nlp, n_examples, learn_rate=0.005):
    optimizer = nlp.create_optimizer()
    optimizer.learn_rate = learn_rate
    for batch in spacy.util.minibatch(toy_examples(nlp, n_examples, seed=0), 8):
        nlp.update(batch, sgd=optimizer, drop=0.1)
    return nlp


def pipeline(encoder, lang="en", head="Linear", epsilon=None, lexicon=False, **settings):
    """An initialized, untrained pipeline."""
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank(lang)
    block = architecture("TransformerEncoder", name=encoder, **{"trainable_layers": 1} | settings)
    if epsilon is not None:
        block = architecture("FGM", encoder=block, epsilon=epsilon)
    model = {"encoder": block, "head": head_config(head), "lexicon": lexicon}
    nlp.add_pipe("noisy_ner", config={"model": model})
    nlp.initialize(lambda: toy_examples(nlp, 5, seed=0))
    return nlp
