import random
from itertools import pairwise

import pytest

from spacy_noisyner.corpus.docs import STARTS_DOCUMENT_KEY
from spacy_noisyner.corrections.applying import Dictionaries
from spacy_noisyner.corrections.consistency import Consistency
from spacy_noisyner.corrections.deriving import Thresholds, derive_corrections
from spacy_noisyner.corrections.evidence import count_records, count_usage, pair_up
from spacy_noisyner.errors import NoisyNerError
from tests.marked import marked


def samples_of(*cases, lang="en"):
    """Each case is how often it occurs, its labels, and its prediction if that differs."""
    pairs = [(texts[0], texts[-1]) for times, *texts in cases for _ in range(times)]
    gold, predicted = (
        [marked(f"{text} ; {number}", lang) for number, text in enumerate(side)]
        for side in zip(*pairs, strict=True)
    )
    return pair_up(gold, predicted, "train", "predictions")


def derived(*cases, lang="en", exact=False, **thresholds):
    """Each entry's fields, with its mentions, agreeing, fixes and breaks."""
    samples = samples_of(*cases, lang=lang)
    entries = derive_corrections(
        samples, count_usage(samples), Thresholds(**{"min_records": 1} | thresholds), exact=exact
    )
    return {tuple(entry.to_dict().values()): counts for entry, counts in entries.items()}


def test_redundant_is_predicted_yet_hardly_ever_labelled():
    cases = (4, "in pain", "in [pain|A]"), (5, "no pain"), (1, "[pain|A]"), (9, "[back pain|A]")
    assert derived(*cases) == {("redundant", "pain", "A"): (10, 9, 4, 1)}


def test_missing_is_nearly_always_labelled_yet_not_predicted():
    cases = (4, "[gout|A]", "gout"), (5, "[gout|A]"), (1, "no gout"), (9, "[acute gout|B]")
    assert derived(*cases) == {("missing", "gout", "A"): (10, 9, 4, 1)}


def test_wrong_label_where_another_dominates():
    cases = (2, "[flu|A]", "[flu|B]"), (2, "[flu|A]")
    assert derived(*cases) == {("wrong", "flu", "B", "flu", "A"): (4, 4, 2, 0)}


def test_a_boundary_grows_only_in_its_context():
    cases = (3, "[胃癌|病]", "[胃|位]癌"), (9, "[胃|位]痛")
    assert derived(*cases, lang="zh") == {("wrong", "胃", "位", "胃癌", "病"): (3, 3, 3, 0)}


def test_a_boundary_shrinks_only_on_evidence_about_the_longer_string():
    slip = "the [flu|A]", "[the flu|A]"
    assert derived((1, *slip), (9, "[flu|A]")) == {}
    assert derived((1, *slip), (2, slip[0])) == {
        ("wrong", "the flu", "A", "flu", "A"): (3, 3, 1, 0)
    }
    assert derived((3, *slip), (3, slip[1])) == {}


def test_too_few_mentions_or_too_much_doubt_give_no_entry():
    missed = "[gout|A]", "gout"
    assert derived((2, *missed), min_count=3) == derived((1, *missed)) == {}
    assert derived((2, *missed)) == {("missing", "gout", "A"): (2, 2, 2, 0)}
    assert derived((7, *missed), (3, "gout")) == {}
    assert derived((7, *missed), (3, "gout"), min_share=0.7) != {}


def test_no_entry_holds_a_string_of_fewer_than_three_records():
    def strings(*cases):
        samples = samples_of(*cases)
        entries = derive_corrections(samples, count_usage(samples), Thresholds(1), exact=True)
        return {string for e in entries for string in (e.text, e.new_text) if string}

    missed = "[Ann Roe|A], [Ann Roe|A]", "Ann Roe, Ann Roe"
    assert strings((2, *missed)) == set() and strings((3, *missed)) == {"Ann Roe"}
    assert "Ann Roe" not in strings((2, "[Ann Roe|A]", "Ann [Roe|A]"), (3, "[Roe|A]"))
    assert strings((2, "4711", "[4711|A]")) == set()


def test_copies_of_a_text_and_sentences_of_a_document_are_one_record():
    def records(docs):
        return count_records(pair_up(docs, docs, "train", "predictions"))["Roe"]

    assert records([marked(text) for text in ("[Roe|A] came", "[Roe|A]  Came", "Roe left")]) == 2
    sentences = [marked(f"[Roe|A] {number}") for number in range(4)]
    sentences[0].user_data[STARTS_DOCUMENT_KEY] = True
    assert records(sentences) == 4
    sentences[3].user_data[STARTS_DOCUMENT_KEY] = True
    assert records(sentences) == 2


