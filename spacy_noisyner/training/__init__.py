"""Plain and SCDL training, inside spaCy's loop."""
