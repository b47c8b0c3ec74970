"""Seeded random inputs: tag schemes, offsets, round trips and damaged files."""

import json
import random
import shutil

import openpyxl
import pytest

from spacy_noisyner.corpus.docs import marks_of, set_marks
from spacy_noisyner.corpus.files import json_rows
from spacy_noisyner.corpus.records import Mark
from spacy_noisyner.corpus.writing import write_docs
from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.sources.terms import TermMatcher
from tests.corpus.support import EXPORTS, language, read, save, save_zip, shown, span_row

WORDS = [
    "zinc",
    "D.",
    "5-FU",
    "💊",
    "𧿹趾",
    "é",
    '"',
    "#",
    "O",
    "B-X",
    "\\n",
    "[SEP]",
    ",",
    "don't",
]
GAPS = [" ", " ", " ", "  ", "\r\n", "\t", " \n ", "\u3000", "\u2028"]
LABELS = ["DRUG", "geo-loc", "疾病", "body part"]


def stretches(rng, length):
    """Random stretches that may touch but do not overlap."""
    start = rng.randint(0, 2)
    while (end := start + rng.randint(1, 3)) <= length:
        yield start, end
        start = end + rng.randint(0, 2)


def random_text(rng):
    """A text, and the offsets of its words."""
    text, words = rng.choice(["", " "]), []
    for word in rng.choices(WORDS, k=rng.randint(1, 12)):
        words.append((len(text), len(text) + len(word)))
        text += word + rng.choice(GAPS)
    return text, words


def entities(doc):
    return [(span.start_char, span.end_char, span.label_) for span in doc.ents]


@pytest.mark.parametrize("scheme", ["IO", "IOB1", "IOB2", "BIOES", "BILOU", "BMES"])
def test_every_scheme_decodes_to_the_spans_it_encodes(tmp_path, scheme):
    rng = random.Random(scheme)
    single, first, middle, last = {"BIOES": "SBIE", "BILOU": "UBIL", "BMES": "SBME"}.get(
        scheme, "BBII" if scheme == "IOB2" else "IIII"
    )
    content, expected = "", []
    for _ in range(100):
        tags, spans = ["O"] * rng.randint(1, 10), []
        for start, end in stretches(rng, len(tags)):
            label = rng.choice(LABELS)
            roles = [first, *middle * (end - start - 2), last] if end - start > 1 else [single]
            if spans and spans[-1][1:] == (start, label) and first == "I":
                if scheme == "IO":
                    continue
                roles[0] = "B"
            tags[start:end] = [f"{role}-{label}" for role in roles]
            spans.append((start, end, label))
        content += "".join(f"{rng.choice(WORDS)}\t{tag}\n" for tag in tags) + "\n"
        expected.append(spans)
    docs, _ = read(save(tmp_path / "a.txt", content), strict=True)
    assert [[(x.start, x.end, x.label_) for x in doc.ents] for doc in docs] == expected


