import datetime
import re

import openpyxl
import pytest
from spacy.tokens import Doc

from spacy_noisyner.corpus.account import Account
from spacy_noisyner.corpus.reading import ReadOptions
from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.sources.terms import TermMatcher, TermReport, label_texts
from tests.corpus.support import language, save, shown

TEXT = "aspirin or zinc for Ménière disease"
EXPECTED = ["[aspirin|DRUG] or [zinc|DRUG] for [Ménière disease|DISEASE]"]
ROWS = "aspirin,DRUG\nzinc,DRUG\nMénière disease,DISEASE\n"


@pytest.fixture
def label(tmp_path):
    def label(terms, *texts, lang="en", name="terms.csv", encoding="utf-8"):
        path = save(tmp_path / name, terms, encoding) if isinstance(terms, str | list) else terms
        label.account = Account()
        label.matcher = TermMatcher.from_paths([path], language(lang), account=label.account)
        label.report = TermReport(label.matcher)
        paths = [save(tmp_path / "texts.jsonl", [{"text": text} for text in texts])]
        return shown(
            label_texts(paths, label.matcher, language(lang), None, label.account, label.report)
        )

    return label


def test_the_longest_match_wins(label):
    terms = "diabetes,DIS\ntype 2 diabetes,DIS\nhas type,OTHER\n"
    assert label(terms, "has type 2 diabetes") == ["has [type 2 diabetes|DIS]"]


@pytest.mark.parametrize("terms", ["insulin,DRUG\ninsulin,GENE", "Insulin,GENE\ninsulin,DRUG"])
def test_a_term_under_two_labels_has_an_open_type(label, terms):
    assert label(terms, "on insulin") == ["on [insulin|DRUG|GENE]"]
    assert "nsulin: DRUG or GENE (" in label.report.summary()


def test_an_unlisted_name_is_outside_and_a_term_with_no_type_unknown(label):
    assert label("aspirin,DRUG\n", "aspirin or zorvex") == ["[aspirin|DRUG] or zorvex"]
    assert label("aspirin,DRUG\nzorvex,\n", "aspirin or zorvex") == ["[aspirin|DRUG] or [zorvex|?]"]
    assert label("zorvex,\naspirin,DRUG\n", "aspirin or zorvex") == ["[aspirin|DRUG] or [zorvex|?]"]


@pytest.mark.parametrize("term", ["NA", "null", "007", "vitamin B(12)", " aspirin ", "5-FU", "=A1"])
def test_odd_terms_stay_text_and_match(label, term):
    name = term.strip()
    assert label(f"term,label\n{term},X\n", f"use {name} now") == [f"use [{name}|X] now"]


def test_chinese_matches_by_character(label):
    assert label("VC片,药物\n头痛,症状\n腹泻,症状\n", "予VC片口服", lang="zh") == [
        "予[VC片|药物]口服"
    ]


def test_some_texts_may_have_no_match_but_not_all(label):
    assert label(ROWS, "rest", "zinc") == ["rest", "[zinc|DRUG]"]
    with pytest.raises(NoisyNerError, match=r"No term matches.*'aspirin'.*'rest', 'walk'"):
        label(ROWS, "rest", "walk")
    with pytest.raises(NoisyNerError, match="--lang zh"):
        label("term,label\n头痛,X\n", "患者头痛三天")


@pytest.mark.parametrize(
    "term, text, matches",
    [
        ("aspirin", "Aspirin", True),
        ("aspirin", "ASPIRIN", True),
        ("ASPIRIN", "aspirin", True),
        ("Renal Failure", "renal failure", True),
        ("Pain", "pain", True),
        ("US", "US", True),
        ("US", "us", False),
        ("AIDS", "aids", False),
        ("Mg", "mg", False),
        ("aspirin", "aspirins", False),
        ("in", "aspirin", False),
        ("L - dopa", "L-dopa", True),
        ("L-dopa", "L - dopa", True),
        ("Parkinson 's disease", "Parkinson ' s disease", True),
        ("Parkinson's disease", "Parkinson’s\ndisease", True),
        ("dry cough", "dry\n\ncough", False),
        ("a spirin", "aspirin", False),
        ("Ménière", "Me\u0301nie\u0300re", True),
    ],
)
def test_case_and_spacing(label, term, text, matches):
    [result] = label(f"term,label\n{term},X\nzinc,Y\n", f"zinc {text} now")
    assert result == (f"[zinc|Y] [{text}|X] now" if matches else f"[zinc|Y] {text} now")
    assert label.matcher.knows(text) == (matches or "\n\n" in text)


NAMES = ["Compañía", "Sala", "Quince"]
SPANISH = "La compañía abrió quince salas y una sala en la Sala de Lugo"
UNKNOWN = "La [compañía|?] abrió [quince|?] salas y una [sala|?] en la [Sala|{}] de Lugo"


def rows(names, label):
    return "term,label\n" + "".join(f"{name},{label}\n" for name in names)


