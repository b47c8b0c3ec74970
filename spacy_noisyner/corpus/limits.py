"""Sizes past which an input is refused. Each is set well above real use."""

# spaCy's own limit for one Doc.
MAX_TEXT_CHARS = 1_000_000
# One line or JSON record, which holds spans and tokens as well as its text.
MAX_RECORD_CHARS = 50_000_000
MAX_JSON_DEPTH = 200
# Zip archives, workbooks and .spacy files.
MAX_UNPACKED_BYTES = 2 * 1024**3
MAX_ZIP_MEMBERS = 200_000
