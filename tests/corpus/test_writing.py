import json

import pytest
from spacy.tokens import Doc, DocBin, Span

from spacy_noisyner.corpus.account import Account
from spacy_noisyner.corpus.docs import set_marks
from spacy_noisyner.corpus.reading import read_texts
from spacy_noisyner.corpus.records import Mark
from spacy_noisyner.corpus.writing import write_docs
from spacy_noisyner.errors import NoisyNerError
from tests.corpus.support import changes, labelled, language, read, save


def every_state():
    doc = language("en")("zinc, insulin or zorvex")
    set_marks(doc, [Mark(0, 4, ("DRUG",)), Mark(6, 13, ("DRUG", "GENE")), Mark(17, 23)])
    return doc


@pytest.mark.parametrize(
    "suffix, expected, lost",
    [
        (".spacy", "[zinc|DRUG], [insulin|DRUG|GENE] or [zorvex|?]", {}),
        (".jsonl", "[zinc|DRUG], [insulin|DRUG|GENE] or [zorvex|?]", {}),
        (".json", "[zinc|DRUG], [insulin|DRUG|GENE] or [zorvex|?]", {}),
        (
            ".conll",
            "[zinc|DRUG] , [insulin|?] or [zorvex|?]",
            {"lost-open-type": 1, "lost-spacing": 1},
        ),
    ],
)
def test_a_writer_says_what_it_could_not_hold(tmp_path, suffix, expected, lost):
    account, path = Account(), tmp_path / "new" / f"out{suffix}"
    write_docs([every_state()], path, account=account)
    assert (labelled(path), changes(account)) == ([expected], lost)


@pytest.mark.parametrize("suffix", [".spacy", ".jsonl", ".json", ".conll"])
def test_confidence_is_kept_or_counted(tmp_path, suffix):
    doc, account = every_state(), Account()
    doc.ents[0]._.confidence = 0.75
    write_docs([doc], tmp_path / f"out{suffix}", account=account)
    [again], _ = read(tmp_path / f"out{suffix}")
    kept = (None, 1) if suffix == ".conll" else (0.75, 0)
    assert (again.ents[0]._.confidence, account.count("lost-confidence")) == kept


def test_new_labels_do_not_inherit_an_old_confidence():
    doc = every_state()
    doc.ents[0]._.confidence = 0.75
    set_marks(doc, [Mark(0, 4, ("DRUG",))])
    assert doc.ents[0]._.confidence is None


def test_stock_spacy_reads_every_attribute_of_our_docbin(tmp_path):
    vocab = language("en").vocab
    parsed = Doc(vocab, ["Zinc", "works"], tags=["NN", "VBZ"], heads=[1, 1], deps=["nsubj", "ROOT"])
    parsed.ents = [Span(parsed, 0, 1, "DRUG", kb_id="Q758")]
    parsed.cats, parsed.user_data = {"advice": 1.0}, {"id": 7}
    # The parse first appears after a whole batch without one.
    docs = [every_state()] * 300 + [Doc(vocab), parsed]
    write_docs(docs, tmp_path / "a.spacy")
    write_docs(read(tmp_path / "a.spacy")[0], tmp_path / "b.spacy")
    ours = list(DocBin().from_disk(tmp_path / "b.spacy").get_docs(vocab))
    stock = DocBin().from_bytes(DocBin(docs=docs).to_bytes()).get_docs(vocab)
    assert [doc.to_json() for doc in ours] == [doc.to_json() for doc in stock]
    assert ours[-1].user_data == {"id": 7}
    account = Account()
    write_docs([parsed], tmp_path / "a.jsonl", account=account)
    assert changes(account) == {"lost-annotation": 1}


@pytest.mark.parametrize("suffix", [".spacy", ".jsonl", ".json", ".conll"])
def test_id_and_meta_are_kept_or_counted(tmp_path, suffix):
    meta = {"ward": "东\ud83d", "beds": 10**30}
    row = {"id": 7, "meta": meta, "text": "zinc", "label": [[0, 4, "DRUG"]]}
    docs, account = read(save(tmp_path / "a.jsonl", json.dumps(row)))
    write_docs(docs, tmp_path / f"b{suffix}", account=account)
    write_docs(read(tmp_path / f"b{suffix}")[0], tmp_path / "c.jsonl")
    again = json.loads((tmp_path / "c.jsonl").read_bytes())
    kept = (None, 1) if suffix == ".conll" else ({**meta, "id": 7}, 0)
    assert (again.get("meta"), account.count("lost-meta")) == kept