def test_a_name_makes_no_entity_of_a_lower_case_word(label):
    assert label(rows(NAMES, "ORG"), SPANISH, lang="es") == [UNKNOWN.format("ORG")]
    assert label.account.count("term-lower-case") == 3
    assert "1  compañía: unknown (listed as Compañía)" in label.report.summary()
    assert label.report.to_json()["matches"][0]["spellings"] == {"sala": 1, "Sala": 1}


def test_a_list_with_lower_case_rows_means_its_capitals(label):
    assert label(rows([*NAMES, "eBay"], "X"), SPANISH, lang="es") == [UNKNOWN.format("X")]
    assert label(rows(["Zinc", "zinc"], "X"), "Take zinc") == ["Take [zinc|X]"]


def test_later_texts_show_which_labels_are_names(label):
    firms = ["Ebro", "Miño", "Tajo", "Duero", "Segura"]
    terms = rows([*NAMES, *firms], "FIRM") + "Aspirina,DRUG\nCodeína,DRUG\nNolotil,DRUG\n"
    texts = SPANISH, "Toma aspirina, codeína o Nolotil", f"Con {', '.join(firms)}"
    assert label(terms, *texts, lang="es")[:2] == [
        UNKNOWN.format("FIRM"),
        "Toma [aspirina|DRUG], [codeína|DRUG] o [Nolotil|DRUG]",
    ]


def test_names_are_found_in_a_text_with_no_capitals(label):
    assert label(rows(["Lugo"], "LOC"), "vive en lugo") == ["vive en [lugo|LOC]"]


@pytest.mark.parametrize(
    "expected",
    [
        "[aspirin|X](81mg) [aspirin|X]+[zinc|X] -[zinc|X] 6mg/[zinc|X]*2 [zinc|X]#1",
        "[zinc|X] IL-2 O'Zinc zinc_id 2.5 zinc@example.org https://example.org/zinc?zinc",
    ],
)
def test_punctuation_parts_words_but_not_codes_or_addresses(label, expected):
    text = re.sub(r"\[(\w+)\|X]", r"\1", expected)
    assert label(rows(["aspirin", "zinc", "IL", "5"], "X"), text) == [expected]


def test_a_latin_word_in_chinese_is_whole(label):
    assert label(rows(["CT", "12", "mg"], "X"), "查ACTH及CT，120mg", lang="zh") == [
        "查ACTH及[CT|X]，120[mg|X]"
    ]


def test_turkish_case(label):
    terms = rows(["ibuprofen", "ılık su"], "X") + "kır,A\nkir,B\n"
    assert label(terms, "İbuprofen'i IBUPROFEN ILIK SU ilik su kır KİR", lang="tr") == [
        "[İbuprofen|X]'i [IBUPROFEN|X] [ILIK SU|X] ilik su [kır|A] [KİR|B]"
    ]


@pytest.mark.parametrize(
    "pattern",
    [
        [{"LOWER": "10"}, {"LOWER": "mg"}],
        [{"ORTH": "10"}, {"TEXT": "mg"}],
        [{"ORTH": "10"}, {"LOWER": "mg"}],
        [{"ORTH": "Apple"}],
    ],
)
def test_a_token_pattern_matches_as_in_the_entity_ruler(label, pattern):
    text, patterns = "10mg, 10 mg or 10 MG of Apple or apple", [{"label": "X", "pattern": pattern}]
    ruler = language("en").create_pipe("entity_ruler")
    ruler.add_patterns(patterns)
    assert label(patterns, text, name="a.jsonl") == shown([ruler(language("en")(text))])


def test_a_full_stop_does_not_hide_a_term(label):
    assert label("vitamin D,DRUG", "Give vitamin D. Rest") == ["Give [vitamin D|DRUG]. Rest"]


def test_the_matcher_replaces_labels_on_the_docs_own_tokens(tmp_path):
    matcher = TermMatcher.from_path(save(tmp_path / "a.csv", "5-FU,DRUG"), language("en"))
    words = ["so", "5", "-", "FU", "or", "5-FU", "5-FU-based"]
    doc = Doc(language("en").vocab, words, ents=["B-OLD"] + ["O"] * 6)
    assert [token.ent_iob_ for token in matcher(doc)] == list("OBIIOBO")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "name, content",
    [
        ("a.csv", ROWS),
        ("a.txt", ROWS),
        ("a.csv", "term,label\n" + ROWS),
        ("a.csv", "Drug name,Entity type\n" + ROWS),
        ("a.csv", "Our list\n\n" + ROWS),
        ("a.csv", "label,type\n" + ROWS),
        ("a.csv", "Our list;\r\n;\r\nTerm ; Label\r\n" + ROWS.replace(",", " ; ") + ";\r\n"),
        ("a.txt", "DRUG\taspirin\nDRUG\tzinc\nDISEASE\tMénière disease"),
        ("a.tsv", "id\ttype\tname\n1\tDRUG\taspirin\n2\tDRUG\tzinc\n3\tDISEASE\tMénière disease"),
    ],
)
def test_tables_as_people_save_them(label, name, content, encoding):
    assert label(content, TEXT, name=name, encoding=encoding) == EXPECTED
    assert len(label.matcher.entries) == 3


