"""Shared by the tests of readers, writers and their commands."""

import json
import zipfile
from functools import cache
from pathlib import Path

import typer
from typer.testing import CliRunner

from spacy_noisyner.corpus.account import Account
from spacy_noisyner.corpus.docs import marks_of
from spacy_noisyner.corpus.language import blank_language
from spacy_noisyner.corpus.reading import ReadOptions, read_sources, read_texts

EXPORTS = Path(__file__).parent / "exports"

language = cache(blank_language)


def save(path, content, encoding="utf-8"):
    """Write a string as it is, or a list of records as JSONL."""
    if isinstance(content, list):
        content = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in content)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
    return path


def save_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def span_row(text, *spans, **more):
    keys = ("start", "end", "label")
    return {"text": text, "spans": [dict(zip(keys, span, strict=True)) for span in spans], **more}


def read(*paths, lang="en", **options):
    """The Docs, and the account of reading them."""
    account = Account()
    return list(read_sources(paths, language(lang), ReadOptions(**options), account)), account


def read_raw(path, **options):
    """As `label` and `apply` read."""
    account = Account()
    pairs = read_texts([path], language("en"), ReadOptions(**options), account)
    return [doc for _, doc in pairs], account


def shown(docs):
    """Each text with its labels in place: [entity|LABEL], [open type|A|B] and [unknown|?]."""
    texts = []
    for doc in docs:
        text = doc.text
        for start, end, labels, *_ in reversed(marks_of(doc)):
            text = f"{text[:start]}[{text[start:end]}|{'|'.join(labels) or '?'}]{text[end:]}"
        texts.append(text)
    return texts


def labelled(*paths, **options):
    return shown(read(*paths, **options)[0])


def changes(account):
    return {change["cause"]: change["count"] for change in account.to_json()["changes"]}


def run(command, *arguments):
    """Run one command in this process. Its errors are raised."""
    app = typer.Typer(rich_markup_mode=None)
    app.command()(command)
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output
