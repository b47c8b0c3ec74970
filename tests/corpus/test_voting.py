import json

import pytest

from spacy_noisyner.corpus.writing import write_docs
from tests.corpus.support import labelled, read, save, save_zip, shown, span_row

TEXT = "insulin for dry cough"
DRUG, GENE = (0, 7, "DRUG"), (0, 7, "GENE")
LONG, SHORT = (12, 21, "SYM"), (16, 21, "SYM")


def sources(folder, opinions):
    return [save(folder / f"{n}.jsonl", [span_row(TEXT, *x)]) for n, x in enumerate(opinions)]


@pytest.mark.parametrize(
    "opinions, expected",
    [
        ([[DRUG], [DRUG]], "[insulin|DRUG] for dry cough"),
        ([[DRUG], []], "[insulin|?] for dry cough"),
        ([[DRUG], [DRUG], []], "[insulin|DRUG] for dry cough"),
        ([[DRUG], [], []], "[insulin|?] for dry cough"),
        ([[DRUG], [GENE]], "[insulin|DRUG|GENE] for dry cough"),
        ([[DRUG], [GENE], [GENE]], "[insulin|GENE] for dry cough"),
        ([[DRUG, GENE], [GENE]], "[insulin|GENE] for dry cough"),
        ([[LONG], [SHORT]], "insulin for [dry cough|?]"),
        ([[LONG], [SHORT], [SHORT]], "insulin for [dry|?] [cough|SYM]"),
    ],
)
def test_span_vote_in_either_order(tmp_path, opinions, expected):
    paths = sources(tmp_path, opinions)
    assert labelled(*paths) == labelled(*paths[::-1]) == [expected]


def test_a_source_that_never_saw_a_text_does_not_vote(tmp_path):
    [one] = sources(tmp_path, [[DRUG]])
    other = save(tmp_path / "other.jsonl", [span_row("Rest")])
    raw = save(tmp_path / "raw.txt", TEXT)
    assert labelled(raw, one, other) == ["[insulin|DRUG] for dry cough", "Rest"]


def test_doccano_members_vote_only_on_what_they_labelled(tmp_path):
    def member(*labels):
        rows = zip((TEXT, "zinc", "unseen"), labels, strict=True)
        return "\n".join(json.dumps({"text": text, "label": label}) for text, label in rows)

    members = {
        "a.jsonl": member([DRUG, LONG], [], []),
        "b.jsonl": member([DRUG], [[0, 4, "X"]], []),
    }
    assert labelled(save_zip(tmp_path / "export.zip", members)) == [
        "[insulin|DRUG] for [dry cough|?]",
        "[zinc|X]",
        "[unseen|?]",
    ]


def test_prodigy_annotators_in_one_file_vote(tmp_path):
    rows = [span_row(TEXT, DRUG, _annotator_id="a"), span_row(TEXT, GENE, _annotator_id="b")]
    assert labelled(save(tmp_path / "a.jsonl", rows)) == ["[insulin|DRUG|GENE] for dry cough"]


def test_sources_may_differ_in_spacing_and_tokens(tmp_path):
    spans = save(tmp_path / "a.jsonl", [span_row("Try  L-dopa.", (5, 11, "DRUG"))])
    columns = save(tmp_path / "b.conll", "Try O\nL B-DRUG\n- I-DRUG\ndopa I-DRUG\n. O\n")
    assert labelled(spans, columns) == ["Try  [L-dopa|DRUG]."]
    assert labelled(columns, spans) == ["Try [L - dopa|DRUG] ."]


def test_a_text_that_one_source_repeats_is_not_a_second_vote(tmp_path):
    twice = save(tmp_path / "twice.jsonl", [span_row(TEXT, DRUG), span_row(TEXT, DRUG)])
    [once] = sources(tmp_path, [[]])
    assert labelled(twice, once) == ["[insulin|?] for dry cough", "[insulin|DRUG] for dry cough"]


@pytest.mark.parametrize("suffix", [".spacy", ".jsonl"])
def test_disagreement_is_counted_and_survives_saving(tmp_path, suffix):
    docs, account = read(*sources(tmp_path, [[DRUG, LONG], [GENE]]), strict=True)
    assert (account.count("vote-no-majority"), account.count("vote-open-type")) == (1, 1)
    write_docs(docs, tmp_path / f"out{suffix}")
    [doc], _ = read(tmp_path / f"out{suffix}")
    assert shown([doc]) == ["[insulin|DRUG|GENE] for [dry cough|?]"]
    assert [token.ent_iob_ for token in doc] == ["", "O", "", ""]
