import csv
import datetime

import openpyxl
import pytest
from spacy.vocab import Vocab

from spacy_noisyner.corrections.entries import Correction, without_repeats
from spacy_noisyner.corrections.folder import read_corrections, write_corrections
from spacy_noisyner.errors import NoisyNerError
from tests.corpus.support import save

NOT_TEXT = ["=1+1", "+ve", "-OH", "@home", "007", "1-2", "SEPT2", "TRUE", "'=quoted"]
TEXT = ["'s", 'say "ah" , then', "a;b;c;d", "sep=;", "糖尿病"]


def read(folder, encoding=None):
    return without_repeats(read_corrections(folder, Vocab(), encoding))


def save_workbook(path, *rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)


def test_text_stays_text_in_a_spreadsheet_and_comes_back_whole(tmp_path):
    entries = [Correction("missing", text, "=A") for text in NOT_TEXT + TEXT]
    write_corrections(tmp_path, entries, Vocab())
    with (tmp_path / "missing.csv").open(encoding="utf-8-sig", newline="") as stream:
        _, *rows = csv.reader(stream)
    assert rows == [[text, "'=A"] for text in [f"'{text}" for text in NOT_TEXT] + TEXT]
    assert read(tmp_path) == entries


@pytest.mark.parametrize(
    ("delimiter", "encoding"), [(";", "utf-8-sig"), ("\t", "utf-16"), (",", "gb18030")]
)
def test_a_table_that_a_spreadsheet_saved(tmp_path, delimiter, encoding):
    rows = ["Label,note,Text", "疾病,常见的慢性疾病,糖尿病", ",,", "检查,,=CT", ",已经删除,"]
    save(tmp_path / "Missing.csv", "\r\n".join(rows).replace(",", delimiter), encoding)
    assert [(each.text, each.label) for each in read(tmp_path, encoding)] == [
        ("糖尿病", "疾病"),
        ("=CT", "检查"),
    ]


def test_a_workbook(tmp_path):
    header = ["text", "label", "new_text", "new_label"]
    save_workbook(tmp_path / "wrong.xlsx", header, ["flu", "A", None, "B"])
    assert read(tmp_path) == [Correction("wrong", "flu", "A", "flu", "B")]
    save_workbook(tmp_path / "wrong.xlsx", header, [datetime.date(2020, 9, 2), "A", None, "B"])
    with pytest.raises(NoisyNerError, match="line 2: the spreadsheet has made a date"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"terms.csv": "text,label"}, "is not a folder or zip with any of wrong.csv"),
        ({"missing.csv": "flu,A"}, "missing.csv, line 1: the header is"),
        ({"missing.csv": "text,label\nflu,A\ngout,"}, "missing.csv, line 3: the text is 'gout'"),
        ({"missing.csv": "text,label\nflu, avian,A"}, "line 2: .* more cells"),
        ({"missing.csv": "", "missing.tsv": ""}, "Both .* are the missing dictionary"),
        ({"missing.csv": "", "corrections.json": '{"format_version": 2}'}, "version 2.*Upgrade"),
        ({"missing.csv": "", "corrections.json": "{"}, "gives no format version"),
        (
            {"missing.csv": "text,label\nflu,A", "redundant.csv": "text,label\n\nflu,A"},
            "missing.csv, line 2: .* contradicts .*redundant.csv, line 3",
        ),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, files, message):
    for name, content in files.items():
        save(tmp_path / name, content)
    with pytest.raises(NoisyNerError, match=message):
        read(tmp_path)
