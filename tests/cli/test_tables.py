import csv
import json
import pickle
from pathlib import Path

import openpyxl
import pytest
import spacy

from spacy_noisyner import api
from spacy_noisyner.cli.apply import apply
from spacy_noisyner.cli.assemble import assemble
from spacy_noisyner.corpus.files import table_writing
from spacy_noisyner.jobs import entity_tables
from tests.corpus.support import changes, read, run, save

TERMS = """code,name,category,synonyms
007,aspirin,DRUG,ASA
008,zinc,DRUG,mineral
009,iron,DRUG,mineral
=2+2,insulin,GENE,
"""
NOTES = [
    {"id": "001", "text": "She took ASA in the morning. Later she took\naspirin and a mineral."},
    {"id": "=A1", "text": "Nothing here."},
    {"text": "=1+1 or Asprin, asprin, asprin, insulin, a;b and ASA"},
]
NAMES = ["ASA", "aspirin", "mineral", "Asprin", "asprin", "insulin", "=1+1", "a;b", "zinc"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    nlp = spacy.blank("en")
    patterns = [{"label": "DRUG", "pattern": name} for name in NAMES]
    patterns += [{"label": "GENE", "pattern": [{"TEXT": {"REGEX": "^gene"}}]}]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    nlp.to_disk(folder := tmp_path_factory.mktemp("ruler"))
    return folder


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(Path("terms.csv"), TERMS)
    save(Path("in/notes.jsonl"), NOTES)


def sheets(path="out.xlsx"):
    return {sheet.title: [*map(list, sheet.values)] for sheet in openpyxl.load_workbook(path)}


def csv_rows(path, delimiter=","):
    with Path(path).open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream, delimiter=delimiter))


def column(rows, heading):
    return [row[rows[0].index(heading)] for row in rows[1:]]


def ids(doc):
    return [span.kb_id_ for span in doc.ents]


def test_the_three_sheets(model):
    output = run(apply, model, "in/notes.jsonl", "--terms", "terms.csv", "-o", "out.xlsx")
    assert "listed 3, ambiguous 1, unlisted 6 (4 names)" in output
    mentions, counts, unlisted = sheets().values()
    first, second = "She took ASA in the morning.", "Later she took aspirin and a mineral."
    both = "008 zinc | 009 iron"
    assert mentions[1:4] == [
        ["001", first, "ASA", "DRUG", 9, 12, None, "007", "aspirin", "listed", None],
        ["001", second, "aspirin", "DRUG", 44, 51, None, "007", "aspirin", "listed", None],
        ["001", second, "mineral", "DRUG", 58, 65, None, None, None, "ambiguous", both],
    ]
    assert column(mentions, "document")[3:] == ["notes.jsonl, line 3"] * 7
    assert column(mentions, "id")[3:] == [None] * 6 + ["007"]
    assert counts[1:] == [["007", "aspirin", "DRUG", 3, 2, "ASA | aspirin"]]
    assert unlisted[0][:5] == ["code", "name", "category", "synonyms", "#notes"]
    assert unlisted[1][:10] == [None, "asprin", "DRUG", None, "#notes", 3, 1, "aspirin", "007", 92]
    assert column(unlisted, "listed under") == [None, None, "GENE", None]


def test_the_workbook_opens_well_and_holds_no_formula(model):
    api.apply(model, "in/notes.jsonl", "out.xlsx", terms="terms.csv")
    book = openpyxl.load_workbook("out.xlsx")
    for sheet in book:
        assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", sheet.dimensions)
        assert {cell.data_type for row in sheet for cell in row} == {"s", "n"}
    assert book["Mentions"].column_dimensions["B"].width > 50
    assert (book["Mentions"]["C5"].value, book["Mentions"]["C5"].number_format) == ("=1+1", "@")
    assert book["Unlisted"].column_dimensions["A"].number_format == "@"
    assert {path.name for path in Path().iterdir()} == {"in", "terms.csv", "out.xlsx"}


