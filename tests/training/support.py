import numpy as np

from spacy_noisyner.corpus.passages import Passage


def marked(text):
    """Brackets mark an entity of one type, and braces one of another."""
    tags, inside = [], 0
    for word in text.split():
        begin = {"[": 1, "{": 3}.get(word[0])
        tags.append(begin or inside)
        inside = 0 if word[-1] in "]}" else begin + 1 if begin else inside
    return Passage(tuple(word.strip("[]{}") for word in text.split()), np.eye(5, dtype=bool)[tags])
