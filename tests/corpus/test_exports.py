"""Each export shape, from the files in exports/."""

import json

import pytest

from spacy_noisyner.corpus.reading import ReadOptions, companions
from spacy_noisyner.errors import NoisyNerError
from tests.corpus.support import EXPORTS, changes, labelled, read, save, save_zip, shown, span_row

EXPECTED = ["Take [aspirin|DRUG] for a [dry cough|SYMPTOM]", "Rest at home"]


@pytest.mark.parametrize(
    "name, format",
    [
        ("columns.conll", "conll"),
        ("parallel/train_label.txt", "parallel"),
        ("bond/train.json", "bond"),
        ("huggingface.jsonl", "huggingface"),
        ("spacy_spans.jsonl", "jsonl"),
        ("spacy_doc.jsonl", "jsonl"),
        ("spacy_pairs.json", "jsonl"),
        ("prodigy.jsonl", "jsonl"),
        ("label_studio.json", "label-studio"),
        ("label_studio_old.json", "label-studio"),
        ("label_studio_min.json", "label-studio-min"),
        ("brat", "brat"),
    ],
)
def test_format_is_detected_and_needs_no_repair(name, format):
    docs, account = read(EXPORTS / name, strict=True)
    assert shown(docs) == labelled(EXPORTS / name, format=format) == EXPECTED
    assert list(account.files) == [format]


@pytest.mark.parametrize("folder", ["parallel", "bond"])
def test_a_folder_does_not_offer_a_companion_file_again(folder):
    docs, account = read(EXPORTS / folder)
    assert (shown(docs), account.records) == (EXPECTED, 2)


@pytest.mark.parametrize(
    "name, others",
    [
        ("parallel/train_label.txt", ["parallel/train_text.txt"]),
        ("bond/train.json", ["bond/tag_to_id.json"]),
        ("brat/a.ann", ["brat/a.txt"]),
        ("brat/a.txt", ["brat/a.ann"]),
        ("columns.conll", []),
        ("missing.conll", []),
    ],
)
def test_companions_are_the_other_files_that_reading_opens(name, others):
    assert companions(EXPORTS / name, ReadOptions()) == [EXPORTS / other for other in others]


def test_companions_of_a_file_that_cannot_be_read(tmp_path):
    options = ReadOptions(text_file=str(tmp_path / "text.txt"))
    assert companions(save(tmp_path / "a.json", b"{\xff"), options) == [tmp_path / "text.txt"]


@pytest.mark.parametrize("variant", ["label", "data", "labels", "entities", "annotations"])
def test_doccano_variants(variant, tmp_path):
    path = EXPORTS / f"doccano_{variant}.jsonl"
    zipped = save_zip(tmp_path / "export.zip", {"all.jsonl": path.read_bytes(), "__MACOSX/x": "?"})
    assert labelled(path) == labelled(zipped) == EXPECTED[:1]


def test_doccano_text_without_spans_is_unknown_until_told(tmp_path):
    path = save(tmp_path / "all.jsonl", [{"text": "Rest", "label": []}])
    docs, account = read(path)
    assert (shown(docs), changes(account)) == (["[Rest|?]"], {"maybe-unseen": 1})
    assert labelled(path, empty_is_outside=True) == ["Rest"]


def test_doccano_text_classification_is_refused(tmp_path):
    path = save(tmp_path / "all.jsonl", [{"text": "Rest", "label": ["advice"]}])
    with pytest.raises(NoisyNerError, match=r"'advice' is not a span.*--format jsonl"):
        read(path)
    assert labelled(path, format="jsonl") == ["[Rest|?]"]


def test_label_studio_accounts_for_what_it_skips():
    account = read(EXPORTS / "label_studio.json")[1]
    assert changes(account) == {"cancelled": 1, "not-submitted": 2, "other-result": 1}


def test_label_studio_task_that_was_never_annotated_is_unknown(tmp_path):
    full = save(tmp_path / "a.json", json.dumps([{"data": {"note": "Rest"}, "annotations": []}]))
    small = save(tmp_path / "b.json", json.dumps([{"note": "Rest", "annotation_id": None}]))
    assert labelled(full) == labelled(small) == ["[Rest|?]"]


def test_label_studio_html_is_refused(tmp_path):
    value = {"start": "/p[1]/text()[1]", "startOffset": 0, "labels": ["DRUG"]}
    result = {"type": "labels", "value": value}
    task = {"data": {"html": "<p>x</p>"}, "annotations": [{"result": [result]}]}
    with pytest.raises(NoisyNerError, match=r"record 1: .*HTML"):
        read(save(tmp_path / "a.json", json.dumps([task])))


