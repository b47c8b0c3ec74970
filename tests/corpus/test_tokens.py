"""Which tokens a text gets, and how long that takes."""

import pickle
import subprocess
import sys
import time

import pytest
import spacy
from spacy.tokenizer import Tokenizer

from spacy_noisyner.corpus.docs import model_input
from spacy_noisyner.corpus.language import load_pipeline
from spacy_noisyner.corpus.tokenizer import keep_tokenizer_linear
from spacy_noisyner.corpus.writing import write_docs
from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.training.corpus import create_corpus
from tests.corpus.support import labelled, language, read, save, span_row

RULER = "=" * 10_000


def words(doc):
    return [token.text for token in doc]


@pytest.fixture(scope="module")
def stock():
    return spacy.blank("en")


@pytest.mark.parametrize("unit", ["=", "!", "_", ".", "()", "💊", "a:", "'s", '{"a":1},'])
def test_a_long_run_takes_linear_time(unit):
    run = unit * (10_000 // len(unit))
    text = f"{run} zinc{run} {run}zinc zinc{run}zinc."
    nlp, start = language("en"), time.process_time()
    assert nlp(text).text == text
    assert time.process_time() - start < 2


def test_words_beside_a_long_run_stay_words():
    assert words(language("en")(f"{RULER}zinc{RULER}")) == [RULER, "zinc", RULER]


def test_other_text_has_spacys_own_tokens(stock):
    text = "(Don't) take 10mg... see https://example.org/a?b=c, U.S. 5-FU!!! $5 :-) " + "=" * 80
    assert words(language("en")(text)) == words(stock(text))


def test_saved_patterns_need_no_code_of_ours(tmp_path):
    language("en").to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    assert type(nlp.tokenizer) is Tokenizer and words(nlp(RULER)) == [RULER]


def test_a_pipeline_saved_with_stock_patterns_is_guarded_on_loading(tmp_path, stock):
    stock.to_disk(tmp_path)
    assert words(load_pipeline(str(tmp_path))(RULER)) == [RULER]
    nlp = spacy.blank("en")
    keep_tokenizer_linear(nlp)
    tokenizer = pickle.loads(pickle.dumps(nlp.from_disk(tmp_path).tokenizer))
    assert words(tokenizer(RULER)) == [RULER]


def test_a_pipeline_with_our_component_is_guarded(tmp_path, stock):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_corrector")
    nlp.to_disk(tmp_path)
    stock.tokenizer.to_disk(tmp_path / "tokenizer")
    assert words(spacy.load(tmp_path)(RULER)) == [RULER]


@pytest.mark.parametrize("suffix", [".spacy", ".jsonl"])
def test_a_model_is_not_shown_where_the_labels_split_a_token(tmp_path, suffix):
    docs, _ = read(save(tmp_path / "a.jsonl", [span_row("Give vitamin D. Rest", (5, 14, "DRUG"))]))
    write_docs(docs, tmp_path / f"b{suffix}")
    for doc in [*docs, *read(tmp_path / f"b{suffix}")[0]]:
        assert words(doc) == ["Give", "vitamin", "D", ".", "Rest"]
        assert words(model_input(doc)) == ["Give", "vitamin", "D.", "Rest"]
        assert model_input(doc).text == doc.text and not model_input(doc).ents


def test_a_model_is_shown_a_files_own_tokens(tmp_path):
    [doc], _ = read(save(tmp_path / "a.conll", "don't O\nNew York\tB-LOC\n".replace(" O", "\tO")))
    assert words(model_input(doc)) == ["don't", "New York"]


def test_training_has_the_split_tokens_and_dev_has_not(tmp_path):
    nlp = spacy.blank("en")
    paths = {side: str(tmp_path / f"{side}.jsonl") for side in ("train", "dev")}
    seen = []
    for side in paths:
        path = save(tmp_path / f"{side}.jsonl", [span_row("Rest! Take vitamin D.", (11, 20, "X"))])
        nlp.config["paths"][side] = paths[side]
        seen.append([words(example.predicted) for example in create_corpus(path, 4)(nlp)])
    assert seen == [
        [["Rest", "!"], ["Take", "vitamin", "D", "."]],
        [["Rest", "!"], ["Take", "vitamin", "D."]],
    ]


def test_a_file_with_its_own_tokens_needs_no_tokenizer(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "natto", None)
    docs, _ = read(save(tmp_path / "a.conll", "서울 B-LOC\n에 O\n"), lang="ko")
    write_docs(docs, tmp_path / "a.jsonl")
    assert labelled(tmp_path / "a.jsonl", lang="ko") == ["[서울|LOC] 에"]
    with pytest.raises(NoisyNerError, match="'ko' needs another package"):
        read(save(tmp_path / "a.txt", "서울에"), lang="ko", format="text")


def test_reading_imports_no_component_and_keeps_confidences(tmp_path):
    row = {"text": "zinc", "spans": [{"start": 0, "end": 4, "label": "X", "confidence": 0.5}]}
    program = (
        "import sys; from spacy_noisyner.corpus import language, reading\n"
        "[doc] = reading.read_docs(sys.argv[1], language.blank_language('en'))\n"
        "print(doc.ents[0]._.confidence, {'transformers', 'spacy_transformers'} & {*sys.modules})"
    )
    command = [sys.executable, "-c", program, save(tmp_path / "a.jsonl", [row])]
    assert subprocess.check_output(command, text=True).strip() == "0.5 set()"
