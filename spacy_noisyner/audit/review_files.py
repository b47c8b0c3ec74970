"""Pre-annotated texts, as each annotation tool imports them."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from spacy.tokens import Doc

from ..corpus.docs import marks_of
from ..corpus.files.json_rows import json_bytes
from ..corpus.formats.label_studio import result_of
from ..corpus.writing import write_docs


def write_review_files(folder: Path, docs: Sequence[Doc], labels: Iterable[str]) -> None:
    folder.mkdir()
    write_docs(docs, folder / "prodigy.jsonl")
    rows = (json_bytes(_doccano_row(doc)) + b"\n" for doc in docs)
    (folder / "doccano.jsonl").write_bytes(b"".join(rows))
    tasks = [_label_studio_task(doc) for doc in docs]
    (folder / "label-studio.json").write_bytes(json_bytes(tasks, indent=2) + b"\n")
    (folder / "label-studio.xml").write_bytes(_labelling_config(labels) + b"\n")


def _doccano_row(doc: Doc) -> dict[str, Any]:
    text = doc.text

    def in_utf16(offset: int) -> int:
        return len(text[:offset].encode("utf-16-le")) // 2

    spans = [[in_utf16(s.start_char), in_utf16(s.end_char), s.label_] for s in doc.ents]
    return {"text": text, "label": spans}


def _label_studio_task(doc: Doc) -> dict[str, Any]:
    """As a prediction, a suggestion becomes a label only when someone submits it."""
    results = [{"id": f"span-{i}", **result_of(m, doc.text)} for i, m in enumerate(marks_of(doc))]
    return {
        "data": {"text": doc.text},
        "predictions": [{"model_version": "noisyner audit", "result": results}],
    }


def _labelling_config(labels: Iterable[str]) -> bytes:
    view = ElementTree.Element("View")
    choices = ElementTree.SubElement(view, "Labels", name="label", toName="text")
    for label in labels:
        ElementTree.SubElement(choices, "Label", value=label)
    ElementTree.SubElement(view, "Text", name="text", value="$text")
    ElementTree.indent(view)
    return ElementTree.tostring(view, encoding="utf-8")
