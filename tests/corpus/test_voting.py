import json

import pytest

from spacy_noisyner.corpus.writing import write_docs
from tests.corpus.support import labelled, read, save, save_zip, shown, span_row

TEXT = "insulin for dry cough"
DRUG, GENE = (0, 7, "DRUG"), (0, 7, "GENE")
LONG, SHORT = (12, 21, "SYM"), (16, 21, "SYM")


def sources(folder, opinions):
    """Each uses every type, in a text of its own."""
    paths = []
    for n, spans in enumerate(opinions):
        own = span_row(f"a b c {n}", (0, 1, "DRUG"), (2, 3, "GENE"), (4, 5, "SYM"))
        paths.append(save(folder / f"{n}.jsonl", [span_row(TEXT, *spans), own]))
    return paths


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
    assert labelled(*paths)[0] == labelled(*paths[::-1])[0] == expected


def test_a_source_that_never_saw_a_text_does_not_vote(tmp_path):
    [one] = sources(tmp_path, [[DRUG]])
    other = save(tmp_path / "other.jsonl", [span_row("Rest")])
    raw = save(tmp_path / "raw.conll", TEXT.replace(" ", " -\n") + " -\n\nRest O")
    assert labelled(raw, one, other)[:2] == ["[insulin|DRUG] for dry cough", "Rest"]


def test_doccano_members_vote_only_on_what_they_labelled(tmp_path):
    def member(*labels):
        rows = zip((TEXT, "zinc", "unseen"), labels, strict=True)
        return "\n".join(json.dumps({"text": text, "label": label}) for text, label in rows)

    members = {
        "a.jsonl": member([DRUG, LONG], [], []),
        "b.jsonl": member([DRUG], [[0, 4, "SYM"]], []),
    }
    assert labelled(save_zip(tmp_path / "export.zip", members)) == [
        "[insulin|DRUG] for [dry cough|?]",
        "[zinc|SYM]",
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
    assert labelled(twice, once)[:2] == [
        "[insulin|?] for dry cough",
        "[insulin|DRUG] for dry cough",
    ]


@pytest.mark.parametrize("suffix", [".spacy", ".jsonl"])
def test_disagreement_is_counted_and_survives_saving(tmp_path, suffix):
    docs, account = read(*sources(tmp_path, [[DRUG, LONG], [GENE]]), strict=True)
    assert (account.count("vote-no-majority"), account.count("vote-open-type")) == (1, 1)
    write_docs(docs, tmp_path / f"out{suffix}")
    [doc, *_], _ = read(tmp_path / f"out{suffix}")
    assert shown([doc]) == ["[insulin|DRUG|GENE] for [dry cough|?]"]
    assert [token.ent_iob_ for token in doc] == ["", "O", "", ""]


@pytest.mark.parametrize(
    "opinions, expected",
    [
        ([[DRUG], [LONG]], "[insulin|DRUG] for [dry cough|SYM]"),
        ([[DRUG], [], []], "[insulin|DRUG] for dry cough"),
        ([[], []], TEXT),
        ([[(0, 11, "GENE")], [DRUG]], "[insulin for|GENE] dry cough"),
    ],
)
def test_a_source_votes_only_on_the_types_that_it_uses(tmp_path, opinions, expected):
    paths = [save(tmp_path / f"{n}.jsonl", [span_row(TEXT, *x)]) for n, x in enumerate(opinions)]
    assert labelled(*paths) == labelled(*paths[::-1]) == [expected]


def test_an_annotator_who_labelled_nothing_makes_no_text_outside(tmp_path):
    rows = {"a": [[DRUG], None], "b": [[], []]}
    for name, opinions in rows.items():
        for text, spans in zip((TEXT, "zinc"), opinions, strict=True):
            save(tmp_path / name / f"{text}.txt", text)
            if spans is not None:
                save(tmp_path / name / f"{text}.ann", "T1\tDRUG 0 7\tinsulin" * len(spans))
    assert labelled(tmp_path) == ["[insulin|DRUG] for dry cough", "[zinc|?]"]


def test_label_studio_annotators_are_told_apart_by_who_they_are(tmp_path):
    def task(text, *opinions):
        annotations = [
            {
                "completed_by": who,
                "result": [{"value": span} for span in span_row(text, *x)["spans"]],
            }
            for who, x in opinions
        ]
        for result in (result for each in annotations for result in each["result"]):
            result["value"]["labels"] = [result["value"].pop("label")]
        return {"data": {"text": text}, "annotations": annotations}

    tasks = [task(TEXT, (1, [DRUG]), (2, [])), task("zinc", (2, []), (1, [(0, 4, "DRUG")]))]
    assert labelled(save(tmp_path / "a.json", tasks)) == [
        "[insulin|DRUG] for dry cough",
        "[zinc|DRUG]",
    ]
