"""The names that keys and columns go by, and the flags that give other ones."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from .options import ReadOptions

# For each thing that a file may hold, its names, the likeliest first. Letter case and the marks
# between words do not count, and each has the option `<thing>_column`.
NAMES = {
    # Of a record or a row.
    "text": "text texts original_text sentence content input body note passage paragraph "
    "raw_text source_text input_text document data context 文本 内容",
    "token": "tokens token str_words tokenized_text words word form char chars characters "
    "text sentence 字 词",
    "tag": "ner_tags ner_tag ner ner_labels ner_label ne iob bio iob2 bio_tags tags tag labels "
    "label word_labels entities entity 标签",
    "spans": "spans ents entities entity_list named_entities mentions entity_mentions "
    "extractions label labels annotations annotation ner 实体",
    # Looked for only in a record without spans.
    "response": "output response completion result results prediction predictions answer",
    "sentence": "sentence_id sentence# sentence sentence_idx sentence_no sentence_number sent_id "
    "sent# sent sent_idx sent_no",
    "text_id": "id document_id doc_id text_id",
    "annotator": "_annotator_id _session_id annotator_id annotator completed_by user",
    # Of a span.
    "start": "start_char char_start start start_offset start_pos start_idx start_index "
    "start_position begin begin_offset offset",
    "end": "end_char char_end end end_offset end_pos end_idx end_index end_position stop",
    "label": "label_name label labels label_type entity_type entity_group entity_label type "
    "extraction_class category class tag taxonomy entity 类型",
    "mention": "text extraction_text entity_text mention span_text word entity_name surface "
    "phrase string span entity name value 实体",
    "score": "confidence score",
    "id": "kb_id concept_id cui",
}
# These flags may be meant for a term list, or for the tokens of another input.
_SHARED = ("label", "id", "token")

Keys = dict[str, list[str]]


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """The form in which names compare: "Start offset" and "startOffset" are one name."""
    return re.sub(r"(?<=.)[\s_.-]", "", name.strip().casefold())


def flag(thing: str) -> str:
    return f"--{thing.replace('_', '-')}-column"


class Names:
    def __init__(self, options: ReadOptions) -> None:
        self.asked = {thing: getattr(options, f"{thing}_column", None) for thing in NAMES}
        self.asked["token"] = self.asked["token"] or options.text_column
        self._names = {thing: list(map(plain, names.split())) for thing, names in NAMES.items()}
        for thing, name in self.asked.items():
            if name:
                self._names[thing] = [plain(name), *self._names[thing] * (thing in _SHARED)]
        if self.asked["spans"]:
            self._names["response"] = []
        self.has_paths = any("." in name for name in self.asked.values() if name)
        self._find = lru_cache(maxsize=256)(self._keys)

    @staticmethod
    @cache
    def usual() -> "Names":
        return Names(ReadOptions())

    def of(self, keys: Iterable[str]) -> Keys:
        """For each thing, those of `keys` that could be it, the likeliest first."""
        return self._find(tuple(keys))

    def value(self, row: dict[str, Any], thing: str) -> Any:
        keys = self._find(tuple(row))[thing]
        return row[keys[0]] if keys else None

    def _keys(self, keys: tuple[str, ...]) -> Keys:
        by_name = {plain(key): key for key in reversed(keys)}
        return {
            thing: [by_name[name] for name in names if name in by_name]
            for thing, names in self._names.items()
        }