def test_label_studio_text_key_in_doubt_is_asked_for(tmp_path):
    task = {"data": {"title": "One", "body": "Two"}, "annotations": [{"result": []}]}
    path = save(tmp_path / "a.json", json.dumps([task]))
    with pytest.raises(NoisyNerError, match="--text-column"):
        read(path)
    assert labelled(path, text_column="body") == ["Two"]


def test_prodigy_binary_rows_judge_only_their_own_span(tmp_path):
    text = "aspirin or zorvex or rest"
    rows = [
        span_row(text, (start, end, "DRUG"), answer=answer, _is_binary=True)
        for start, end, answer in [(0, 7, "accept"), (11, 17, "accept"), (21, 25, "reject")]
    ]
    docs, account = read(save(tmp_path / "a.jsonl", rows))
    assert shown(docs) == ["[aspirin|DRUG] [or|?] [zorvex|DRUG] [or rest|?]"]
    assert account.count("not-accepted") == 1


def test_an_answer_that_prodigy_does_not_give_drops_no_row(tmp_path):
    path = save(tmp_path / "a.jsonl", [span_row("zinc", (0, 4, "DRUG"), answer=" Accept")])
    assert labelled(path) == ["[zinc|DRUG]"]
    with pytest.raises(NoisyNerError, match="line 1: the answer is 'yes'"):
        read(save(path, [span_row("zinc", answer="yes")]))


def test_rows_that_were_never_labelled_are_counted_wherever_they_stand(tmp_path):
    rows = [{"text": "a"}, {"text": "b"}, span_row("c"), {"text": "d"}]
    docs, account = read(save(tmp_path / "a.jsonl", rows))
    assert (shown(docs), changes(account)) == (
        ["[a|?]", "[b|?]", "c", "[d|?]"],
        {"never-labelled": 3},
    )


def test_spans_are_read_from_every_key_that_holds_some(tmp_path):
    row = span_row("zinc or iron", (0, 4, "DRUG"), ents=[{"start": 8, "end": 12, "label": "DRUG"}])
    assert labelled(save(tmp_path / "a.jsonl", [row])) == ["[zinc|DRUG] or [iron|DRUG]"]


def test_span_groups_are_not_entities_and_are_pointed_out(tmp_path):
    row = {"text": "zinc", "spans": {"sc": [{"start": 0, "end": 4, "label": "DRUG"}]}}
    docs, account = read(save(tmp_path / "a.jsonl", [row]), format="jsonl")
    assert (shown(docs), account.count("span-groups")) == (["[zinc|?]"], 1)
    assert labelled(tmp_path / "a.jsonl", spans_column="spans.sc") == ["[zinc|DRUG]"]


def test_a_label_studio_region_with_two_labels_is_counted(tmp_path):
    row = {"text": "zinc", "ner": [{"start": 0, "end": 4, "labels": ["DRUG", "METAL"]}]}
    docs, account = read(save(tmp_path / "a.json", json.dumps([row])))
    assert (shown(docs), changes(account)) == (["[zinc|DRUG|METAL]"], {"region-two-labels": 1})


@pytest.mark.parametrize(
    "tokens, tags, options",
    [
        *[("tokens", tags, {}) for tags in ("ner_tags", "tags", "labels", "label", "ner")],
        ("words", "ner_tags", {}),
        ("text", "labels", {}),
        ("tokens", "ner_tags", {"text_column": "meant for another input"}),
        ("forms", "gold", {"text_column": "forms", "tag_column": "gold"}),
    ],
)
def test_keys_of_tokens_and_tags(tmp_path, tokens, tags, options):
    path = save(tmp_path / "a.jsonl", [{tokens: ["Take", "zinc"], tags: ["O", "B-DRUG"]}])
    assert labelled(path, **options) == ["Take [zinc|DRUG]"]


def test_tags_under_an_unknown_key_are_asked_for(tmp_path):
    path = save(tmp_path / "a.jsonl", [{"tokens": ["Take", "zinc"], "gold": ["O", "B-DRUG"]}])
    with pytest.raises(NoisyNerError, match=r"line 1: .*'gold'.*--tag-column"):
        read(path)


