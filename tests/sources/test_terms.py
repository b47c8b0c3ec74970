import re

import pytest
from spacy.tokens import Doc

from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.sources.terms import TermMatcher
from tests.corpus.support import language, save, shown

ROWS = "aspirin,DRUG\nzinc,DRUG\nMénière disease,DISEASE\n"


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


def test_a_korean_name_is_found_before_its_particle(tmp_path):
    matcher = TermMatcher.from_paths([save(tmp_path / "DRUG.txt", "아스피린")], language("xx"))
    doc = Doc(language("xx").vocab, ["아스피린", "을"], [False, False])
    assert shown([matcher(doc)]) == ["[아스피린|DRUG]을"]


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
    matcher = TermMatcher.from_paths([save(tmp_path / "a.csv", "5-FU,DRUG")], language("en"))
    words = ["so", "5", "-", "FU", "or", "5-FU", "5-FU-based"]
    doc = Doc(language("en").vocab, words, ents=["B-OLD"] + ["O"] * 6)
    assert [token.ent_iob_ for token in matcher(doc)] == list("OBIIOBO")


def test_the_report(label):
    label(ROWS, "zinc and zinc", "aspirin or rest", "just rest")
    report = label.report.to_json()
    assert [(row["term"], row["count"]) for row in report["matches"]] == [
        ("zinc", 2),
        ("aspirin", 1),
    ]
    assert [(row["term"], row["line"]) for row in report["dead"]] == [("Ménière disease", 3)]
    assert "Coverage: 2 of 3 texts, and 37.5% of 8 tokens" in label.report.summary()
