import pytest
import spacy

from spacy_noisyner.corpus.normalization import normalized
from tests import toy


@pytest.mark.parametrize(
    ("word", "expected"),
    [("ＣＡ１９－９", "ca19-9"), ("“Ⅱ”，", '"ⅱ",'), ("头\u200b痛", "头痛"), ("38℃m²。", "38℃m²。")],
)
def test_normalized(word, expected):
    assert normalized(word) == expected


def test_only_the_encoder_sees_the_normal_form(bert, tmp_path):
    nlp = toy.pipeline(bert, lang="zh", normalize=True)
    nlp.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    # Calibration also counts the tokens that the encoder does not see.
    nlp.get_pipe("noisy_ner").calibration = None
    wide, plain = nlp("头痛\u200bＣＴ３８"), nlp("头痛ct38")
    assert wide.text == "头痛\u200bＣＴ３８"
    assert [s._.confidence for s in wide.ents] == [s._.confidence for s in plain.ents] != []
    split = toy.pipeline(bert).get_pipe("noisy_ner").model.encoder.split
    assert split(("Ｃ",)) != split(("c",))
