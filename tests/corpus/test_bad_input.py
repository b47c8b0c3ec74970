import zlib

import pytest

from spacy_noisyner.corpus.files import archives, input_file, json_rows
from spacy_noisyner.corpus.formats import docbin
from spacy_noisyner.corpus.language import blank_language, load_pipeline
from spacy_noisyner.corpus.limits import MAX_JSON_DEPTH, MAX_TEXT_CHARS
from spacy_noisyner.corpus.reading import read_docs
from spacy_noisyner.errors import NoisyNerError
from tests.corpus.support import language, read, read_raw, save, save_zip, span_row


def nested(depth):
    return '{"text": "a", "meta": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("a.txt", "", "holds no texts"),
        ("a.json", "[]", "holds no texts"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": "b",}\n', "line 3: not valid JSON"),
        ("a.json", '[{"text": "a"},\n{"text": "b"}', "line 2: not valid JSON"),
        ("a.jsonl", '{"text": "a", "text": "b"}', "'text' stands twice"),
        ("a.jsonl", '{"text": 5}', "'text' is 5. It must be a string"),
        ("a.jsonl", [span_row("a", (0, 1, " "))], "label is ' '"),
        ("a.jsonl", [{"tokens": ["a"], "ner_tags": []}], "1 tokens but 0 tags"),
        ("a.jsonl", nested(MAX_JSON_DEPTH + 1), "nested deeper"),
        ("a.jsonl", nested(100_000), "nested deeper"),
        ("a.jsonl", [span_row("a " * MAX_TEXT_CHARS)], "line 1: .* past the limit of 1,000,000"),
        ("a.txt", "café\nnaïve\n".encode() + b"\xff", "line 3: .*--encoding"),
        ("a.txt", "Примите аспирин утром".encode("cp1251"), "--encoding"),
        (
            "a.txt",
            "환자는 두통과 발열이 있어 병원에 왔습니다.\n".encode("euc_kr") * 9,
            "--encoding",
        ),
        ("a.pdf", b"%PDF-1.7\n" + bytes(range(256)) + b"\0" * 9, "not text in utf-8"),
        ("a.spacy", "text", "not a whole DocBin"),
        ("a.zip", "text", "cannot be unpacked"),
        ("a.jsonl.gz", "text", "Unpack it first"),
        ("a.xlsx", "text", "not a readable workbook"),
        ("a.ann", "T1\tDRUG 0 4\tzinc", r"a\.txt, is missing"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_one_message_names_the_file(tmp_path, name, content, message):
    with pytest.raises(NoisyNerError, match=message) as raised:
        read(save(tmp_path / name, content))
    assert name in str(raised.value)
    assert "\n" not in str(raised.value) and len(str(raised.value)) < 500


def test_input_at_the_limits_is_read(tmp_path):
    assert read_raw(save(tmp_path / "a.jsonl", nested(MAX_JSON_DEPTH)))[1].records == 1


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl"])
def test_record_length_limit(tmp_path, monkeypatch, name):
    for module in (input_file, json_rows):
        monkeypatch.setattr(module, "MAX_RECORD_CHARS", 100)
    with pytest.raises(NoisyNerError, match="line 1: one record is longer than the limit"):
        read(save(tmp_path / name, [{"text": "a" * 200}] if "json" in name else "a" * 200))


def test_unpacked_size_limit(tmp_path, monkeypatch):
    for module in (archives, docbin):
        monkeypatch.setattr(module, "MAX_UNPACKED_BYTES", 1000)
    paths = [save_zip(tmp_path / name, {"a.txt": "a" * 2000}) for name in ("a.zip", "a.xlsx")]
    for path in [*paths, save(tmp_path / "a.spacy", zlib.compress(bytes(2000)))]:
        with pytest.raises(NoisyNerError, match=r"unpacks to .*limit"):
            read(path)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"format": "xml"}, "Unknown format 'xml'. Use one of: bioc, bond, brat"),
        ({"encoding": "zip"}, "Unknown encoding"),
        ({"encoding": "ascii"}, "line 2: .* not text in ascii"),
        ({"offsets": "bytes"}, "Unknown offset unit"),
    ],
)
def test_bad_options(tmp_path, options, message):
    with pytest.raises(NoisyNerError, match=message):
        read(save(tmp_path / "a.txt", "tea\ncafé"), **options)


@pytest.mark.parametrize(
    "text, encoding",
    [
        ("informação", "cp1252"),
        ("Łódź", "cp1250"),
        ("予VC片", "gb18030"),
        ("서울에", "cp949"),
        ("tea", "utf-16"),
        ("tea", "utf-16-le"),
    ],
)
def test_another_encoding_is_never_guessed(tmp_path, text, encoding):
    path = save(tmp_path / "a.txt", f"one\n{text}\n", encoding)
    with pytest.raises(NoisyNerError, match=r"line [12]: .*--encoding, such as cp1252"):
        read_raw(path)
    assert [doc.text for doc in read_raw(path, encoding=encoding)[0]] == ["one", text]


def test_half_an_emoji_is_replaced_and_counted(tmp_path):
    [doc], account = read_raw(save(tmp_path / "a.jsonl", '{"text": "cut \\ud83d"}'))
    assert (doc.text, account.count("broken-character")) == ("cut \ufffd", 1)


def test_reading_streams(tmp_path):
    path = save(tmp_path / "a.conll", "zinc B-DRUG\n\n" * 1000 + "broken\n")
    docs = read_docs(path, language("en"))
    assert next(docs).text == "zinc"
    with pytest.raises(NoisyNerError, match="line 2001"):
        list(docs)


def test_missing_things(tmp_path):
    with pytest.raises(NoisyNerError, match="no such file"):
        read(tmp_path / "a.txt")
    with pytest.raises(NoisyNerError, match="Unknown language 'klingon'"):
        blank_language("klingon")
    with pytest.raises(NoisyNerError, match="Cannot load the pipeline"):
        load_pipeline(str(tmp_path))


def test_a_stray_zero_byte_does_not_make_a_file_utf16(tmp_path):
    text = "take one a day\0"
    assert [doc.text for doc in read_raw(save(tmp_path / "a.txt", text + "\n"))[0]] == [text]
