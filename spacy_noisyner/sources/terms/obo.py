"""The terms of an ontology in the OBO flat file format."""

import io
import re
from collections.abc import Iterator
from typing import Any

from ...corpus.account import Cause
from ...corpus.files.input_file import InputFile
from ...corpus.records import Place, show
from ...errors import NoisyNerError
from .entries import Term
from .tables import label_from_name

INEXACT = Cause(
    "synonym-inexact",
    "noted",
    "term",
    "a RELATED or BROAD synonym may be another kind of thing, so its matches are unknown",
)

_SYNONYM = re.compile(r'"((?:[^"\\]|\\.)*)"\s*(EXACT|NARROW)?')
_SYNONYM_TAGS = {"synonym": None, "exact_synonym": "EXACT", "narrow_synonym": "NARROW"}


def is_obo(file: InputFile) -> bool:
    return file.suffix == ".obo" or (file.suffix in ("", ".txt") and "[Term]" in file.head)


def obo_terms(file: InputFile) -> Iterator[Term]:
    """Each term's label is its namespace, or else the file's name. Obsolete terms are left out."""
    import obonet  # It imports networkx, which is slow.

    try:
        graph = obonet.read_obo(io.StringIO("\n".join(_stanzas(file))))
    except NoisyNerError:
        raise
    except (ValueError, KeyError) as error:
        raise file.at().error(
            f"not valid OBO ({show(str(error), 100)}). Each line is 'tag: value', "
            "and each [Term] needs an id."
        ) from None
    named = [(kb_id, tags) for kb_id, tags in graph.nodes(data=True) if tags.get("name")]
    [default, *_] = graph.graph.get("default-namespace", [None])
    if not (default or all("namespace" in tags for _, tags in named)):
        default = label_from_name(file.path.stem, file.at(), file)
    for number, (kb_id, tags) in enumerate(named, 1):
        label, place = tags.get("namespace", default), Place(file.name, record=number)
        yield Term(name := _unescaped(tags["name"]), label, place, kb_id)
        for text, scope in _synonyms(tags):
            if not scope:
                file.account.add(INEXACT, place, text)
            synonym = Term(text, scope and label, place, is_synonym=True)
            yield synonym._replace(kb_id=kb_id, synonym_of=name) if scope == "EXACT" else synonym


def _stanzas(file: InputFile) -> Iterator[str]:
    """obonet parts stanzas at blank lines, which OBO ignores, and warns if there is no name."""
    yield "ontology: terms"
    for _, line in file.lines():
        if (line := line.strip()).startswith("["):
            yield ""
        if line:
            yield line


def _synonyms(tags: dict[str, Any]) -> Iterator[tuple[str, str | None]]:
    for tag, scope in _SYNONYM_TAGS.items():
        for found in filter(None, map(_SYNONYM.match, tags.get(tag, ()))):
            yield _unescaped(found[1]), scope or found[2]


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda found: " " if found[1] in "ntW" else found[1], text)
