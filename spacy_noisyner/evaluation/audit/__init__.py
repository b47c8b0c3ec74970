"""Finding the wrong labels of a corpus, from what networks make of its text."""
