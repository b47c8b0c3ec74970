import json
import pickle

import pytest
import spacy
import srsly
from spacy.tokens import Doc, DocBin, Span
from spacy.training import Example

import spacy_noisyner.pipeline.entity_corrector
import spacy_noisyner.pipeline.noisy_ner  # noqa: F401
from spacy_noisyner.errors import NoisyNerError
from tests.corpus.support import language, save, shown
from tests.marked import entry, marked

ENTRIES = [
    entry("wrong", "diabetes", "SIGN", "type 2 diabetes", "DISEASE"),
    entry("redundant", "pain", "DISEASE"),
    entry("missing", "gout", "DISEASE"),
]
TEXT = "pain from gout and type 2 diabetes"
CORRECTED = "pain from [gout|DISEASE] and [type 2 diabetes|DISEASE]"


def corrector(*entries, lang="en"):
    component = language(lang).create_pipe("entity_corrector")
    component.add_corrections(entries)
    return component


def corrected(written, *entries, lang="en"):
    return shown([corrector(*entries, lang=lang)(marked(written, lang))])[0]


@pytest.fixture
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns(
        [
            {"label": "DISEASE", "pattern": "pain", "id": "R52"},
            {"label": "SIGN", "pattern": "diabetes", "id": "E11"},
        ]
    )
    nlp.add_pipe("entity_corrector").add_corrections(ENTRIES)
    return nlp


def test_redundant_removes_only_that_string_with_that_label():
    written = "[pain|A], [pain|B], [Pain|A] and [back pain|A]"
    assert corrected(written, entry("redundant", "pain", "A")) == f"pain{written[8:]}"


def test_missing_adds_whole_words_where_there_is_no_entity():
    assert (
        corrected("gout, gouty, Gout, [acute gout|B], gout", entry("missing", "gout", "A"))
        == "[gout|A], gouty, Gout, [acute gout|B], [gout|A]"
    )


def test_of_two_missing_strings_the_longer_wins_and_then_the_first():
    entries = [entry("missing", text, "A") for text in ("cd ef", "ab cd", "ef gh ij")]
    assert corrected("ab cd ef, cd ef gh ij", *entries) == "[ab cd|A] ef, cd [ef gh ij|A]"


def test_wrong_changes_a_label():
    wrong = entry("wrong", "flu", "A", "", "B")
    assert corrected("[flu|A], [flu|C], flu", wrong) == "[flu|B], [flu|C], flu"


@pytest.mark.parametrize(
    ("text", "new_text", "before", "after"),
    [
        ("flu", "bird flu", "bird [flu|A], [flu|A]", "[bird flu|A], [flu|A]"),
        ("the flu", "flu", "flu, [the flu|A]", "flu, the [flu|A]"),
        ("of bird", "bird flu", "[of bird|A] flu", "of [bird flu|A]"),
        ("flu", "bird flu", "[bird|B] [flu|A]", "[bird flu|A]"),
        ("flu", "bird flu", "[big bird|B] [flu|A]", "[big bird|B] [flu|A]"),
    ],
    ids=["grows", "shrinks", "shifts", "swallows", "does not cut"],
)
def test_wrong_moves_a_boundary(text, new_text, before, after):
    assert corrected(before, entry("wrong", text, "A", new_text)) == after


def test_two_wrong_entries_split_an_entity_or_compete():
    halves = [entry("wrong", "flu, gout", "A", half) for half in ("flu", "gout")]
    assert corrected("[flu, gout|A]", *halves) == "[flu|A], [gout|A]"
    rivals = [entry("wrong", "flu", "A", text) for text in ("flu shot", "avian bird flu")]
    assert corrected("avian bird [flu|A] shot", *rivals) == "[avian bird flu|A] shot"


def test_each_kind_works_on_what_the_one_before_leaves():
    entries = [
        entry("missing", "flu", "B"),
        entry("redundant", "flu", "A"),
        entry("wrong", "flu", "A", "bird flu"),
    ]
    assert corrected("bird [flu|A], [flu|A]", *entries) == "[bird flu|A], [flu|B]"


