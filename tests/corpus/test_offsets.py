import json

import pytest
import spacy
from spacy.tokens import Doc

from spacy_noisyner.corpus.reading import read_docs
from spacy_noisyner.errors import NoisyNerError
from tests.corpus.support import changes, labelled, read, save, shown, span_row

PILL = "💊 take aspirin now"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "spans.jsonl"


def label_studio(text, start, end, quote):
    value = {"start": start, "end": end, "text": quote, "labels": ["DRUG"]}
    task = {
        "data": {"text": text},
        "annotations": [{"result": [{"type": "labels", "value": value}]}],
    }
    return json.dumps([task])


def test_doccano_counts_utf16_units(path):
    save(path, [{"text": PILL, "label": [[8, 15, "DRUG"]]}])
    assert labelled(path) == ["💊 take [aspirin|DRUG] now"]


def test_an_assumed_unit_is_stated_with_its_option(path):
    save(path, [{"text": "𧿹趾疼痛三天", "label": [[3, 5, "SYM"]]}])
    docs, account = read(path, lang="zh")
    assert shown(docs) == ["𧿹趾[疼痛|SYM]三天"]
    assert changes(account) == {"unit-assumed": 1}
    assert "--offsets" in account.summary() and "utf16: 疼痛" in account.summary()
    docs, account = read(path, lang="zh", offsets="codepoints")
    assert (shown(docs), changes(account)) == (["𧿹趾疼[痛三|SYM]天"], {})


def test_a_later_record_settles_the_unit_for_the_file(path):
    rows = [("𧿹趾疼痛三天", 2, 4), (PILL, 7, 14)]
    save(path, [{"text": text, "label": [[start, end, "X"]]} for text, start, end in rows])
    assert labelled(path, lang="zh") == ["𧿹趾[疼痛|X]三天", "💊 take [aspirin|X] now"]


@pytest.mark.parametrize("start, end", [(8, 15), (7, 14)])
def test_stored_text_settles_the_unit(path, start, end):
    save(path, label_studio(PILL, start, end, "aspirin"))
    assert labelled(path, strict=True) == ["💊 take [aspirin|DRUG] now"]


def test_span_is_moved_to_its_stored_text_only_if_that_is_unambiguous(path):
    docs, account = read(save(path, label_studio("a\r\nb\r\nrest, rest", 4, 8, "rest")))
    assert (shown(docs), changes(account)) == (["a\r\nb\r\n[rest|DRUG], rest"], {})
    docs, account = read(save(path, label_studio("so take rest", 0, 4, "rest")))
    assert (shown(docs), changes(account)) == (["so take [rest|DRUG]"], {"span-moved": 1})
    with pytest.raises(NoisyNerError, match="is 'take', but the file says that it is 'rest'"):
        read(save(path, label_studio("take rest, rest", 0, 4, "rest")))


def test_line_ends_inside_a_text_are_kept(path, tmp_path):
    text = "Plan:\r\nstart aspirin"
    save(tmp_path / "a.txt", text)
    brat = save(tmp_path / "a.ann", "T1\tDRUG 13 20\taspirin\r\n")
    save(path, [span_row(text, (13, 20, "DRUG"))])
    assert labelled(path) == labelled(brat, strict=True) == ["Plan:\r\nstart [aspirin|DRUG]"]


def test_a_token_is_split_at_a_span_edge(path):
    docs, account = read(save(path, [span_row("Give vitamin D. Recheck", (5, 14, "DRUG"))]))
    assert shown(docs) == ["Give [vitamin D|DRUG]. Recheck"]
    assert [token.text for token in docs[0]] == ["Give", "vitamin", "D", ".", "Recheck"]
    assert changes(account) == {"token-split": 1}


def test_inclusive_ends_are_noticed(path):
    save(path, [span_row("took aspirin daily", (5, 11, "DRUG")), span_row("zinc", (0, 3, "DRUG"))])
    with pytest.raises(NoisyNerError, match=r"line 1: .*inclusive.*'aspiri'.*--inclusive-ends"):
        read(path)
    assert labelled(path, inclusive_ends=True) == ["took [aspirin|DRUG] daily", "[zinc|DRUG]"]
    assert labelled(path, inclusive_ends=False) == ["took [aspiri|DRUG]n daily", "[zin|DRUG]c"]


