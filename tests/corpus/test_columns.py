import re

import pytest

from spacy_noisyner.corpus.docs import STARTS_DOCUMENT_KEY
from spacy_noisyner.errors import NoisyNerError
from tests.corpus.support import changes, labelled, read, save, shown

CLEAN = "头 B-BODY\n痛 O\n\n发 B-SYM\n热 I-SYM\n了 O\n\n"


@pytest.fixture(params=["a.conll", "a.txt"])
def path(request, tmp_path):
    return tmp_path / request.param


@pytest.mark.parametrize("line", ["-X- -X- O", "-X- O", "-X- O O"])
def test_docstart_is_a_boundary(path, line):
    save(
        path, f"-DOCSTART- {line}\n\nEU NNP B-NP B-ORG\n\nso RB O O\n-DOCSTART- {line}\nit X O O\n"
    )
    docs, _ = read(path)
    assert shown(docs) == ["[EU|ORG]", "so", "it"]
    assert [STARTS_DOCUMENT_KEY in doc.user_data for doc in docs] == [True, False, True]


@pytest.mark.parametrize("token", ["\u3000", "#", '"', "\xa0", " ", ",", "#tag=1", "O", "\u2028"])
@pytest.mark.parametrize("gap", [" ", "\t"])
def test_odd_tokens_are_one_token_each(path, token, gap):
    [doc], _ = read(save(path, f"{token}{gap}O\nzinc{gap}B-DRUG\n{token}{gap}O\n"))
    assert [token.text for token in doc] == [token, "zinc", token]


def test_a_token_before_a_tab_may_hold_spaces(path):
    [doc], _ = read(save(path, "take\tO\nvitamin D\tB-DRUG\n"))
    assert [token.text for token in doc] == ["take", "vitamin D"]


@pytest.mark.parametrize(
    "content, lang, expected",
    [
        ("dry B-SYM\ncough E-SYM", "en", "[dry cough|SYM]"),
        ("糖 B-DIS\n尿 M-DIS\n病 E-DIS", "zh", "[糖尿病|DIS]"),
        ("in O\nRome I-LOC", "en", "in [Rome|LOC]"),
        ("头 B_body\n部 I_body", "zh", "[头部|body]"),
        ("Rome B-geo-loc", "en", "[Rome|geo-loc]"),
        ("头 B-X\n痛 I-X", "zh", "[头痛|X]"),
        ("to O\nNew LOC\nYork LOC\nnow O", "en", "to [New York|LOC] now"),
        ("头 BODY-B\n部 BODY-I\n痛 O", "zh", "[头部|BODY]痛"),
        ("a O\ndry B\ncough I", "en", "a [dry cough|ENTITY]"),
        ("a O\nb -\nc -\nd I-X", "en", "a [b c|?] [d|X]"),
    ],
)
def test_tag_schemes(path, content, lang, expected):
    assert labelled(save(path, content), lang=lang, strict=True) == [expected]


@pytest.mark.parametrize(
    "content, expected",
    [
        ("a I-X\nb B-X\nc O\nd I-X", {}),
        ("a I-X\n\nb O\nc B-X", {"no-beginning": 1}),
        ("a B-X\nb O\n\nc S-X", {"no-end": 1}),
    ],
)
def test_a_repair_is_what_the_files_own_scheme_forbids(path, content, expected):
    assert changes(read(save(path, content))[1]) == expected


@pytest.mark.parametrize(
    "content, encoding",
    [
        *[(CLEAN, name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030")],
        (CLEAN.replace("\n", "\r\n"), "utf-8"),
        (CLEAN.replace("\n", "\r"), "utf-8"),
        (CLEAN.rstrip(), "utf-8"),
        ("\n\n" + CLEAN.replace("\n\n", "\n\n \n\t\n"), "utf-8"),
        (CLEAN.replace(" ", "   ").replace("\n", " \n"), "utf-8"),
        ("token tag\n" + CLEAN, "utf-8"),
        *[(re.sub(r"(\S+) (\S+)", rf'"\1"{gap}"\2"', CLEAN), "utf-8") for gap in " \t,"],
        ("Zeichen Klasse\n" + CLEAN, "utf-8"),
        ("Ward 3 notes, May\n\nword label\n" + CLEAN, "utf-8"),
        ("# id = 1\n" + CLEAN.replace("\n\n", "\n\n# id = 2\n"), "utf-8"),
        (CLEAN.replace(" ", ";").replace("\n\n", "\n;\n"), "utf-8"),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(path, content, encoding):
    named = None if "utf-8" in encoding else encoding
    assert labelled(save(path, content, encoding), lang="zh", encoding=named) == [
        "[头|BODY]痛",
        "[发热|SYM]了",
    ]


def test_csv_with_a_sentence_column(tmp_path):
    rows = 'Sentence #,Word,POS,Tag\nSentence: 1,Rome,NNP,B-geo\n,",",",",O\nSentence: 2,No,DT,O\n'
    assert labelled(save(tmp_path / "a.csv", rows)) == ["[Rome|geo] ,", "No"]
    rows = "sentence,word,tag\n1,New,B-geo\n,,\n1,York,I-geo\n\n2,No,O\n"
    assert labelled(save(tmp_path / "a.csv", rows)) == ["[New York|geo]", "No"]


def test_columns_can_be_chosen(path):
    save(path, "1\tRome\tB-LOC\tO\n2\tfell\tO\tB-EVENT\n")
    with pytest.raises(NoisyNerError, match=r"columns 3 and 4 .*'Rome'.*--tag-column"):
        read(path)
    assert labelled(path, tag_column="3") == ["[Rome|LOC] fell"]


def test_a_column_of_dashes_is_not_the_tags(path):
    assert labelled(save(path, "Rome B-LOC -\nfell O -\nfast O -\n")) == ["[Rome|LOC] fell fast"]


def test_a_hash_with_a_numbered_tag_is_a_token(path):
    save(path, "Rome NNP 1\n# SYM 0\nfell VBD 0\n")
    assert labelled(path, tag_names=["O", "B-LOC"]) == ["[Rome|LOC] # fell"]


def test_numbered_tags(path):
    assert labelled(save(path, "Rome 1\nfell 0\n"), tag_names=["O", "B-LOC"]) == ["[Rome|LOC] fell"]


@pytest.mark.parametrize("bad", ["zinc", "vitamin D B-DRUG", "zinc DRUG", "zinc b-drug", "zinc 0"])
def test_a_bad_line_is_named(path, bad):
    with pytest.raises(NoisyNerError, match=r"line 5: "):
        read(save(path, f"a O\nb B-X\nc O\nd O\n{bad}\ne O\n"))


def test_a_bad_tag_on_the_first_line_is_not_a_heading(path):
    with pytest.raises(NoisyNerError, match="line 1: 'b-drug' is not a tag"):
        read(save(path, "zinc b-drug\na O\nb B-X\nc O\n"))


def test_chinese_read_as_english_is_pointed_out(path):
    assert "--lang zh" in read(save(path, CLEAN))[1].summary()