def test_chinese_by_character_and_full_width_forms():
    entries = [
        entry("wrong", "胃", "解剖", "胃癌", "疾病"),
        entry("redundant", "心", "解剖"),
        entry("missing", "CT", "检查"),
    ]
    assert (
        corrected("[胃|解剖]癌伴恶[心|解剖]，查ＣＴ及ACTH，[胃|解剖]痛", *entries, lang="zh")
        == "[胃癌|疾病]伴恶心，查[ＣＴ|检查]及ACTH，[胃|解剖]痛"
    )


def test_unknown_and_blocked_tokens_stay():
    doc = marked("bird [flu|A] gout [maybe|?] gout")
    doc.set_ents([], blocked=[doc[0:1], doc[2:3]], default="unmodified")
    corrector(entry("wrong", "flu", "A", "bird flu"), entry("missing", "gout", "B"))(doc)
    tags = [f"{token.ent_iob_}{token.ent_type_}" for token in doc]
    assert tags == ["B", "BA", "B", "", "BB"]


def test_a_changed_entity_keeps_its_id_and_loses_its_confidence(nlp):
    doc = nlp(TEXT)
    assert [token.ent_id_ for token in doc] == ["", "", "", "", "E11", "E11", "E11"]
    doc = marked("[flu|A] [gout|A]")
    for span in doc.ents:
        span._.confidence = 0.5
    corrector(entry("wrong", "flu", "A", "", "B"))(doc)
    assert [span._.confidence for span in doc.ents] == [None, 0.5]


def test_changes_are_recorded_on_a_doc_that_still_serialises(nlp):
    def entity(start, text, label):
        return {"start": start, "end": start + len(text), "label": label, "text": text}

    expected = [
        {
            "kind": "wrong",
            "before": [entity(26, "diabetes", "SIGN")],
            "after": [entity(19, "type 2 diabetes", "DISEASE")],
        },
        {"kind": "redundant", "before": [entity(0, "pain", "DISEASE")], "after": []},
        {"kind": "missing", "before": [], "after": [entity(10, "gout", "DISEASE")]},
    ]
    doc = nlp(TEXT)
    assert doc._.entity_corrections == expected
    stored = DocBin().from_bytes(DocBin(docs=[doc], store_user_data=True).to_bytes())
    for copy in (Doc(nlp.vocab).from_bytes(doc.to_bytes()), *stored.get_docs(nlp.vocab)):
        assert json.loads(json.dumps(copy._.entity_corrections)) == expected
    assert [each._.entity_corrections for each in nlp.pipe(["", "all well"])] == [[], []]


def test_after_stock_ner():
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.add_pipe("ner")
    gold = marked("[pain|DISEASE] from gout and type 2 [diabetes|SIGN]")
    examples = [Example(nlp.make_doc(TEXT), Doc(nlp.vocab).from_bytes(gold.to_bytes()))]
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(30):
        nlp.update(examples, sgd=optimizer)
    assert nlp.evaluate(examples)["ents_f"] == 1
    nlp.add_pipe("entity_corrector").add_corrections(ENTRIES)
    assert shown([nlp(TEXT)]) == [CORRECTED]
    examples[0].reference.ents = [Span(examples[0].reference, 5, 7, "DISEASE")]
    scores = nlp.evaluate(examples)
    assert (scores["ents_r"], scores["ents_relaxed_r"]) == (0, 1)


