import datetime
import json

import openpyxl
import pytest

from spacy_noisyner.corpus.reading import ReadOptions
from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.sources.terms import TermMatcher
from tests.corpus.support import language, save

TEXT = "aspirin or zinc for Ménière disease"
EXPECTED = ["[aspirin|DRUG] or [zinc|DRUG] for [Ménière disease|DISEASE]"]
ROWS = "aspirin,DRUG\nzinc,DRUG\nMénière disease,DISEASE\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize(
    "name, content",
    [
        ("a.csv", ROWS),
        ("a.txt", ROWS),
        ("a.csv", "term,label\n" + ROWS),
        ("a.csv", "Drug name,Entity type\n" + ROWS),
        ("a.csv", "Our list\n\n" + ROWS),
        ("a.csv", "```csv\n" + ROWS + "```\n"),
        ("a.csv", "text,entity\n" + ROWS),
        ("a.csv", "# A note\n" * 12 + "# TermName,TermType\n#\n" + ROWS),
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
    assert label("term,label,maker\naspirin,DRUG,Acme\n", "aspirin by Acme") == [
        "[aspirin|DRUG] by Acme"
    ]
    assert label.account.count("columns-unread") == 1 and "maker" in label.account.summary()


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
    book.create_sheet("Types").append(["drug"])
    book.save(path := tmp_path / "terms.xlsx")
    assert label(path, "aspirin 007 2 zinc drug") == [
        "[aspirin|DRUG] [007|CODE] [2|CODE] [zinc|METAL] drug"
    ]
    assert label.account.count("sheet-skipped") == 1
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
        ("a.jsonl", [{"label": "X", "pattern": 1}], "line 1: the 'pattern'"),
        ("a.csv", "aspirin,RX-1\nASA,RX-1\nzinc,RX-2\nZn,RX-2\n", "cannot tell.*--id-column"),
        ("a.csv", "Drug,Maker name,Type\nzinc,Acme,A\n", "cannot tell the terms.*--term-column"),
        ("a.csv", "Name (en),Name (de),Type\nzinc,Zink,A\n", "cannot tell the terms"),
        ("a.csv", "Name,Ryhmä\nzinc,metal\niron,metal\n", "cannot tell the labels in .*Ryhmä"),
        ("a.csv", "Sana,Ryhmä\nzinc,metal\niron,metal\ntin,metal\n", "cannot tell a header"),
        ("DRUG.json", '{"aspirin": ["ASA", "Acme"]}', "are labels or terms"),
        ("a.json", '{"aspirin": ["DRUG"], "zinc": ["DRUG"]}', "are labels or terms"),
        ("a.jsonl", [{"name": "zinc", "aliases": [{"a": "Zn"}]}], "line 1: 'aliases' is"),
        ("DRUG.csv", "aspirin,ASA\nparacetamol,APAP\n", "cannot tell the terms from the labels"),
        ("a.json", '["zinc", 5]', "is unlike the other items"),
        ("a.json", '{"DRUG": {"aspirin": ["ASA"]}}', "are labels or terms"),
        ("a.yaml", "DRUG:\n- zinc\n", "not read. Export"),
        ("a.obo", "[Term]\nname: zinc\n", "not valid OBO"),
    ],
)
def test_bad_lists(label, name, content, message):
    with pytest.raises(NoisyNerError, match=message):
        label(content, TEXT, name=name)


def test_a_named_encoding_serves_only_a_list_that_needs_it(tmp_path):
    rows = "term,label\nаспирин,DRUG\n"
    for encoding in ("cp1251", "utf-8"):
        paths = [save(tmp_path / "a.csv", rows, encoding)]
        matcher = TermMatcher.from_paths(paths, language("en"), ReadOptions(encoding="cp1251"))
        assert matcher.knows("Аспирин")