@pytest.mark.parametrize(("limit", "sizes"), [(4, [4, 4, 2]), (5, [5, 5])])
def test_a_long_table_goes_on_in_another_sheet(model, monkeypatch, limit, sizes):
    api.apply(model, "in", "whole.xlsx")
    monkeypatch.setattr(table_writing, "ROWS_IN_SHEET", limit)
    api.apply(model, "in", "out.xlsx")
    header, *rows = sheets("whole.xlsx")["Mentions"]
    parts = [rows for name, rows in sheets().items() if name.startswith("Mentions")]
    assert [(part[0], len(part) - 1) for part in parts] == [(header, size) for size in sizes]
    assert [row for part in parts for row in part[1:]] == rows


def test_long_cells_and_characters_that_xml_forbids(model):
    texts = [{"id": "a\ud800", "text": "zinc \x00\x07\uffff"}, {"text": "gene" + "x" * 40_000}]
    save(Path("odd.jsonl"), "\n".join(map(json.dumps, texts)))
    result = api.apply(model, "odd.jsonl", "out.xlsx")
    _, odd, long = sheets()["Mentions"]
    assert odd[:3] == ["a?", "zinc \ufffd_x0007__xFFFF_", "zinc"]
    assert (len(long[2]), long[5]) == (32_767, 40_004)
    assert changes(result.account)["cell-cut"] == 3


@pytest.mark.parametrize(("suffix", "delimiter"), [("csv", ","), ("TSV", "\t")])
def test_text_files_hold_a_table_each_and_no_formula(model, suffix, delimiter):
    output = run(apply, model, "in", "--terms", "terms.csv", "-o", f"out.{suffix}")
    names = [f"out{part}.{suffix}" for part in ("", "-counts", "-unlisted")]
    assert output.splitlines()[-3:] == [f"Wrote {name}" for name in names]
    mentions, counts, unlisted = (csv_rows(name, delimiter) for name in names)
    assert (column(mentions, "id")[0], column(counts, "id")) == ("007", ["007"])
    assert mentions[4][1:3] == ["'" + NOTES[2]["text"], "'=1+1"]
    assert column(unlisted, "name")[:2] == ["asprin", "'=1+1"]