def test_it_travels_with_the_pipeline(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    from_bytes = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    for copy in (spacy.load(tmp_path), from_bytes, pickle.loads(pickle.dumps(nlp))):
        loaded, doc = copy.get_pipe("entity_corrector"), nlp(TEXT, disable=["entity_corrector"])
        assert shown([loaded(doc)]) == [CORRECTED]
        assert loaded.corrections == ENTRIES
    assert nlp.pipe_labels["entity_corrector"] == ["DISEASE", "SIGN"]


def test_without_entries_it_saves_loads_and_changes_nothing(tmp_path):
    corrector().to_disk(tmp_path)
    empty = pickle.loads(pickle.dumps(corrector(*ENTRIES).from_disk(tmp_path)))
    assert shown([empty(marked("[pain|DISEASE] gout"))]) == ["[pain|DISEASE] gout"]


def test_initialize_loads_a_folder_and_otherwise_keeps_the_entries(nlp, tmp_path):
    component = nlp.get_pipe("entity_corrector")
    nlp.initialize()
    assert component.corrections == ENTRIES
    save(tmp_path / "missing.csv", "text,label\nflu,A\n")
    nlp.config["initialize"]["components"]["entity_corrector"] = {"path": str(tmp_path)}
    nlp.initialize()
    assert component.corrections == [entry("missing", "flu", "A")]


def test_bytes_of_a_later_release_are_refused():
    with pytest.raises(NoisyNerError, match=r"format version 2.*Upgrade"):
        corrector().from_bytes(srsly.msgpack_dumps({"format_version": 2}))


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("gout", "needs a 'kind'"),
        (entry("extra", "flu", "A"), "needs a 'kind'"),
        (entry("missing", "flu", "A", "bird flu"), "takes strings for text, label"),
        (entry("missing", "flu", 1), "takes strings"),
        (entry("missing", "flu"), "Give both"),
        (entry("missing", "\u200b", "A"), "Give both"),
        (entry("wrong", "flu", "A"), "changes nothing"),
        (entry("wrong", "flu", "A", "grippe"), "cannot overlap"),
        (entry("missing", "gout", "SIGN"), "contradicts"),
        (entry("missing", "pain", "DISEASE"), "contradicts"),
        (entry("wrong", "pain", "DISEASE", "", "SIGN"), "contradicts"),
        (entry("wrong", "diabetes", "SIGN", "type 2 diabetes", "DRUG"), "contradicts"),
    ],
)
def test_a_bad_entry_is_refused_and_changes_nothing(bad, message):
    component = corrector(*ENTRIES, *ENTRIES)
    with pytest.raises(NoisyNerError, match=message):
        component.add_corrections([entry("missing", "cough", "A"), bad])
    assert component.corrections == ENTRIES


def test_a_grown_entity_keeps_its_own_id_and_not_its_neighbours():
    nlp = spacy.blank("en")
    entry = {"kind": "wrong", "text": "cancer", "label": "DIS", "new_text": "lung cancer"}
    nlp.add_pipe("entity_corrector").add_corrections([entry])
    doc = nlp.make_doc("lung cancer")
    doc.ents = [doc.char_span(0, 4, "ANAT", "Q_lung"), doc.char_span(5, 11, "DIS", "Q_cancer")]
    assert [(span.text, span.kb_id_) for span in nlp(doc).ents] == [("lung cancer", "Q_cancer")]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("a sore throat", "a [sore throat|SIGN]"),
        ("a sore [throat|BODY]", "a [sore throat|SIGN]"),
        ("[a sore|BODY] throat", "a [sore throat|SIGN]"),
        ("a [sore throat|BODY]", "a [sore throat|SIGN]"),
        ("[throat and ear|BODY]", "[throat|BODY] and [ear|BODY]"),
        ("a [sore throat|SIGN]", "a [sore throat|SIGN]"),
        ("[throat cancer|DISEASE]", "[throat cancer|DISEASE]"),
        ("[ear and sore throat|SIGN]", "[ear|BODY] and [sore throat|SIGN]"),
    ],
)
def test_the_longest_exact_entry_overrules_all_but_a_longer_name_of_another_type(written, expected):
    labels = {"sore throat": "SIGN", "throat": "BODY", "ear": "BODY"}
    component = corrector(*(entry("exact", *pair) for pair in labels.items()))
    doc = component(marked(written))
    assert shown([doc]) == [expected]
    assert bool(doc._.entity_corrections) == (written != expected)


def test_an_exact_entry_overrules_the_other_kinds():
    entries = entry("missing", "throat", "BODY"), entry("exact", "sore throat", "SIGN")
    assert corrected("sore throat", *entries) == "[sore throat|SIGN]"


@pytest.mark.parametrize(
    "other", [("missing", "flu", "B"), ("redundant", "flu", "A"), ("wrong", "flu", "A", "", "B")]
)
def test_an_entry_that_an_exact_one_would_always_undo_is_refused(other):
    with pytest.raises(NoisyNerError, match="contradicts"):
        corrector(entry("exact", "flu", "A"), entry(*other))
