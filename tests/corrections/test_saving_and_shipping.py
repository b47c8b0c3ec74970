import pickle

import openpyxl
import pytest
from spacy.training import Example
from spacy.vocab import Vocab

import spacy_noisyner.pipeline.entity_corrector  # noqa: F401
from spacy_noisyner.corrections.deriving import Counts
from spacy_noisyner.corrections.entries import Correction
from spacy_noisyner.corrections.folder import read_corrections, write_derived
from spacy_noisyner.corrections.shipping import choose_shipment
from spacy_noisyner.scoring.scores import score_entities
from tests.corpus.support import language, save, shown
from tests.marked import entry, marked

# As derived before records were counted, with a row that the user added.
UNCOUNTED = "text,label,mentions,agreeing,fixes,breaks\nAnn Roe,A,4,4,4,0\ngout,A,,,,\n"


def corrector(folder=None):
    component = language("en").create_pipe("entity_corrector")
    return component.from_disk(folder) if folder else component


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def texts(component):
    return [row["text"] for row in component.corrections]


@pytest.fixture
def edited(tmp_path):
    save(tmp_path / "Missing.tsv", "text\tlabel\tnote\ngout\tA\task Ann Roe\n")
    book = openpyxl.Workbook()
    for row in ["text", "label", "note"], ["pain", "A", "ask Ann Roe"]:
        book.active.append(row)
    book.save(tmp_path / "redundant.xlsx")
    return tmp_path


def test_saving_leaves_the_users_tables_and_adds_beside_them(edited):
    before = contents(edited)
    for added in ([], ["flu"], ["rash"]):
        component = corrector(edited)
        component.add_corrections(entry("missing", text, "A") for text in added)
        component.to_disk(edited)
        assert all((edited / name).read_bytes() == content for name, content in before.items())
        assert corrector(edited).corrections == component.corrections
    assert texts(corrector(edited)) == ["pain", "gout", "flu", "rash"]


def test_tables_with_other_entries_are_moved_aside(edited):
    before = contents(edited)
    with pytest.warns(UserWarning, match="moved to .*replaced-1"):
        corrector().to_disk(edited)
    assert contents(edited / "replaced-1") == before
    assert texts(corrector(edited)) == []


@pytest.mark.parametrize("has_checksums", [True, False])
def test_a_saved_component_holds_no_notes_and_no_earlier_entries(
    edited, tmp_path_factory, has_checksums
):
    saved = tmp_path_factory.mktemp("saved")
    corrector(edited).to_disk(saved)
    assert b"Roe" not in b"".join(contents(saved).values())
    if not has_checksums:
        save(saved / "corrections.json", '{\n  "format_version": 1\n}\n')
    corrector().to_disk(saved)
    assert b"gout" not in b"".join(contents(saved).values())


def test_derived_rows_with_no_count_of_records_open_but_never_ship(tmp_path):
    table = save(tmp_path / "old/missing.csv", UNCOUNTED)
    component = corrector(table.parent)
    assert shown([component(marked("Ann Roe has gout"))]) == ["[Ann Roe|A] has [gout|A]"]
    component.to_disk(table.parent)
    assert table.read_text() == UNCOUNTED
    with pytest.warns(UserWarning, match="Left out 1 derived row"):
        component.to_disk(tmp_path / "saved")
        copy = corrector().from_bytes(component.to_bytes())
    assert texts(corrector(tmp_path / "saved")) == ["gout"]
    assert texts(copy) == ["gout"]
    # A pickle goes to the workers of `nlp.pipe`, which must find the same entities.
    assert texts(pickle.loads(pickle.dumps(component))) == texts(component)
    assert str(tmp_path).encode() not in pickle.dumps(component)
    entries, [note] = choose_shipment(read_corrections(table.parent, Vocab()), [], score_entities)
    assert [each.text for each in entries] == ["gout"] and "corrections` again" in note


@pytest.mark.parametrize(
    ("gold", "expected"),
    [
        ("[flu|A] [gout|A] [rash|A]", ["flu", "gout", "rash"]),
        ("flu [gout|A] [rash|A]", ["gout", "rash"]),
        ("[gout|A] and no more", ["flu", "gout", "rash"]),
    ],
    ids=["better", "worse", "level"],
)
def test_derived_entries_ship_unless_dev_gets_worse(tmp_path, gold, expected):
    derived = (Correction("missing", text, "A", records=3) for text in ("flu", "goat"))
    write_derived(tmp_path, dict.fromkeys(derived, Counts(3, 3, 3, 0)))
    table = tmp_path / "missing.csv"
    table.write_bytes(table.read_bytes().replace(b"goat", b"gout") + b"rash,A\r\n")
    reference = marked(gold)
    dev = [Example(language("en").make_doc(reference.text), reference)]
    shipment = choose_shipment(read_corrections(tmp_path, Vocab()), dev, score_entities)
    assert [each.text for each in shipment.entries] == expected
    assert not dev[0].predicted.ents
