import numpy as np
import pytest
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_noisyner.audit import Audit, audit
from spacy_noisyner.audit.opinions import Opinions
from spacy_noisyner.corpus.tags import TagSet
from spacy_noisyner.corrections.correcting import Corrector
from spacy_noisyner.errors import NoisyNerError
from tests.corpus.support import shown
from tests.marked import marked


def audited(*pairs, lang="en"):
    labelled, predicted = (
        [marked(text, lang) for text in side] for side in zip(*pairs, strict=True)
    )
    return audit(labelled, predictions=predicted, lang=lang)


def brief(mentions):
    return [f"{mention.text}|{mention.label}" for mention in mentions]


CASES = [
    ("we saw Rome", "we saw [Rome|LOC]", "missed"),
    ("[The|PER] end", "The end", "spurious"),
    ("in [Oslo|PER]", "in [Oslo|LOC]", "wrong-type"),
    ("in New [York|LOC]", "in [New York|LOC]", "wrong-boundary"),
    ("[Bob|PER] [Lee|LOC] ran", "[Bob Lee|PER] ran", "wrong-boundary"),
    ("[Cy Paris|PER] it is", "[Cy|PER] [Paris|LOC] it is", "wrong-boundary"),
    ("[Dr Dee|PER] Fox", "Dr [Dee Fox|PER]", "wrong-boundary"),
    ("a [Lake\nBled|PER] view", "a [Lake\nBled|LOC] view", "wrong-type"),
]


@pytest.mark.parametrize(("labelled", "predicted", "kind"), CASES)
def test_each_kind_is_found_repaired_and_fixed_by_its_dictionaries(labelled, predicted, kind):
    agreed = "[Ann|PER] left [Bern|LOC]"
    result = audited((agreed, agreed), (labelled, predicted))
    (finding,), (group,) = result.findings, result.groups
    assert (finding.kind, finding.record, group.kind) == (kind, 1, kind)
    assert shown(result.repaired()) == [agreed, predicted]
    assert shown(result.docs) == [agreed, labelled]
    Corrector(group.corrections).correct(doc := marked(labelled))
    assert shown([doc]) == [predicted]


def test_neighbours_are_separate_findings():
    result = audited(("[Ann|LOC] [Rome|PER]", "[Ann|PER] [Rome|LOC]"))
    assert sorted(brief(finding.suggested) for finding in result.findings) == [
        ["Ann|PER"],
        ["Rome|LOC"],
    ]


def test_unknown_text_is_not_judged_and_stays_unknown():
    labelled = "[Ann|PER] met [Cy|?] in [Rome|LOC|PER] and [Oslo|LOC]"
    result = audited((labelled, "[Ann|PER] met [Cy|PER] in [Rome|LOC] and [Oslo|?]"))
    assert (result.findings, shown(result.repaired())) == ([], [labelled])


def test_predictions_may_have_another_order_spacing_and_tokens():
    labelled = [marked("患者 头痛。", "zh"), marked("[发热|症状]", "zh")]
    predicted = [marked("[发热|症状]", "xx"), marked("患者[头痛|症状]。", "xx")]
    result = audit(labelled, predictions=predicted, lang="zh")
    assert shown(result.repaired()) == ["患者 [头痛|症状]。", "[发热|症状]"]


def test_scores_are_the_probability_of_the_fix_and_rank_the_findings():
    docs = [marked("Ann ran"), marked("Cy ran"), marked("[Di|PER] ran")]
    rows = [[0.4, 0.6, 0], [1, 0, 0], [0.1, 0.9, 0], [0.8, 0, 0.2], [0, 1, 0], [1, 0, 0]]
    result = Audit(docs, Opinions(TagSet(["PER"]), np.array(rows)))
    assert [(f.record, f.score) for f in result.findings] == [
        (1, pytest.approx(0.9 * 0.8)),
        (0, pytest.approx(0.6)),
    ]
    assert [sentence.record for sentence in result.sentences] == [1, 0, 2]
    assert shown(result.repaired(min_score=0.7)) == ["Ann ran", "[Cy|PER] ran", "[Di|PER] ran"]


