import openpyxl
import pytest

from spacy_noisyner.errors import NoisyNerError
from tests.data.support import changes, read, save

TEXTS = ['Take it, "twice" a day; then rest', "Café au lait spots"]
QUOTED = '"Take it, ""twice"" a day; then rest"'


def texts(path, **options):
    docs, _ = read(path, **options)
    assert not any(doc.has_annotation("ENT_IOB") for doc in docs)
    return [doc.text for doc in docs]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "name, content",
    [
        ("a.txt", f"{TEXTS[0]} \r\n\r\n {TEXTS[1]}"),
        ("a.jsonl", [{"text": text, "label": "note"} for text in TEXTS]),
        ("a.csv", f"id,text\n1,{QUOTED}\n2,{TEXTS[1]}\n"),
        ("a.csv", f"Notes;\n;\n Text ; id\n {QUOTED} ; 1\n;\n{TEXTS[1]};2"),
        ("a.csv", f"sep=|\nid|text\n1|{QUOTED}\n2|{TEXTS[1]}\n"),
        ("a.csv", f"text\n{QUOTED}\n{TEXTS[1]}\n"),
        ("a.tsv", f"id\ttext\n1\t{TEXTS[0]}\n2\t{TEXTS[1]}\n"),
    ],
)
def test_raw_text_is_unknown_however_it_is_saved(tmp_path, name, content, encoding):
    assert texts(save(tmp_path / name, content, encoding)) == TEXTS


def test_a_folder_has_one_text_a_file_in_order_of_name(tmp_path):
    for name, content in {"b/c.txt": "Same", "a.txt": "One\r\ntwo", "b/d.txt": "Same"}.items():
        save(tmp_path / name, content)
    save(tmp_path / "scan.png", b"\x89PNG\0\0\0")
    save(tmp_path / ".DS_Store", b"\0\0\0")
    assert texts(tmp_path) == ["One\r\ntwo", "Same", "Same"]
    assert changes(read(tmp_path)[1]) == {"file-skipped": 1}


def test_a_workbook_column(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Notes"], [], ["id", "text"], *enumerate(TEXTS)]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert texts(tmp_path / "a.xlsx") == TEXTS


@pytest.mark.parametrize(
    "name, content", [("a.csv", "id,story\n1,Rest\n"), ("a.jsonl", [{"id": 1, "story": "Rest"}])]
)
def test_an_unknown_column_is_asked_for(tmp_path, name, content):
    path = save(tmp_path / name, content)
    with pytest.raises(NoisyNerError, match=r"line 1: .*'story'.*--text-column"):
        read(path)
    assert texts(path, text_column="story") == ["Rest"]


@pytest.mark.parametrize("row", ["2,Rest, then walk", '2,"Rest\n3,Walk'])
def test_a_row_that_would_lose_text_is_refused(tmp_path, row):
    with pytest.raises(NoisyNerError, match=r"line 3: .*quotes"):
        read(save(tmp_path / "a.csv", f"id,text\n1,Sleep\n{row}\n"))


@pytest.mark.parametrize(
    "lines",
    [
        ["Hepatitis B", "Vitamin B", "Type I"],
        ["Blood group O", "She has an X-ray and an E-mail"],
        ["[Plan] rest", "{Note} walk"],
        ["U-turn", "Rest"],
        ["Low in B-cells", "High in T-cells"],
    ],
)
def test_prose_is_not_taken_for_another_format(tmp_path, lines):
    assert texts(save(tmp_path / "a.txt", "\n".join(lines))) == lines


def test_repeated_texts_stay(tmp_path):
    assert texts(save(tmp_path / "a.jsonl", [{"text": text} for text in "aba"])) == list("aba")
