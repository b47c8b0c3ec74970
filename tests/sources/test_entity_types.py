import openpyxl
import pytest
from spacy.vocab import Vocab

from spacy_noisyner.corpus.account import Account
from spacy_noisyner.corpus.options import ReadOptions
from spacy_noisyner.errors import InputError
from spacy_noisyner.sources.llm.entity_types import read_types
from spacy_noisyner.sources.llm.prompt import Prompt
from tests.corpus.support import save

TYPES = {"DRUG": "a medicine, or its brand", "SYMPTOM": "a complaint"}


def read(path, **options):
    return read_types(path, Vocab(), ReadOptions(**options), Account())


@pytest.mark.parametrize(
    "content",
    [
        'label,description\nDRUG,"a medicine, or its brand"\nSYMPTOM,a complaint',
        "\ufeffOur types\r\n\r\nDefinition;No.;Entity type\r\na medicine, or its brand;1;DRUG\r\n"
        ";;\r\na complaint;2;SYMPTOM\r\na complaint;3;symptom\r\n# the end\r\n",
        'Name\tDescription\nDRUG \t"a medicine,\nor its brand"\nSYMPTOM\ta complaint\n',
        "| Label | Description |\n|---|---|\n| DRUG | a medicine, or its brand |\n"
        "| SYMPTOM | a complaint |\n",
    ],
)
def test_tables_as_people_type_them(tmp_path, content):
    assert read(save(tmp_path / "types.csv", content), encoding="utf-16").descriptions == TYPES


def test_a_workbook_with_a_sheet_of_notes(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Ask Ann", "before you change this"])
    sheet = book.create_sheet()
    for row in [("label", "description"), *TYPES.items()]:
        sheet.append(row)
    book.save(tmp_path / "types.xlsx")
    assert read(tmp_path / "types.xlsx").descriptions == TYPES


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "holds no types"),
        ("DRUG,a medicine, or its brand", "line 2.*double quotes"),
        ("DRUG,", "line 2.*no description"),
        (",a medicine", "line 2.*no label"),
        ("DRUG,a medicine\ndrug,a pill", "line 3.*two descriptions"),
        ("O,anything else", "line 2.*outside"),
        ("\n".join(f"T{n},a type" for n in range(201)), "line 202.*limit is 200"),
    ],
)
def test_bad_rows(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read(save(tmp_path / "types.csv", f"label,description\n{rows}"))


def test_a_table_needs_its_header(tmp_path):
    with pytest.raises(InputError, match="header 'label,description'"):
        read(save(tmp_path / "types.csv", "DRUG,a medicine\n"))


def test_kept_answers_are_still_found(tmp_path):
    """If this key changes, every user pays for their answers again."""
    prompt = Prompt(read(save(tmp_path / "types.csv", "label,description\nDRUG,a medicine")))
    assert prompt.key("tiny", "Zinc").startswith("44227985b375876f")