def test_inclusive_ends_are_noticed_in_chinese_by_its_punctuation(path):
    def rows(short):
        spans = [(2, 4 - short, "SYM"), (6, 8 - short, "SYM"), (11, 13 - short, "SYM")]
        return [span_row("患者头痛，伴发热三天，咳嗽", *spans)] * 10

    expected = ["患者[头痛|SYM]，伴[发热|SYM]三天，[咳嗽|SYM]"] * 10
    assert labelled(save(path, rows(0)), lang="zh") == expected
    with pytest.raises(NoisyNerError, match=r"line 1: .*inclusive.*'头' for '头痛'"):
        read(save(path, rows(1)), lang="zh")
    assert labelled(path, lang="zh", inclusive_ends=True) == expected


def test_one_short_span_among_sound_ones_is_not_taken_for_inclusive(path):
    save(path, [span_row("aspirins, zinc", (0, 7, "DRUG"), (10, 14, "DRUG"))])
    assert labelled(path) == ["[aspirin|DRUG]s, [zinc|DRUG]"]


def test_blank_edges_are_trimmed_and_blank_spans_dropped(path):
    rows = [span_row("took aspirin daily", (5, 13, "DRUG")), span_row("a\nb", (1, 2, "DRUG"))]
    docs, account = read(save(path, rows))
    assert shown(docs) == ["took [aspirin|DRUG] daily", "a\nb"]
    assert changes(account) == {"span-trimmed": 1, "span-blank": 1}


@pytest.mark.parametrize(
    "spans, expected, cause",
    [
        ([(4, 7, "A"), (0, 7, "B")], "[one two|B] three", "span-nested"),
        ([(0, 7, "A"), (4, 13, "B")], "[one|?] [two three|B]", "span-overlapping"),
        ([(0, 3, "B"), (0, 3, "A")], "[one|A|B] two three", "span-two-labels"),
        ([(0, 3, "A"), (0, 3, "A")], "[one|A] two three", "span-repeated"),
    ],
)
def test_overlaps_follow_one_rule_in_any_order(path, spans, expected, cause):
    for ordered in (spans, spans[::-1]):
        docs, account = read(save(path, [span_row("one two three", *ordered)]))
        assert (shown(docs), changes(account)) == ([expected], {cause: 1})


@pytest.mark.parametrize("start, end", [(5, 2), (0, 99), (-1, 3), (0.5, 3), (None, 3), (True, 3)])
def test_impossible_offsets_name_the_file_and_line(path, start, end):
    save(path, [span_row("fine"), span_row("aspirin", (start, end, "DRUG"))])
    with pytest.raises(NoisyNerError, match=r"spans\.jsonl, line 2: .*span"):
        read(path)


def test_offsets_as_a_data_frame_spells_them(path):
    assert labelled(save(path, [span_row("a zinc", ("2", 6.0, " DRUG "))])) == ["a [zinc|DRUG]"]


def test_strict_refuses_a_repair_and_the_account_places_it(path):
    save(path, [span_row("fine"), span_row("took aspirin daily", (5, 13, "DRUG"))])
    with pytest.raises(NoisyNerError, match=r"line 2: blank characters.*'aspirin '.*--strict"):
        read(path, strict=True)
    result = json.loads(json.dumps(read(path)[1].to_json()))
    assert (result["records"], result["spans"], result["entities"]) == (2, 1, {"DRUG": 1})
    [change] = result["changes"]
    assert change["outcome"] == "repaired"
    assert change["places"] == [{"file": str(path), "line": 2, "record": None, "value": "aspirin "}]


@pytest.mark.parametrize("offset", [0, 2, 4])
def test_an_empty_unknown_stretch_is_dropped(tmp_path, offset):
    row = span_row("zinc", unknown=[{"start": offset, "end": offset}])
    docs, account = read(save(tmp_path / "a.jsonl", [row]))
    assert (shown(docs), changes(account)) == (["zinc"], {"span-blank": 1})


def test_offsets_hold_though_the_tokenizer_drops_white_space(tmp_path):
    path = save(tmp_path / "a.jsonl", [span_row("take   zinc now", (7, 11, "DRUG"))])
    nlp = spacy.blank("xx")
    nlp.tokenizer = lambda text: Doc(nlp.vocab, text.split())
    assert shown(read_docs(path, nlp)) == ["take   [zinc|DRUG] now"]
    nlp.tokenizer = lambda text: Doc(nlp.vocab, text.upper().split())
    with pytest.raises(NoisyNerError, match="line 1: the tokenizer changes the text"):
        list(read_docs(path, nlp))
