import openpyxl
import pytest

from spacy_noisyner.corpus.account import Account
from spacy_noisyner.corpus.reading import read_texts
from spacy_noisyner.errors import NoisyNerError
from tests.corpus.support import changes, language, read, read_raw, save

TEXTS = ['Take it, "twice" a day; then rest', "Café au lait spots"]
QUOTED = '"Take it, ""twice"" a day; then rest"'


def texts(path, **options):
    docs, _ = read_raw(path, **options)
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
    named = None if "utf-8" in encoding else encoding
    assert texts(save(tmp_path / name, content, encoding), encoding=named) == TEXTS


def test_a_folder_has_one_text_a_file_in_order_of_name(tmp_path):
    for name, content in {"b/c.txt": "Same", "a.txt": "One\r\ntwo", "b/d.txt": "Same"}.items():
        save(tmp_path / name, content)
    save(tmp_path / "scan.png", b"\x89PNG\0\0\0")
    save(tmp_path / ".DS_Store", b"\0\0\0")
    assert texts(tmp_path) == ["One\r\ntwo", "Same", "Same"]
    assert changes(read_raw(tmp_path)[1]) == {"file-skipped": 1}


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
        ["She takes L-dopa every day"],
        ["Takes L-dopa"],
        ["Plan", "Start L-dopa at night", "Stop L-thyroxine at once"],
        ["Blood group O"],
        ["Ward 3", "Diffuse large B-cell lymphoma"],
        ["- aspirin", "- zinc", "- L-dopa"],
        ["Pulse - 80", "Weight - 70", "Height - 170", "Group - O"],
    ],
)
def test_prose_is_not_taken_for_another_format(tmp_path, lines):
    assert texts(save(tmp_path / "a.txt", "\n".join(lines))) == lines


def test_repeated_texts_stay(tmp_path):
    assert texts(save(tmp_path / "a.jsonl", [{"text": text} for text in "aba"])) == list("aba")


@pytest.mark.parametrize(
    "name, content",
    [
        ("a.txt", "Rome 1\nfell 0\n"),
        ("a.csv", "text,drugs\nTake zinc,zinc\n"),
        ("a.jsonl", [{"text": "Take zinc", "drugs": ["zinc"]}]),
    ],
)
def test_a_command_that_needs_labels_never_falls_back_to_raw_text(tmp_path, name, content):
    path = save(tmp_path / name, content)
    format = {".txt": "text", ".csv": "table", ".jsonl": "jsonl"}[path.suffix]
    with pytest.raises(
        NoisyNerError, match=f"no labels .*(Rome|zinc).*--tag-column.*--format {format}"
    ):
        read(path)
    assert not any(doc.has_annotation("ENT_IOB") for doc in read(path, format=format)[0])


@pytest.mark.parametrize(
    "name, content",
    [
        ("a.jsonl", [{"text": "zinc", "spans": [], "gold": {"entities": [[0, 4, "DRUG"]]}}]),
        ("a.jsonl", [{"text": "zinc", "spans": [{"from": 0, "to": 4, "label": "DRUG"}]}]),
        ("a.jsonl", [{"text": "zinc", "entities": ["zinc"]}]),
        ("a.csv", "text,entities,found\nzinc,[],\"[(0, 4, 'DRUG')]\"\n"),
    ],
)
def test_spans_in_another_shape_are_refused_unless_only_the_text_is_wanted(tmp_path, name, content):
    path = save(tmp_path / name, content)
    with pytest.raises(NoisyNerError, match=r"line \d: .*--spans-column"):
        read(path)
    assert [doc.text for _, doc in read_texts([path], language("en"), None, Account())] == ["zinc"]


def test_labels_that_will_be_replaced_need_no_names_or_repairs(tmp_path):
    numbered = save(tmp_path / "a.jsonl", [{"tokens": ["zinc"], "ner_tags": [1]}])
    classes = save(tmp_path / "b.jsonl", [{"text": "rest", "label": ["advice"]}])
    docs = read_texts([numbered, classes], language("en"), None, Account())
    assert [doc.text for _, doc in docs] == ["zinc", "rest"]


def test_rows_above_a_header_are_accounted_for(tmp_path):
    docs, account = read_raw(save(tmp_path / "a.csv", "Ward 3\ntext\nRest\n"))
    assert ([doc.text for doc in docs], account.count("heading")) == (["Rest"], 1)
