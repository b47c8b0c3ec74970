import numpy as np
import pytest
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from spacy_noisyner.corpus.copies import Copies, without_dev_copies
from spacy_noisyner.corpus.passages import Passage, split_doc


def passage(text):
    """A word after + begins an entity, one after _ goes on with it, and one after ? is unknown."""
    tags = {"+": [0, 1, 0], "_": [0, 0, 1], "?": [1, 1, 1]}
    allowed = np.array([tags.get(word[0], [1, 0, 0]) for word in text.split()], dtype=bool)
    return Passage(tuple(word.lstrip("+_?") for word in text.split()), allowed)


@pytest.mark.parametrize(
    ("clean", "noisy", "left"),
    [
        ("+Ann ran .", "Ann +ran .", []),
        ("ANN did n't .", "Ann didn't.", []),
        ("Ann ran . Bo sat .", "Bo sat .", []),
        (
            "we met Bo in Rome .",
            'Ann said " go . " we met Bo in Rome . Cy hid',
            ['Ann said " go . "', "Cy hid"],
        ),
        ("we met +John _F. _Lee .", "Ann ran . we met John F. Lee .", ["Ann ran ."]),
        ("Five words in a heading", "Five words in a heading Ann ran .", ["Ann ran ."]),
        ("患 者 头 痛 。", "发 热 。 患 者 头 痛 。", ["发 热 。"]),
        # An entity goes whole or not at all.
        ("Louis won it today .", "so +St _. _Louis won it today .", ["so"]),
        # A few words, part of a word, or a text with an unknown word is no copy.
        ("U.S. stocks fell .", "U.S. troops left .", ["U.S. troops left ."]),
        ("we met Bo in Rome", "we met Bo in Romeo", ["we met Bo in Romeo"]),
        ("?Ann ran .", "+Ann ran .", ["Ann ran ."]),
    ],
)
def test_whole_sentences_are_cut_out(clean, noisy, left):
    parts = Copies(clean=[passage(clean)]).cut_from(passage(noisy))
    assert [" ".join(part.words) for part in parts] == left


def test_what_is_left_keeps_its_labels():
    (part,) = Copies(clean=[passage("a b c d .")]).cut_from(passage("a b c d . we met +Bo _Lee"))
    assert part.certain_tags.tolist() == [0, 0, 1, 2]


def doc(text):
    labelled = passage(text)
    tags = [("O", "B-PER", "I-PER")[tag] for tag in labelled.certain_tags]
    return Doc(Vocab(), list(labelled.words), ents=tags)


@pytest.mark.parametrize("wrap", [lambda doc: doc, lambda doc: Example(doc.copy(), doc)])
def test_dev_sentences_are_left_out_and_counted(wrap, caplog):
    caplog.set_level("INFO", "spacy_noisyner")
    texts = ["+Ann ran .", "we met +Bo in Rome . +Cy _Lee hid", "it rained ."]
    corpus = [wrap(doc(text)) for text in texts]

    cut, whole = without_dev_copies(corpus, [doc("ANN ran ."), doc("Ok . We met Bo in Rome .")])

    assert whole is corpus[2] and type(cut) is type(whole)
    assert (cut.text, getattr(cut, "reference", cut).ents[0].text) == ("Cy Lee hid ", "Cy Lee")
    assert "in 2 of the training set's 3 texts. Those 9 words" in caplog.text


def test_a_copy_is_found_across_the_cuts_of_a_long_record():
    pieces = list(split_doc(doc("a b . c d e f g h i j k l . m n"), 6))
    left = without_dev_copies(pieces, [doc("c d e f g h i j k l .")])
    assert [piece.text for piece in left] == ["a b . ", "m n "]