FIRMS_TEXT = "ASA or zinc for fever"
WITH_IDS = [("ASA", "DRUG", "K1"), ("zinc", "DRUG", "K2"), ("fever", "SIGN", "K3")]
FIRMS_ROWS = "K1,aspirin,ASA|Acme,DRUG\nK2,zinc,,DRUG\nK3,pyrexia,heat|fever,SIGN\n"
CONCEPTS = [
    {"concept_id": "K1", "canonical_name": "aspirin", "aliases": ["ASA"], "types": ["DRUG"]},
    {"concept_id": "K2", "canonical_name": "zinc", "types": ["DRUG"], "more": {"a": 1}},
    {"concept_id": "K3", "canonical_name": "pyrexia", "aliases": ["fever"], "types": "SIGN"},
]


def entities(label, *arguments, **keywords):
    label(*arguments, **keywords)
    return [(span.text, span.label_, span.kb_id_) for doc in label.docs for span in doc.ents]


@pytest.mark.parametrize(
    "header",
    [
        "ID,Preferred name,Synonyms,Category",
        "Our list,2024\n\nconcept_id,prefLabel,altLabel,entityType",
        "Class ID,Preferred Label,Synonyms,Semantic Types",
        "id,label,aliases,type",
        "Code,Description,Brand names,Category name",
        "Drug code,Drug,Alias(es),Drug class",
        "Artikelnummer,Produktname,Synonyme,Kategorie",
        "Código,Nombre preferido,Sinónimos,Categoría",
        "KOD,TERİM,EŞ ANLAMLILAR,KATEGORİ",
        "Код,Название,Синонимы,Категория",
        "药品编码,标准名称,别名,实体类型",
    ],
)
def test_a_firms_list_under_any_known_header(label, header):
    assert entities(label, f"{header}\n{FIRMS_ROWS}", FIRMS_TEXT) == WITH_IDS
    assert len(label.matcher.entries) == 7


@pytest.mark.parametrize(
    ("header", "names"),
    [("Tunnus,Sana,Muut,Ryhmä\n", ["tunnus", "Sana", "Muut", "RYHMÄ"]), ("", "1234")],
)
def test_flags_name_the_columns(label, header, names):
    flags = {"id_column": names[0], "term_column": names[1], "label_column": names[3]}
    with pytest.raises(NoisyNerError, match=r"cannot tell.*--term-column"):
        label(header + FIRMS_ROWS, FIRMS_TEXT)
    found = entities(label, header + FIRMS_ROWS, FIRMS_TEXT, synonym_column=[names[2]], **flags)
    assert found == WITH_IDS and len(label.matcher.entries) == 7
    with pytest.raises(NoisyNerError, match="--synonym-column is 'Other', and the columns are"):
        label(header + FIRMS_ROWS, FIRMS_TEXT, synonym_column=["Other"], **flags)


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("Drug name\nzinc\n", ["zinc"]),
        ("Name,Other names,,Note\nzinc,Zn,Zink,pure\n", ["zinc", "Zn", "Zink"]),
        ("term,preferred name\nZn,zinc\n", ["zinc", "Zn"]),
        ("term\nzinc|Zn\nASA|APAP\n", ["zinc", "Zn", "ASA", "APAP"]),
        ("term,label\nzinc|Zn; t(9;22),DRUG\n", ["zinc", "Zn", "t(9;22)"]),
        ('Name,Synonym 1,Synonym 2\nzinc,Zn,"Zinc, pure"\n', ["zinc", "Zn", "Zinc, pure"]),
        (
            'name,synonyms\nzinc,"Zn; Zinc, pure\nn/a"\niron,-\n',
            ["zinc", "Zn", "Zinc, pure", "iron"],
        ),
        ('name,synonyms\nzinc,"Zn, 1,2-DMH,N,N-DMA"\n', ["zinc", "Zn", "1,2-DMH", "N,N-DMA"]),
        ("name,aliases\nzinc,\"['Zn', 'a, b']\"\niron,[]\n", ["zinc", "Zn", "a, b", "iron"]),
    ],
)
def test_synonyms(label, content, names):
    label(content, "zinc", name="DRUG.csv")
    assert [(each.text, *each.labels) for each in label.matcher.entries] == [
        (name, "DRUG") for name in names
    ]


