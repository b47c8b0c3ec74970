import numpy as np
import pytest

from spacy_noisyner.data.copies import Copies
from spacy_noisyner.data.passages import Passage


def passage(text):
    """A word after + begins an entity, and one after _ goes on with it."""
    tags = [{"+": 1, "_": 2}.get(word[0], 0) for word in text.split()]
    return Passage(tuple(word.lstrip("+_") for word in text.split()), np.eye(3, dtype=bool)[tags])


@pytest.mark.parametrize(
    ("clean", "noisy", "left"),
    [
        ("+Ann ran .", "Ann +ran .", []),
        ("ANN did n't .", "Ann didn't.", []),
        ("Bo sat .", "Ann ran . Bo sat . Cy hid . Di won .", ["Ann ran .", "Cy hid . Di won ."]),
        ("Ann ran . Bo sat .", "Bo sat .", []),
        ("头 痛 。", "发 热 。 头 痛 。", ["发 热 。"]),
        # Part of a sentence is no copy, nor is part of an entity, nor punctuation.
        ("Ann ran", "Ann ran far .", ["Ann ran far ."]),
        ("Louis won .", "+St _. _Louis won .", ["St . Louis won ."]),
        ('" Go . "', '" Stop . "', ['" Stop . "']),
        ('" Go . "', '" Go . "', []),
    ],
)
def test_whole_sentences_are_cut_out(clean, noisy, left):
    parts = Copies([passage(clean)]).cut_from(passage(noisy))
    assert [" ".join(part.words) for part in parts] == left


def test_what_is_left_keeps_its_labels():
    (part,) = Copies([passage("Ann ran .")]).cut_from(passage("Ann ran . we met +Bo _Lee"))
    assert part.certain_tags.tolist() == [0, 0, 1, 2]