def test_no_table_replaces_an_input_or_appears_without_the_others(model, monkeypatch):
    save(Path("out-unlisted.csv"), TERMS)
    with pytest.raises(api.OutputError, match=r"out-unlisted\.csv is already an input"):
        api.apply(model, "in", "out.csv", terms="out-unlisted.csv")
    monkeypatch.setattr(entity_tables, "nearest_entries", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        api.apply(model, "in", "out.csv", terms="terms.csv")
    assert [path.read_text() for path in Path().glob("out*")] == [TERMS]


def test_a_named_format_beats_the_suffix(model):
    run(apply, model, "in", "-o", "out.csv", "--to", "jsonl")
    assert json.loads(Path("out.csv").read_text().splitlines()[1])["text"] == "Nothing here."
    with pytest.raises(api.InputError, match=r"no writer.*For a table: xlsx"):
        run(apply, model, "in", "-o", "out.xls")


@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
@pytest.mark.parametrize(
    ("name", "terms", "flags"),
    [
        ("terms", TERMS, {}),
        ("terms", "aspirin,DRUG\nzinc,DRUG\n", {}),
        ("DRUG", "aspirin\nzinc\n", {}),
        ("products", "Our list\n\nid,name\n007,aspirin\n", {}),
        ("DRUG", "007,x,aspirin\n", {"id_column": "1", "term_column": "3"}),
    ],
)
def test_the_unlisted_rows_can_be_pasted_whole_into_the_list(model, suffix, name, terms, flags):
    def listed_after(rows):
        path = Path(f"{name}.{suffix}")
        if suffix == "csv":
            with path.open("w", encoding="utf-8", newline="") as stream:
                csv.writer(stream).writerows(rows)
        else:
            table = table_writing.Table("Sheet1", [table_writing.Column("", 9)], rows)
            table_writing.write_workbook([table], path, None, "")
        options = api.ReadOptions(**flags)
        return api.apply(model, "in", f"out.{suffix}", terms=path, options=options).links.outcomes

    rows = list(csv.reader(terms.splitlines()))
    before = listed_after(rows)
    new = csv_rows("out-unlisted.csv") if suffix == "csv" else sheets()["Unlisted"]
    after = listed_after(rows + new[1:])
    assert before["unlisted"] >= 6 and after["unlisted"] == 0
    assert after["listed"] == before["listed"] + before["unlisted"]
    # A suggestion is not pasted as an ID.
    mentions = csv_rows("out.csv") if suffix == "csv" else sheets()["Mentions"]
    assert not any(column(mentions, "id")[3:9])


def test_without_a_list_the_last_sheet_starts_one(model):
    save(Path("raw/a/first.txt"), "zinc or zinc")
    assert "Mentions:" not in run(apply, model, "raw", "-o", "out.csv")
    assert column(csv_rows("out.csv"), "document") == ["a/first.txt"] * 2
    assert csv_rows("out-unlisted.csv")[1:] == [["zinc", "DRUG", "", "#notes", "2", "1"]]
    [doc] = api.label("raw", terms="out-unlisted.csv").docs
    assert [span.label_ for span in doc.ents] == ["DRUG"] * 2


@pytest.mark.parametrize("name", ["out.jsonl", "out.spacy", "out.json"])
def test_a_corpus_keeps_the_ids(model, name):
    assert "listed 3" in run(apply, model, "in", "--terms", "terms.csv", "-o", name)
    assert ids(read(Path(name))[0][0]) == ["007", "007", ""]


def test_a_packed_list_gives_ids_and_holds_no_other_column_or_path(model, tmp_path):
    save(Path("own.csv"), "Tunnus,Sana,Ryhmä,Muu\n007,ASA,DRUG,secret\n")
    flags = "--id-column", "Tunnus", "--term-column", "Sana", "--label-column", "Ryhmä"
    run(assemble, model, "--terms", tmp_path / "own.csv", *flags, "-o", "linked")
    stored = Path("linked/term_linker/terms.json").read_text(encoding="utf-8")
    assert "secret" not in stored and "own.csv" not in stored
    nlp = spacy.load("linked")
    copy = spacy.load(model)
    copy.add_pipe("term_linker").from_bytes(nlp.get_pipe("term_linker").to_bytes())
    for each in nlp, copy, pickle.loads(pickle.dumps(nlp)):
        assert ids(each("ASA or zinc")) == ["007", ""]
    api.apply("linked", "in", "out.xlsx")
    assert sheets()["Counts"][1][:4] == ["007", "ASA", "DRUG", 2]
    assert sheets()["Unlisted"][0][:2] == ["Tunnus", "Sana"]
    other = save(Path("DRUG.csv"), "id,name\nA,aspirin\n")
    assert ids(api.apply("linked", "in", terms=other).docs[0]) == ["", "A", ""]


def test_a_list_of_a_later_format_is_refused(model):
    api.assemble(model, "linked", terms="terms.csv")
    save(Path("linked/term_linker/terms.json"), '{"format_version": 2}')
    with pytest.raises(api.NoisyNerError, match="format version 2"):
        spacy.load("linked")


def test_ids_follow_the_corrections_in_whichever_order_they_are_packed(model):
    save(Path("fixes/wrong.csv"), "text,label,new_text,new_label\ninsulin,DRUG,,GENE\n")
    api.assemble(model, "first", terms="terms.csv")
    api.assemble("first", "second", corrections="fixes")
    api.assemble("second", "third", corrections="fixes", terms="terms.csv")
    assert ids(spacy.load("first")("insulin")) == [""]
    for nlp in map(spacy.load, ("second", "third")):
        assert nlp.pipe_names == ["entity_ruler", "entity_corrector", "term_linker"]
        assert ids(nlp("insulin")) == ["=2+2"]


def test_the_component_loads_a_list_and_gives_candidates(model):
    nlp = spacy.load(model)
    linker = nlp.add_pipe("term_linker")
    linker.initialize(path="terms.csv")
    links = [linker.link(span) for span in nlp("ASA, a mineral").ents]
    assert links[0].concept.preferred_name == "aspirin"
    assert [each.id for each in links[1].candidates] == ["008", "009"]


def test_confidence_survives_linking(trained):
    trained.to_disk("model")
    text = save(Path("in.txt"), "we met Bob Lee in Rome").read_text()
    save(Path("names.csv"), "id,name\n01,Rome\n")
    api.assemble("model", "linked", terms="names.csv")
    api.apply("linked", "in.txt", "out.xlsx")
    expected = pytest.approx([span._.confidence for span in trained(text).ents], abs=1e-4)
    assert column(sheets()["Mentions"], "confidence") == expected
    assert column(sheets()["Mentions"], "id") == [None, "01"]
