"""Train good spaCy entity recognisers from bad labels."""
