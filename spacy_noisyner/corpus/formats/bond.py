"""BOND JSON: `str_words` and numbered `tags`, named by a tag_to_id.json in the same folder."""

from ..files.json_rows import first_objects
from . import Format
from ._tagged_json import NAMES_FILE, read_tagged

FORMAT = Format(
    "bond",
    read=lambda file: read_tagged(file, ["str_words"], ["tags"]),
    detect=lambda file: any("str_words" in row for row in first_objects(file)),
    rank=20,
    companion=lambda file: file.path.with_name(NAMES_FILE),
)