@pytest.mark.parametrize("header", ["name,code", "Drug,ID", "label,id"])
def test_codes_are_ids_and_never_labels(label, header):
    terms = f"{header}\naspirin,0101\nASA,0101\nzinc,0102\nZn,0102\n"
    assert entities(label, terms, FIRMS_TEXT, name="DRUG.csv") == [
        ("ASA", "DRUG", "0101"),
        ("zinc", "DRUG", "0102"),
    ]


def test_a_name_has_its_own_id_and_an_ambiguous_synonym_none(label):
    terms = "id,name,synonyms\n1,flu,cold|fever\n2,cold,fever\n"
    assert entities(label, terms, "cold or fever", name="SIGN.csv") == [
        ("cold", "SIGN", "2"),
        ("fever", "SIGN", ""),
    ]
    assert label.account.count("term-several-ids") == 1


def test_labels_that_are_words_of_a_header(label):
    assert label("007,CODE\nAnn,NAME\n", "Ann is 007") == ["[Ann|NAME] is [007|CODE]"]


def test_a_header_in_unknown_words_is_no_term(label):
    assert label("Sana,Ryhmä\n" + ROWS + "tin,DRUG\niron,DRUG\n", TEXT) == EXPECTED
    assert not label.matcher.knows("Sana")


def test_slips_in_labels_and_a_spreadsheets_leavings(label, tmp_path):
    book = openpyxl.Workbook()
    rows = ["term", "label"], ["a1", "DRUG"], ["b1_x000D_\n", "drug."], ["c1", "DRUG_x000D_\n"]
    for row in *rows, ["d1", "#N/A"], ["e1", "DRUG; GENE"]:
        book.active.append(row)
    book.save(path := tmp_path / "terms.xlsx")
    assert label(path, "a1 b1 c1 d1 e1") == ["[a1|DRUG] [b1|DRUG] [c1|DRUG] [d1|?] [e1|DRUG|GENE]"]


@pytest.mark.parametrize(
    "content",
    [
        CONCEPTS,
        json.dumps(CONCEPTS),
        json.dumps({"name": "Our list", "concepts": CONCEPTS}),
        json.dumps({i: {"name": text, "type": label} for text, label, i in WITH_IDS}),
        [{"pattern": text, "label": label, "id": i} for text, label, i in WITH_IDS],
    ],
)
def test_json_with_ids(label, content):
    assert entities(label, content, FIRMS_TEXT, name="a.json") == WITH_IDS


@pytest.mark.parametrize(
    "content",
    [
        {"DRUG": ["aspirin", "zinc"], "DISEASE": ["Ménière disease"]},
        {"aspirin": "DRUG", "zinc": "DRUG", "Ménière disease": "DISEASE"},
        [row.split(",") for row in ROWS.splitlines()],
        [
            {"label": "DRUG", "terms": ["aspirin", "zinc"]},
            {"label": "DISEASE", "terms": [TEXT[20:]]},
        ],
    ],
)
def test_json_without_ids(label, content):
    assert label(json.dumps(content), TEXT, name="a.json") == EXPECTED


def test_obo(label):
    ontology = """format-version: 1.2
default-namespace: SIGN
[Term]
id: K3
name: pyrexia ! a comment

synonym: "fever" EXACT []
synonym: "heat" RELATED []
synonym: "\\"hay\\" fever" NARROW []
is_a: K9
[Term]
id: K2
name: zinc
namespace: DRUG

[Term]
id: K4
name: ague
is_obsolete: true

[Typedef]
id: part_of
name: part of
"""
    text = 'fever, heat, "hay" fever, zinc, part of ague'
    assert label(ontology, text, name="a.obo") == [
        '[fever|SIGN], [heat|?], ["hay" fever|SIGN], [zinc|DRUG], part of ague'
    ]
    assert [span.kb_id_ for span in label.docs[0].ents] == ["K3", "", "K2"]