def test_a_group_counts_the_places_that_were_not_flagged():
    result = audited(
        *[("[The|PER] end", "The end")] * 3,
        *[("Will left", "[Will|PER] left")] * 4,
        *[("Will it rain", "Will it rain")] * 6,
    )
    assert [(len(group.findings), group.places) for group in result.groups] == [(3, 3), (4, 10)]


def test_new_terms_are_unlabelled_strings_that_are_nearly_always_one_type():
    result = audited(
        ("[Ann|PER] and Cy Fox", "[Ann|PER] and [Cy Fox|PER]"),
        ("ann and Cy Fox", "[ann|PER] and [Cy Fox|PER]"),
        ("Will left", "[Will|PER] left"),
        ("Will it rain", "Will it rain"),
    )
    assert [term[:3] for term in result.new_terms] == [("Cy Fox", "PER", 2)]


def test_the_review_is_varied_and_pre_annotated():
    result = audited(
        ("[Bern|LOC]", "[Bern|?]"),
        *[(f"[Ann|PER] saw Rome {i}", f"[Ann|PER] saw [Rome|LOC] {i}") for i in range(5)],
        ("to Oslo", "to [Oslo|LOC]"),
        *[("nothing here", "nothing here")] * 2,
    )
    assert shown(result.for_review(2)) == ["[Ann|PER] saw [Rome|LOC] 0", "to [Oslo|LOC]"]
    assert len(result.for_review(50)) == 8


def test_a_long_record_is_reviewed_by_sentence_with_no_entity_cut():
    filler = "Nothing at all was said about it. " * 10
    text = f"[Ann|PER] was there at noon. {filler}We all went to see Wham! Live on stage. {filler}"
    result = audited((text, text.replace("Wham! Live", "[Wham! Live|PER]")))
    assert [text.strip() for text in sorted(shown(result.for_review(2)))] == [
        "We all went to see [Wham! Live|PER] on stage.",
        "[Ann|PER] was there at noon.",
    ]


@pytest.mark.parametrize(
    ("labelled", "predicted", "message"),
    [
        ("Ann ran", "[Ann|PER] ran", "no entities in"),
        ("[Ann|PERSON] ran", "[Ann|PER] ran", r"has PERSON, and the predictions has only \[PER\]"),
        ("[Ann|PER] ran", "[Cy|PER] ran", "is not in the corpus"),
    ],
)
def test_inputs_that_do_not_fit_are_refused(labelled, predicted, message):
    with pytest.raises(NoisyNerError, match=message):
        audited((labelled, predicted))


@pytest.mark.parametrize(
    ("labelled", "predicted", "lang"),
    [
        ("[Bank of|X] [New York|Y]", "Bank [of New|X] York", "en"),
        ("[Walla Walla|X] [a|Y]", "[Walla|Y] [Walla|X] [a|Y]", "en"),
        ("[头|X]做CTA", "[头|X]做[CT|X]A", "zh"),
    ],
)
def test_a_fix_that_the_dictionaries_cannot_make_is_not_offered_as_one(labelled, predicted, lang):
    result = audited((labelled, predicted), lang=lang)
    assert [group.corrections for group in result.groups] == [()]
    assert "CT" not in [term.term for term in result.new_terms]
    assert shown(result.repaired()) == [predicted]


def test_labels_that_the_corpus_lacks_change_nothing():
    result = audited(("[Ann|PER] in [Rome|LOC] today", "[Ann|PERSON] in [Rome|LOC] [today|DATE]"))
    assert result.findings == []


def test_a_predictions_confidence_is_its_score():
    found = marked("[Ann|PER] met [Cy Fox|PER] there")
    found.ents[1]._.confidence = 0.02
    result = audit([marked(" "), marked("[Ann|PER] met Cy Fox there")], predictions=[found])
    assert [finding.score for finding in result.findings] == [pytest.approx(0.02, abs=1e-4)]
    assert result.new_terms == []


def test_an_entity_with_a_blank_edge_is_repaired_whole():
    doc = Doc(Vocab(), ["Ann", "The", "\n"], ents=["B-PER", "B-PER", "I-PER"])
    (repaired,) = audit([doc], predictions=[marked("[Ann|PER] The")]).repaired()
    assert [span.text for span in repaired.ents] == ["Ann"]