def test_an_entry_that_would_break_as_much_as_it_fixes_is_dropped():
    assert derived((20, "[gout|A]"), (2, "[gout|A]", "gout"), (2, "no gout")) == {}


def test_exact_entries_are_the_consistent_strings_that_do_no_harm():
    cases = (2, "[gout|A]"), (2, "[flu|A]"), (2, "no flu"), (2, "[ear|B]"), (1, "[ear lobe|B]")
    assert derived(*cases) == {}
    # Too rare for an entry of its own, "ear lobe" would be cut down to "ear".
    assert derived(*cases, exact=True) == {("exact", "gout", "A"): (2, 2, 0, 0)}
    kept = {text for _, text, _ in derived(*cases, exact=True, min_count=1)}
    assert kept == {"gout", "ear", "ear lobe"}


def test_an_exact_entry_breaks_no_longer_name_of_another_type():
    cases = (2, "[ear|B]"), (1, "[ear ache|A]")
    assert derived(*cases, exact=True) == {("exact", "ear", "B"): (2, 2, 0, 0)}


def test_no_single_character_is_added():
    cases = (5, "[心|位]和[肝脏|位]", "心和肝脏"), (5, "恶心", "恶[心|位]")
    assert list(derived(cases[0], lang="zh")) == [("missing", "肝脏", "位")]
    assert list(derived(cases[1], lang="zh")) == [("redundant", "心", "位")]


@pytest.mark.parametrize("unknown", ["[gout|?]", "[gout|A|B]"])
def test_unknown_tokens_are_no_evidence(unknown):
    assert derived((9, unknown, "[gout|A]")) == {}
    assert derived((9, "[gout|A]", unknown)) == {}
    cases = (3, "[gout|A]", "gout"), (9, unknown, "gout")
    assert derived(*cases) == {("missing", "gout", "A"): (3, 3, 3, 0)}


def test_white_space_and_order_may_differ():
    gold = [marked("so, [bird  flu|A]!"), marked("well")]
    predicted = [marked("well"), marked("so , bird [flu|A] !")]
    first, second = pair_up(gold, predicted, "train", "predictions")
    assert (first.predicted, second.predicted) == ([(10, 13, "A")], [])


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        (["one", "three"], "predictions, record 2: the text 'three' is not in train"),
        (["one", "two", "one"], "predictions, record 3: .* not as often"),
        (["one"], "train, record 2: the text 'two' has no prediction"),
    ],
)
def test_other_texts_are_refused(predicted, message):
    with pytest.raises(NoisyNerError, match=message):
        pair_up(
            [marked("one"), marked("two")], list(map(marked, predicted)), "train", "predictions"
        )


@pytest.mark.parametrize("bad", [{"min_count": 0}, {"min_share": 0.5}, {"min_share": 80}])
def test_thresholds_out_of_range(bad):
    with pytest.raises(NoisyNerError, match="The minimum"):
        Thresholds(**bad)


def test_the_share_of_inconsistent_mentions():
    flu = (3, "[流感|A]"), (1, "[流感|B]"), (1, "流感"), (4, "[流感|?]"), (1, "[禽流感|A]")
    samples = samples_of(*flu, (2, "[心|C]"), (5, "恶心", "[恶心|A]"), lang="zh")
    assert Consistency.of(count_usage(samples)).summary() == (
        "Labelled inconsistently: 2 of 8 mentions (25.0%).\n    '流感': A 3, B 1, unlabelled 1"
    )


@pytest.mark.parametrize("seed", range(5))
def test_entries_from_random_labels_fit_together_and_lower_the_errors(seed):
    def label(text):
        written = ""
        while text:
            size = rng.randint(1, 3)
            written += rng.choice(["{}", "[{}|A]", "[{}|A]", "[{}|B]"]).format(text[:size])
            text = text[size:]
        return written

    rng = random.Random(seed)
    texts = ["".join(rng.choices("甲乙丙丁戊己庚辛", k=8)) for _ in range(40)]
    samples = samples_of(*((1, label(text), label(text)) for text in texts), lang="zh")
    entries = derive_corrections(samples, count_usage(samples), Thresholds(1, 0.6, 1))
    assert {entry.kind for entry in entries} == {"wrong", "redundant", "missing"}
    dictionaries = Dictionaries(entries)
    before = after = 0
    for sample in samples:
        entities, _ = dictionaries.correct(sample.text, sample.predicted)
        assert all(a.end <= b.start for a, b in pairwise(entities))
        before += len(set(sample.gold) ^ set(sample.predicted))
        after += len(set(sample.gold) ^ set(entities))
    assert after < before