def test_chinese_headers(label):
    rows = "序号,实体名称,实体类型\n1,头痛,症状\n"
    assert label(rows, "患者头痛", lang="zh", encoding="gb18030") == ["患者[头痛|症状]"]


def test_columns_that_are_not_read_are_named(label):
    assert label("term,label,synonym\naspirin,DRUG,ASA\n", "aspirin or ASA") == [
        "[aspirin|DRUG] or ASA"
    ]
    assert label.account.count("columns-unread") == 1 and "synonym" in label.account.summary()


def test_one_text_file_a_label(label, tmp_path):
    save(tmp_path / "lists/DRUG.txt", "aspirin\n\nzinc\n1,2-DMH\n")
    save(tmp_path / "lists/DISEASE.txt", "Ménière disease")
    save(tmp_path / "lists/unknown.txt", "zorvex")
    assert label(tmp_path / "lists", TEXT, "1,2-DMH, zorvex") == [
        *EXPECTED,
        "[1,2-DMH|DRUG], [zorvex|?]",
    ]


def test_workbook(label, tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ["Our list"],
        [],
        ["label", "term"],
        ["DRUG", "aspirin", None, "a remark beside the table"],
        ["CODE", 7],
        ["CODE", 2.0],
    ]:
        book.active.append(row)
    book.active["B5"].number_format = "000"
    book.create_sheet("METAL").append(["zinc"])
    book.save(path := tmp_path / "terms.xlsx")
    assert label(path, "aspirin 007 2 zinc") == ["[aspirin|DRUG] [007|CODE] [2|CODE] [zinc|METAL]"]
    book.active.append(["GENE", datetime.date(2024, 9, 2)])
    book.save(path)
    with pytest.raises(NoisyNerError, match=r"sheet 'Sheet', line 7: .* date"):
        label(path, "SEPT2")


def test_spacy_patterns(label):
    patterns = [
        {"label": "DRUG", "pattern": "aspirin"},
        {"label": "SYM", "pattern": [{"LOWER": "dry"}, {"lower": "cough"}]},
        {"label": "DOSE", "pattern": [{"LIKE_NUM": True}, {"LOWER": {"IN": ["mg", "g"]}}]},
    ]
    assert label(patterns, "aspirin 75 mg for Dry cough", name="a.jsonl") == [
        "[aspirin|DRUG] [75 mg|DOSE] for [Dry cough|SYM]"
    ]
    assert label.matcher.knows("5 g") and not label.matcher.knows("5 g more")


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("a.csv", "", "holds no terms"),
        ("a.csv", "zinc,metal\ncough,symptom\n", "line 1: cannot tell the terms from the labels"),
        ("DRUG.csv", "zinc\niron\naspirin, USP\n", "line 3: .*'aspirin', 'USP'.*quotes"),
        ("a.csv", "Drug,Sign\nZinc,fever\nIron,rash\n", "line 1: cannot tell the terms"),
        ("DRUG.txt", "zinc\t5\niron\t5\naspirin\t9\n", "line 1: cannot tell the terms"),
        ("a.csv", "term,label\n1,2-DMH,DRUG\n", "line 2: .*more cells"),
        ("a.jsonl", [{"label": "X", "pattern": [{"POS": "NOUN"}]}], "line 1: spaCy cannot match"),
        ("a.jsonl", [{"label": "X", "pattern": [{"COLOUR": 1}]}], "line 1: spaCy cannot match"),
        ("a.jsonl", [{"label": "X"}], "line 1: the 'pattern'"),
    ],
)
def test_bad_lists(label, name, content, message):
    with pytest.raises(NoisyNerError, match=message):
        label(content, TEXT, name=name)


def test_a_named_encoding_serves_only_a_list_that_needs_it(tmp_path):
    rows = "term,label\nаспирин,DRUG\n"
    for encoding in ("cp1251", "utf-8", "utf-16"):
        paths = [save(tmp_path / "a.csv", rows, encoding)]
        matcher = TermMatcher.from_paths(paths, language("en"), ReadOptions(encoding="cp1251"))
        assert matcher.knows("Аспирин")


def test_the_report(label):
    label(ROWS, "zinc and zinc", "aspirin or rest", "just rest")
    report = label.report.to_json()
    assert [(row["term"], row["count"]) for row in report["matches"]] == [
        ("zinc", 2),
        ("aspirin", 1),
    ]
    assert [(row["term"], row["line"]) for row in report["dead"]] == [("Ménière disease", 3)]
    assert "Coverage: 2 of 3 texts, and 37.5% of 8 tokens" in label.report.summary()
