import pytest
import spacy

from spacy_noisyner.cli.apply import apply
from spacy_noisyner.data.writing import write_docs
from spacy_noisyner.errors import NoisyNerError
from tests.data.support import EXPORTS, labelled, read, run


def test_help_has_an_example():
    assert "noisyner apply model/model-best" in run(apply, "--help")


def test_predictions_replace_the_inputs_labels(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "SIGN", "pattern": "cough"}])
    nlp.to_disk(tmp_path / "model")
    write_docs(read(EXPORTS / "columns.conll")[0], tmp_path / "in.spacy")
    for path in (EXPORTS / "prodigy.jsonl", tmp_path / "in.spacy"):
        output = run(apply, tmp_path / "model", path, "-o", tmp_path / "out.jsonl")
        assert labelled(tmp_path / "out.jsonl") == [
            "Take aspirin for a dry [cough|SIGN]",
            "Rest at home",
        ]
        assert "Entities: SIGN 1." in output


def test_a_missing_model_is_one_message(tmp_path):
    with pytest.raises(NoisyNerError, match="Cannot load the pipeline"):
        run(apply, tmp_path / "none", EXPORTS / "columns.conll", "-o", tmp_path / "out.jsonl")
