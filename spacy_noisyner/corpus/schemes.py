"""From tokens and tags in any scheme (IO, IOB1, IOB2, BIOES, BILOU, BMES) to a record."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache

from .account import PLACES_KEPT, Cause
from .files.fields import label_name, whole_number
from .files.input_file import InputFile
from .language import token_gap
from .records import Mark, Place, Record, show

UNKNOWN_TAG = "-"
UNTYPED_LABEL = "ENTITY"

NO_BEGINNING = Cause(
    "no-beginning", "repaired", "span", "an inside tag with no B tag before it opens an entity"
)
NO_END = Cause("no-end", "repaired", "span", "an entity with no end tag ends at its last tag")
EMPTY_TOKEN = Cause("empty-token", "dropped", "token", "the token is an empty string")

_ROLES = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S"}
_OTHER_OUTSIDES = ("0", "o", "O-O", "OTHER", "Other", "other", "NONE", "None", "none", "_")
_PREFIXED = re.compile(r"([BIMELSU])[-_](\S.*)")
_SUFFIXED = re.compile(r"(.+)[-_]([BIMELSU])")


@lru_cache(maxsize=4096)
def parse_tag(tag: str) -> tuple[str, str]:
    """The role (O, B, I, E, S, "?" for unknown, or "" for a bare label) and the label."""
    if tag == "O":
        return "O", ""
    if tag in (UNKNOWN_TAG, "?"):
        return "?", ""
    if tag in _ROLES:
        return _ROLES[tag], UNTYPED_LABEL
    if match := _PREFIXED.fullmatch(tag):
        return _ROLES[match[1]], match[2]
    if match := _SUFFIXED.fullmatch(tag):
        return _ROLES[match[2]], match[1]
    return "", tag


def is_tag(text: str) -> bool:
    """Whether `text` is plainly a tag. A bare label such as PER could be any word."""
    return text in ("O", "B", "I", UNKNOWN_TAG) or _PREFIXED.fullmatch(text) is not None


def outside_tag(tags: Collection[object]) -> str:
    """O, or among tags with prefixes and no O, what people type for it."""
    if "O" in tags or not any(isinstance(tag, str) and _PREFIXED.fullmatch(tag) for tag in tags):
        return "O"
    return next((tag for tag in _OTHER_OUTSIDES if tag in tags), "O")


def name_tags(tags: Sequence[object], names: Sequence[str] | None, place: Place) -> list[str]:
    """Tags as strings. A number is an index into `names`, and -100 is unknown."""
    named = []
    for tag in tags:
        if tag == "O":
            named.append("O")
            continue
        if isinstance(tag, str) and tag.strip() and not re.fullmatch(r"-?\d+", tag):
            named.append(label_name(tag, place))
            continue
        number = whole_number(tag, "a tag with no name", place)
        if number == -100:
            named.append(UNKNOWN_TAG)
        elif names is None:
            raise place.error(
                f"the tag {number} is a number, and the file does not name it. "
                "List the names in order, as in --tag-names O,B-PER,I-PER."
            )
        elif 0 <= number < len(names) and names[number]:
            named.append(names[number])
        else:
            raise place.error(
                f"the tag {number} has no name in {show(list(names), 100)}, counting from 0. "
                "List all the names with --tag-names."
            )
    return named


class TagDecoder:
    """Decodes one file. What counts as a repair depends on the scheme that the file shows."""

    def __init__(self, file: InputFile, first_tags: Collection[object] | None = None) -> None:
        sample = set(first_tags or ())
        self.outside = file.options.outside_tag or outside_tag(sample)
        # Without an O, nothing tells a background class such as OTHER from an entity type.
        self._lacks_outside = bool(sample) and not (file.options.outside_tag or "O" in sample)
        self._account = file.account
        self._gap = token_gap(file.vocab.lang)
        self._first_tag = ""
        # `I-X` after O is right in IO and IOB1, so these wait until the scheme is plain.
        self._waiting: dict[Cause, list[tuple[Place, str]]] = {NO_BEGINNING: [], NO_END: []}
        self._waiting_unplaced: Counter[Cause] = Counter()
        self._scheme_forbids: set[Cause] = set()

    def record(
        self, words: Sequence[str], tags: Sequence[str], place: Place, lines: Sequence[int] = ()
    ) -> Record:
        """`lines` gives each token's line, where it has one of its own."""
        if len(words) != len(tags):
            raise place.error(
                f"{len(words)} tokens but {len(tags)} tags, for {show(' '.join(words))}. "
                "Give each token one tag."
            )
        if not all(words):
            self._account.add(EMPTY_TOKEN, place, count=sum(not word for word in words))
            tags = [tag for word, tag in zip(words, tags, strict=True) if word]
            lines = [line for word, line in zip(words, lines, strict=False) if word]
            words = [word for word in words if word]
        if self.outside != "O":
            tags = ["O" if tag == self.outside else tag for tag in tags]
        tokens, offset = [], 0
        for word in words:
            tokens.append((offset, offset + len(word)))
            offset += len(word) + len(self._gap)
        marks: list[Mark] = []
        before_role = before_label = ""
        for index, tag in enumerate([*tags, "O"]):
            if tag == "O" and not before_label:
                before_role = "O"
                continue
            role, label = parse_tag(tag)
            at = Place(place.file, lines[min(index, len(lines) - 1)]) if lines else place
            if label:
                self._check_style(tag, role, at)
            is_open = bool(before_label) and before_role not in ("E", "S")
            continues = is_open and label == before_label and role in ("I", "E", "")
            if is_open and not continues:
                self._repair(NO_END, marks[-1].place or place, tags[index - 1])
            if continues or role == before_role == "?":
                marks[-1] = marks[-1]._replace(end=tokens[index][1])
            elif role != "O":
                marks.append(Mark(*tokens[index], (label,) if label else (), place=at))
                if role in ("I", "E"):
                    self._repair(NO_BEGINNING, at, tag)
                elif role == "B" and label != before_label:
                    self._forbid(NO_BEGINNING)
            if role in ("E", "S"):
                self._forbid(NO_END)
            before_role, before_label = role, label
        return Record(place, self._gap.join(words), marks, tokens=tokens)

    def _check_style(self, tag: str, role: str, place: Place) -> None:
        if not role and (tag in ("o", "0", "_") or re.fullmatch(r"-?\d+|[BI][-_]|[bi][-_].+", tag)):
            raise place.error(
                f"{show(tag)} is not a tag. Write O, B-LABEL, I-LABEL and so on in capitals, "
                "or give the names of numbered tags with --tag-names."
            )
        if "=" in tag or re.search(r"\|[BI]-", tag):
            raise place.error(
                f"{show(tag)} is more than a tag. Give the tags a column of their own."
            )
        if not role and self._lacks_outside and not parse_tag(self._first_tag)[0]:
            raise place.error(
                f"the tag {show(tag)} has no prefix, and no word has the tag O. "
                "Name the tag of words outside any entity with --outside-tag."
            )
        self._first_tag = self._first_tag or tag
        if bool(role) != bool(parse_tag(self._first_tag)[0]):
            raise place.error(
                f"the tag {show(tag)} is not in the scheme of {show(self._first_tag)} above it. "
                "Give every tag but O a prefix such as B- or I-, or give none of them one. "
                "If one of them means O, name it with --outside-tag."
            )

    def _repair(self, cause: Cause, place: Place, tag: str) -> None:
        if cause in self._scheme_forbids:
            self._account.add(cause, place, tag)
        elif len(self._waiting[cause]) < PLACES_KEPT:
            self._waiting[cause].append((place, tag))
        else:
            self._waiting_unplaced[cause] += 1

    def _forbid(self, cause: Cause) -> None:
        if cause not in self._scheme_forbids:
            self._scheme_forbids.add(cause)
            for place, tag in self._waiting[cause]:
                self._account.add(cause, place, tag, 1 + self._waiting_unplaced.pop(cause, 0))