@pytest.mark.parametrize(
    "files, expected",
    [
        ({"may/a.txt": "zinc"}, {"file": "may/a.txt"}),
        ({"a.txt": "zinc", "a.ann": ""}, {"file": "a.txt"}),
        ({"a.csv": "ID,text\n007,zinc"}, {"id": "007"}),
        ({"a.jsonl": [{"id": "x", "tokens": ["zinc"], "ner_tags": ["O"]}]}, {"id": "x"}),
        ({"a.json": [{"id": 3, "data": {"text": "zinc"}}]}, {"id": 3}),
    ],
)
def test_output_says_which_text_is_which(tmp_path, files, expected):
    for name, content in files.items():
        save(tmp_path / "in" / name, content)
    texts = read_texts([tmp_path / "in"], language("en"), None, Account())
    write_docs([doc for _, doc in texts], tmp_path / "out.jsonl")
    assert json.loads((tmp_path / "out.jsonl").read_bytes())["meta"] == expected


def test_conll_keeps_document_boundaries(tmp_path):
    content = "-DOCSTART-\tO\n\nzinc\tB-DRUG\niron\tB-DRUG\n\nrest\tO\n\n"
    write_docs(read(save(tmp_path / "a.conll", content))[0], tmp_path / "a.spacy")
    write_docs(read(tmp_path / "a.spacy")[0], tmp_path / "b.conll")
    assert (tmp_path / "b.conll").read_text() == content


def test_a_failure_leaves_things_as_they_were(tmp_path):
    def failing():
        yield every_state()
        raise NoisyNerError("bad input")

    old = save(tmp_path / "old.jsonl", "old")
    for path in (old, tmp_path / "new/deep/out.jsonl"):
        with pytest.raises(NoisyNerError, match="bad input"):
            write_docs(failing(), path)
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "old")


def test_strict_refuses_to_lose_a_label_state(tmp_path):
    account = Account()
    account.strict = True
    with pytest.raises(NoisyNerError, match="'insulin'"):
        write_docs([every_state()], tmp_path / "out.conll", account=account)


@pytest.mark.parametrize(
    "name, format, message",
    [("a.docx", None, "--to"), ("a.ann", "brat", "no writer"), (".", "jsonl", "is a folder")],
)
def test_impossible_outputs(tmp_path, name, format, message):
    with pytest.raises(NoisyNerError, match=message):
        write_docs([], tmp_path / name, format)


def test_our_docbin_merges_with_a_default_one(tmp_path):
    write_docs([every_state()], tmp_path / "a.spacy")
    merged = DocBin(docs=[language("en")("rest")])
    merged.merge(DocBin().from_disk(tmp_path / "a.spacy"))
    merged.to_disk(tmp_path / "b.spacy")
    assert labelled(tmp_path / "b.spacy") == [
        "[rest|?]",
        "[zinc|DRUG], [insulin|DRUG|GENE] or [zorvex|?]",
    ]


@pytest.mark.parametrize("suffix", [".spacy", ".jsonl", ".json", ".conll"])
def test_an_id_is_kept_or_counted(tmp_path, suffix):
    doc, account = language("en")("zinc or iron"), Account()
    set_marks(doc, [Mark(0, 4, ("DRUG",), kb_id="007"), Mark(8, 12, ("DRUG",))])
    write_docs([doc], tmp_path / f"out{suffix}", account=account)
    [voted], _ = read(tmp_path / f"out{suffix}", save(tmp_path / "b.conll", "zinc -\nor O\niron -"))
    kept = (["", ""], {"lost-id": 1}) if suffix == ".conll" else (["007", ""], {})
    assert ([span.kb_id_ for span in voted.ents], changes(account)) == kept


def test_new_labels_do_not_inherit_an_old_id():
    doc = language("en")("zinc")
    set_marks(doc, [Mark(0, 4, ("DRUG",), kb_id="007")])
    set_marks(doc, [Mark(0, 4, ("METAL",))])
    assert doc.ents[0].kb_id_ == ""
