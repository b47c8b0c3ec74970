import json
from dataclasses import fields

import pytest

from spacy_noisyner.cli.convert import convert
from spacy_noisyner.corpus.reading import ReadOptions
from spacy_noisyner.errors import NoisyNerError
from tests.corpus.support import EXPORTS, labelled, run, save, span_row


def test_help_has_an_example_and_a_flag_for_each_reading_option():
    output = run(convert, "--help")
    assert "noisyner convert export.zip" in output
    for field in fields(ReadOptions):
        assert f"--{field.name.replace('_', '-')}" in output


def test_sources_are_merged_and_accounted_for(tmp_path):
    tags = save(tmp_path / "a.jsonl", [{"tokens": ["zinc", "or", "iron"], "ner_tags": [1, 0, 1]}])
    spans = save(tmp_path / "b.jsonl", [span_row("zinc or iron", (0, 5, "DRUG"))])
    out, account = tmp_path / "out.txt", tmp_path / "account.json"
    flags = ["--to", "conll", "--tag-names", "O, B-DRUG", "--account", account]
    output = run(convert, tags, spans, "-o", out, *flags)
    assert labelled(out) == ["[zinc|DRUG] or [iron|?]"]
    assert "Read 2 records and 3 spans" in output and "b.jsonl, line 1 ('zinc ')" in output
    outcomes = [change["outcome"] for change in json.loads(account.read_text())["changes"]]
    assert outcomes == ["repaired", "made unknown", "noted"]


def test_strict_leaves_no_output(tmp_path):
    spans = save(tmp_path / "a.jsonl", [span_row("ok"), span_row("zinc or", (0, 5, "DRUG"))])
    with pytest.raises(NoisyNerError, match="line 2"):
        run(
            convert, spans, "-o", tmp_path / "o.spacy", "--account", tmp_path / "a.json", "--strict"
        )
    assert list(tmp_path.iterdir()) == [spans]


def test_an_input_is_never_written_over(tmp_path):
    path = save(tmp_path / "in/a.jsonl", (EXPORTS / "prodigy.jsonl").read_bytes())
    for given in (path, path.parent):
        with pytest.raises(NoisyNerError, match="input"):
            run(convert, given, "-o", path)
    assert path.read_bytes() == (EXPORTS / "prodigy.jsonl").read_bytes()