def test_brat_span_with_a_gap_is_unknown_unless_the_gap_is_a_line_end(tmp_path):
    save(tmp_path / "a.txt", "left or right lung, dry\ncough")
    lines = "T1\tBODY 0 4;14 18\tleft lung\nT2\tSYMPTOM 20 23;24 29\tdry cough\n"
    docs, account = read(save(tmp_path / "a.ann", lines))
    assert shown(docs) == ["[left|?] or right [lung|?], [dry\ncough|SYMPTOM]"]
    assert changes(account) == {"span-discontinuous": 1}


def test_brat_errors_name_the_line_of_the_ann_file(tmp_path):
    text = save(tmp_path / "a.txt", "aspirin")
    save(tmp_path / "a.ann", "T1\tDRUG 0 7\taspirin\nT2\tDRUG 9 12\trest\n")
    with pytest.raises(NoisyNerError, match=r"a\.ann, line 2"):
        read(text)


def test_numbered_tags_need_names_in_which_zero_need_not_be_outside(tmp_path):
    row = {"tokens": ["aspirin", "or", "zorvex"], "ner_tags": [0, 1, -100]}
    path = save(tmp_path / "a.jsonl", [row])
    assert labelled(path, tag_names=["B-DRUG", "O"]) == ["[aspirin|DRUG] or [zorvex|?]"]
    with pytest.raises(NoisyNerError, match=r"line 1: .*--tag-names"):
        read(path)
    with pytest.raises(NoisyNerError, match="the tag 1 has no name"):
        read(path, tag_names=["O"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk"])
def test_ccks(encoding, tmp_path):
    content = "\r\n" + (EXPORTS / "ccks.jsonl").read_text(encoding="utf-8") + "\r\n\r\n"
    path = save(tmp_path / "subtask1.txt", content, encoding)
    assert labelled(path, lang="zh", encoding=encoding) == [
        "患者[头|解剖部位]痛，予[VC片|药物]口服。"
    ]


def test_ccks_text_stays_as_it_is(tmp_path):
    text = "㎎℃\\U0004行PETCT示 肺，门。影 "
    spans = [(12, 14, "影像检查"), (15, 22, "疾病和诊断")]
    keys = ("start_pos", "end_pos", "label_type")
    row = {"originalText": text, "entities": [dict(zip(keys, x, strict=True)) for x in spans]}
    assert labelled(save(tmp_path / "a.jsonl", [row]), lang="zh") == [
        "㎎℃\\U0004行PET[CT|影像检查]示 [肺，门。影|疾病和诊断] "
    ]


def test_a_long_ccks_record_keeps_its_long_entity_whole(tmp_path):
    text = "患者头痛" * 150 + "左肺，门。" * 25
    span = {"start_pos": 600, "end_pos": 725, "label_type": "手术"}
    path = save(tmp_path / "a.jsonl", [{"originalText": text, "entities": [span]}])
    assert labelled(path, lang="zh") == [f"{text[:600]}[{text[600:]}|手术]"]


def test_parallel_files_that_slip_name_both_lines(tmp_path):
    text = save(tmp_path / "text.txt", "Take aspirin\nRest at home\n")
    tags = save(tmp_path / "tags.txt", "O B-DRUG\nO O\n")
    with pytest.raises(NoisyNerError, match=r"tags\.txt, line 2: 2 tags, but line 2 of .* has 3"):
        read(tags)
    with pytest.raises(NoisyNerError, match="line 2: this line has no partner"):
        read(save(tags, "O B-DRUG\n"), text_file=str(text))


def test_parallel_text_file_in_doubt_is_asked_for(tmp_path):
    save(tmp_path / "x1.txt", "Take aspirin\n")
    other = save(tmp_path / "x2.txt", "Take zorvex\n")
    tags = save(tmp_path / "tags.txt", "O B-DRUG\n")
    with pytest.raises(NoisyNerError, match=r"x1\.txt and x2\.txt both fit.*--text-file"):
        read(tags)
    assert labelled(tags, text_file=str(other)) == ["Take [zorvex|DRUG]"]


@pytest.mark.parametrize("name", ["export.json", "export_min.json", "export.csv"])
def test_what_label_studio_itself_exported(name):
    """Our review file, after one task was corrected, one left alone and one submitted empty."""
    docs, _ = read(EXPORTS / "label_studio_1.23" / name, strict=True)
    assert shown(docs) == [
        "💊 Take [zinc|DRUG] for a [dry cough|SYM]",
        "[Stop insulin or zorvex today|?]",
        "Rest at home",
    ]
    assert docs[0].ents[0].kb_id_ == ("D-007" if name == "export.json" else "")