@pytest.mark.parametrize("inclusive", [False, True])
@pytest.mark.parametrize("unit", ["utf-16-le", "utf-32-le"])
def test_offsets_in_any_unit_find_the_same_text(tmp_path, monkeypatch, unit, inclusive):
    # Tiny reads, so that records straddle the buffer's edge at every kind of place.
    monkeypatch.setattr(json_rows, "_CHUNK", 7)
    rng, rows, expected = random.Random(1), [], []
    for _ in range(100):
        text, words = random_text(rng)
        spans = [(words[a][0], words[b - 1][1], "X") for a, b in stretches(rng, len(words))]
        at = [len(text[:i].encode(unit)) // len("a".encode(unit)) for i in range(len(text) + 1)]
        rows.append(span_row(text, *[(at[a], at[b] - inclusive, x) for a, b, x in spans]))
        expected.append((text, spans))
    docs, _ = read(save(tmp_path / "a.json", json.dumps(rows, indent=1)), inclusive_ends=inclusive)
    assert [(doc.text, entities(doc)) for doc in docs] == expected


def test_no_character_of_any_span_ends_up_outside(tmp_path):
    rng, rows = random.Random(2), []
    for _ in range(200):
        text, _ = random_text(rng)
        spans = [sorted(rng.choices(range(len(text) + 1), k=2)) for _ in range(3)]
        rows.append(span_row(text, *[(*span, rng.choice(LABELS)) for span in spans]))
    docs, _ = read(save(tmp_path / "a.jsonl", rows), offsets="codepoints", inclusive_ends=False)
    for doc, row in zip(docs, rows, strict=True):
        marked = {i for span in row["spans"] for i in range(span["start"], span["end"])}
        outside = [x for x in doc if x.ent_iob_ == "O" and not x.is_space]
        assert doc.text == row["text"]
        assert not marked & {i for x in outside for i in range(x.idx, x.idx + len(x))}


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize("suffix", [".spacy", ".jsonl", ".json", ".conll"])
def test_round_trip_keeps_what_the_format_holds(tmp_path, suffix, lang):
    rng, docs = random.Random(3), []
    sizes = {".json": [1, 2], ".conll": [0, 1]}.get(suffix, [0, 1, 1, 2])
    for _ in range(60):
        doc = language("en" if suffix == ".jsonl" else lang)(random_text(rng)[0])
        words = [token for token in doc if not token.is_space]
        marks = [
            Mark(
                words[start].idx,
                words[end - 1].idx + len(words[end - 1]),
                tuple(sorted(rng.sample(LABELS, rng.choice(sizes)))),
            )
            for start, end in stretches(rng, len(words))
        ]
        set_marks(doc, marks)
        docs.append(doc)
    write_docs(docs, tmp_path / f"out{suffix}")
    again, _ = read(tmp_path / f"out{suffix}", lang="en" if suffix == ".jsonl" else lang)

    def held(doc):
        tokens = [(x.text, x.ent_iob_, x.ent_type_) for x in doc if not x.is_space]
        return tokens if suffix == ".conll" else (doc.text, tokens, marks_of(doc))

    assert list(map(held, again)) == list(map(held, docs))


def damaged(rng, content):
    data = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) + 1)
        junk = [b"", b"\0", b"\n", b"\t", b'"', b"-", b"9", b"\xff", b"\\ud800", rng.randbytes(2)]
        data[at : at + rng.choice([0, 1, 1, 5, 10_000])] = rng.choice(junk)
    return bytes(data)


def with_a_wrong_value(rng, value):
    if isinstance(value, dict | list) and value and rng.random() < 0.85:
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = with_a_wrong_value(rng, value[key])
        return value
    return rng.choice(
        [None, True, -1, 10**30, 1e999, "", "x", "\ud800", [], [[]], {}, [{}], [None]]
    )


def damaged_versions(path, rounds=30):
    """Overwrites `path` with one damaged version after another."""
    rng, content = random.Random(path.name), path.read_bytes()
    for _ in range(rounds):
        yield save(path, damaged(rng, content))
        if "json" in path.suffix:
            parts = content.splitlines() if path.suffix == ".jsonl" else [content]
            rows = [json.dumps(with_a_wrong_value(rng, json.loads(part))) for part in parts]
            yield save(path, "\n".join(rows))


def refusals(attempts, attempt):
    """Any error but our own fails the test."""
    count = 0
    for each in attempts:
        try:
            attempt(each)
        except NoisyNerError as error:
            assert "\n" not in str(error)
            count += 1
    return count


@pytest.mark.parametrize(
    "name",
    [
        *sorted(str(path.relative_to(EXPORTS)) for path in EXPORTS.rglob("*.json*")),
        *["columns.conll", "parallel/train_label.txt", "brat/a.ann", "a.spacy", "a.zip", "a.csv"],
    ],
)
def test_damaged_files_give_only_our_own_errors(tmp_path, name):
    folder = shutil.copytree(EXPORTS, tmp_path / "exports")
    write_docs(read(EXPORTS / "columns.conll")[0], folder / "a.spacy")
    save_zip(folder / "a.zip", {"a.jsonl": (EXPORTS / "prodigy.jsonl").read_bytes()})
    save(folder / "a.csv", 'id,text\n1,"Rest, then walk"\n2,Sleep\n')
    target = folder / name.replace("tag_to_id", "train")
    assert refusals(damaged_versions(folder / name), lambda _: shown(read(target)[0]))


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.jsonl"])
def test_damaged_term_lists_give_only_our_own_errors(tmp_path, name):
    save(tmp_path / "a.csv", 'term,label\nzinc,DRUG\n"cough, dry",SYM\n')
    patterns = ["zinc", [{"LOWER": "dry"}], [{"TEXT": {"REGEX": "c.+"}, "OP": "+"}]]
    save(tmp_path / "a.jsonl", [{"label": "X", "pattern": pattern} for pattern in patterns])
    book = openpyxl.Workbook()
    book.active.append(["zinc", "DRUG"])
    book.save(tmp_path / "a.xlsx")
    nlp = language("en")
    versions = damaged_versions(tmp_path / name)
    assert refusals(
        versions, lambda path: TermMatcher.from_paths([path], nlp)(nlp("zinc dry cough"))
    )
