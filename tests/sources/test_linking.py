import json

import openpyxl
import pytest
import spacy

from spacy_noisyner.corpus.account import Account
from spacy_noisyner.corpus.options import ReadOptions
from spacy_noisyner.errors import InputError
from spacy_noisyner.sources.terms import TermIndex
from spacy_noisyner.sources.terms.nearest import nearest_entries
from tests.corpus.support import changes, save

TERMS = """id,name,synonyms,label
007,aspirin,ASA|L-dopa,DRUG
008,zinc,Zn|mineral,drug
009,iron,mineral|zinc,DRUG
G1,insulin,,GENE
D4,insulin,,DRUG
X1,placebo,,
,cough syrup,linctus,DRUG
007,asprin,,DRUG
007,BRCA1,,GENE
"""
ASPIRIN, ZINC, IRON = ("007", "aspirin"), ("008", "zinc"), ("009", "iron")


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    patterns = [{"label": label, "pattern": label} for label in ("DRUG", "GENE")]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    return nlp


@pytest.fixture
def index(nlp, tmp_path):
    def index(content=TERMS, name="terms.csv", **flags):
        index.account = Account()
        path = save(tmp_path / name, content) if content else tmp_path / name
        return TermIndex.from_paths([path], nlp, ReadOptions(**flags), index.account)

    return index


@pytest.mark.parametrize(
    ("text", "label", "concept"),
    [
        ("Aspirin", "DRUG", ASPIRIN),
        ("ASA", "DRUG", ASPIRIN),
        ("l – Dopa", "DRUG", ASPIRIN),
        ("asprin", "DRUG", ASPIRIN),
        ("insulin", "GENE", ("G1", "insulin")),
        ("insulin", "Drug", ("D4", "insulin")),
        ("BRCA1", "GENE", ("007", "BRCA1")),
        ("placebo", "GENE", ("X1", "placebo")),
        ("linctus", "DRUG", ("", "cough syrup")),
        ("asa", "DRUG", None),
        ("aspirin", "GENE", None),
        ("aspirins", "DRUG", None),
        ("aspirin tablets", "DRUG", None),
    ],
)
def test_only_a_listed_name_of_a_fitting_type_is_linked(index, text, label, concept):
    assert index().link(text, label) == (concept, (concept,) if concept else ())


def test_an_ambiguous_name_has_candidates_and_a_rows_own_name_beats_a_synonym(index):
    assert index().link("mineral", "DRUG") == (None, (ZINC, IRON))
    assert index().link("zinc", "DRUG") == (ZINC, (ZINC, IRON))


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        ("a.tsv", "code\tterm\tpreferred name\ttype\n007\tASA\taspirin\tDRUG\n", {}),
        ("DRUG.csv", "name;code\naspirin;007\nASA;007\n", {}),
        ("products.csv", "id,name,alias\n007,aspirin,ASA\n", {}),
        ("DRUG.txt", "aspirin|ASA\t007\n", {"term_column": "1", "id_column": "2"}),
        (
            "a.csv",
            "Tunnus,Sana,Muut,Ryhmä\n007,aspirin,ASA,DRUG\n",
            {
                "id_column": "Tunnus",
                "term_column": "Sana",
                "synonym_column": ["Muut"],
                "label_column": "Ryhmä",
            },
        ),
        ("a.jsonl", [{"id": "007", "name": "aspirin", "aliases": ["ASA"], "type": "DRUG"}], {}),
        ("a.json", json.dumps({"DRUG": [{"id": "007", "name": "aspirin", "alias": "ASA"}]}), {}),
        (
            "a.jsonl",
            [
                {"label": "DRUG", "id": "007", "pattern": pattern}
                for pattern in ([{"TEXT": {"REGEX": "^AS"}}], "aspirin")
            ],
            {},
        ),
        ("DRUG.obo", '[Term]\nid: 007\nname: aspirin\nsynonym: "ASA" EXACT []\n', {}),
    ],
)
def test_every_format_gives_the_id_and_preferred_name(index, name, content, flags):
    assert index(content, name, **flags).link("ASA", "DRUG").concept == ASPIRIN


def test_an_inexact_synonym_is_not_linked(index):
    obo = '[Term]\nid: 1\nname: zinc\nsynonym: "metal" BROAD []\nsynonym: "ZnO" NARROW []\n'
    found = index(obo, "DRUG.obo")
    assert [found.link(text, "DRUG") for text in ("metal", "ZnO")] == [(None, ())] * 2


@pytest.mark.parametrize(
    ("name", "content"), [("FOOD.csv", "id,name\n1,zinc"), ("a.csv", "id,name,type\n1,zinc,food")]
)
def test_a_label_that_the_pipeline_lacks_fits_nothing_and_is_named(index, caplog, name, content):
    assert index(content, name).link("zinc", "DRUG").concept is None
    assert "no label food" in caplog.text.lower() and "DRUG, GENE" in caplog.text


def test_ids_under_an_unknown_heading_are_missed_aloud(index, caplog):
    assert index("name,type,Tunnus\nzinc,DRUG,1").link("zinc", "DRUG").concept == ("", "zinc")
    assert "pass --id-column" in caplog.text


def test_a_list_named_after_one_of_the_labels_fits_only_that(index):
    found = index("id,name\n1,zinc", "drug.csv")
    assert [found.link("zinc", label).concept for label in ("DRUG", "GENE")] == [
        ("1", "zinc"),
        None,
    ]


def test_a_workbooks_numbers_are_ids_as_it_shows_them(index, tmp_path):
    book = openpyxl.Workbook()
    for row in ["id", "name"], [7, "a1"], [1234567890123456, "b1"], [1.23456789e20, "c1"]:
        book.active.append(row)
    book.active["A2"].number_format = "000"
    book.save(tmp_path / "DRUG.xlsx")
    found = index(None, "DRUG.xlsx")
    ids = [found.link(text, "DRUG").concept.id for text in ("a1", "b1", "c1")]
    assert ids == ["007", "1234567890123456", ""]
    assert changes(index.account)["id-rounded"] == 1


def test_a_bad_pattern_is_named_by_its_line(index):
    with pytest.raises(InputError, match=r"a\.jsonl, line 2: spaCy cannot match"):
        index([{"label": "DRUG", "pattern": p} for p in ("a", [{"POS": "X"}])], "a.jsonl")


def test_the_nearest_entries_are_distinct_and_of_a_fitting_type(index):
    names = [("Aspirine", "DRUG"), ("aspirin", "GENE"), ("minerals", "DRUG"), ("qqq", "DRUG")]
    assert nearest_entries(index(), names) == [
        [("aspirin", ASPIRIN, 93)],
        [],
        [("mineral", ZINC, 93), ("mineral", IRON, 93)],
        [],
    ]
    assert nearest_entries(index("term,label\nzinc,DRUG"), [("zinc", "GENE")]) == [[]]
