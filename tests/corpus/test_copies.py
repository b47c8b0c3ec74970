import numpy as np
import pytest

from spacy_noisyner.corpus.copies import Copies
from spacy_noisyner.corpus.passages import Passage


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
    parts = Copies([passage(clean)]).cut_from(passage(noisy))
    assert [" ".join(part.words) for part in parts] == left


def test_what_is_left_keeps_its_labels():
    (part,) = Copies([passage("a b c d .")]).cut_from(passage("a b c d . we met +Bo _Lee"))
    assert part.certain_tags.tolist() == [0, 0, 1, 2]
