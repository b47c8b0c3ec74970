"""One labelled sentence, and one without entities, in the many shapes that people have them."""

import json

import openpyxl
import pytest

from spacy_noisyner.errors import NoisyNerError
from tests.corpus.support import changes, labelled, read, read_raw, save, shown, span_row

TEXT = "Take zinc for dry cough"
WORDS = TEXT.split()
TAGS = ["O", "B-DRUG", "O", "B-SYM", "I-SYM"]
EXPECTED = ["Take [zinc|DRUG] for [dry cough|SYM]", "Rest well"]
SPANS = [(5, 9, "DRUG", "zinc"), (14, 23, "SYM", "dry cough")]
SENTENCES = [list(zip(WORDS, TAGS, strict=True)), [("Rest", "O"), ("well", "O")]]


def columns(row, before="", after="\n", top=""):
    """`row` is filled for each token: w is the word, t its tag, i its number, s its sentence's."""
    return top + "".join(
        before.format(s=s)
        + "".join(row.format(w=w, t=t, i=i, s=s) for i, (w, t) in enumerate(sentence, 1))
        + after
        for s, sentence in enumerate(SENTENCES, 1)
    )


def each(shape):
    return [shape(*span) for span in SPANS]


CONLLU = "{i}\t{w}\t_\tX\t_\t_\t0\tdep\t_\t"


@pytest.mark.parametrize(
    "name, content",
    [
        ("a.iob2", columns("{i}\t{w}\t{t}\t-\t-\n", "# newdoc\n# text = a, b; c d\n# id = {s}\n")),
        ("a.txt", columns("{w}\t{t}\n", "# newpar\n#\n# a remark\n")),
        ("a.txt", columns("{w} {t}\n", "# newpar\n# sent_id = {s}\n")),
        ("a.txt", columns("{w} _ _ {t}\n", "# id 5c1e\tdomain=en\n")),
        ("a.txt", columns("{s}.{i}\t{w}\t{t}\n")),
        ("a.txt", columns("{s}-{i} {w} {t}\n")),
        ("a.txt", columns("t{i}\t{w}\t{t}\n")),
        ("a.txt", columns("report\t{w}\t{t}\n")),
        ("a.txt", columns("news/doc_7 0 {i} {w} NN {t}\n")),
        ("a.txt", columns("s{s}\t{w}\t{t}\n", after="")),
        ("a.txt", columns("{t}\t{w}\n")),
        ("a.txt", columns("{w}\t{i}0\t{i}9\t{t}\n")),
        ("a.txt", columns("{w} NN B-NP {t}\n")),
        ("a.txt", columns("{w} NN {t} B-NP\n")),
        ("a.txt", columns("{w}\t{t}\tO\n")),
        ("a.txt", columns("{w}\t{t}\n").replace("\tO", "\t0")),
        ("a.txt", columns("{w}\t{t}\n").replace("\tO", "\to")),
        ("a.txt", columns("{w}\t{t}\n").replace("\tO", "\tOTHER")),
        ("a.txt", columns("{w} {t}\n", top="word Klasse\n").replace("B-", "").replace("I-", "")),
        ("a.iob", columns("{w}|NN|{t} ")),
        ("a.txt", columns("{w}/{t} ")),
        ("a.txt", columns("{w}/{t} ").replace("B-", "").replace("I-", "")),
        ("a.iob2", columns("{w}|{t}\n")),
        ("a.conllu", columns(CONLLU + "SpaceAfter=No|NE={t}\n", "# sent_id = {s}\n")),
        ("a.conllu", columns(CONLLU + "NER={t}\n").replace("NER=O", "_")),
        ("a.conllu", columns(CONLLU + "{t}\n", "1-2\tdel" + "\t_" * 8 + "\n")),
        ("a.conll", columns(CONLLU + "name={t}\n", "1-2\tdel" + "\t_" * 8 + "\n")),
        ("a.conllu", columns(CONLLU + "_\t{t}\n", "# global.columns = ID FORM NE\n")),
        ("a.csv", columns("{s},{i},{w},{t}\n", after="", top="Sentence ID,token,word,label\n")),
        ("a.csv", columns("{s};{w};{t}\n", after="", top="doc;Wort;Klasse\n")),
        ("a.tsv", columns("{w}\t{t}\tB-X\n", top="TOKEN\tNER\tother\n")),
        ("a.csv", f"tokens,ner_tags\n\"{WORDS}\",\"{TAGS}\"\n\"['Rest', 'well']\",\"['O', 'O']\""),
        (
            "a.csv",
            f"tokens,tags\n{WORDS};{TAGS}\n['Rest' 'well'];['O' 'O']".replace(", ", " ").replace(
                ";", ","
            ),
        ),
        ("a.csv", f"sentence,labels\n{TEXT},{' '.join(TAGS)}\nRest well,O O"),
        ("a.csv", f'text,entities\n{TEXT},"{[span[:3] for span in SPANS]}"\nRest well,[]'),
        ("a.csv", f"text,start,end,label\n{TEXT},5,9,DRUG\nRest well,,,\n{TEXT},14.0,23.0,SYM"),
        ("a.csv", f"Text,Entity,Type\n{TEXT},zinc,DRUG\n{TEXT},dry cough,SYM\nRest well,,"),
        ("a.json", json.dumps([[TEXT, [x[:3] for x in SPANS]], ["Rest well", []]])),
        (
            "a.json",
            json.dumps({"data": [span_row(TEXT, *[x[:3] for x in SPANS]), span_row("Rest well")]}),
        ),
        (
            "a.json",
            json.dumps(
                {
                    "classes": ["DRUG"],
                    "annotations": [
                        [TEXT, {"entities": [x[:3] for x in SPANS]}],
                        None,
                        ["Rest well", {"entities": []}],
                    ],
                }
            ),
        ),
        (
            "a.jsonl",
            [
                {"tokens": WORDS, "tags": [t.replace("O", "0") for t in TAGS]},
                {"tokens": ["Rest", "well"], "tags": ["0", "0"]},
            ],
        ),
        (
            "a.jsonl",
            [
                {
                    "tokens": WORDS,
                    "entities": [
                        {"type": "DRUG", "start": 1, "end": 2},
                        {"type": "SYM", "start": 3, "end": 5},
                    ],
                },
                {"tokens": ["Rest", "well"], "entities": []},
            ],
        ),
        (
            "a.jsonl",
            [
                {"tokens": WORDS, "ner": [[1, 1, "DRUG"], [3, 4, "SYM"]]},
                {"tokens": ["Rest", "well"], "ner": []},
            ],
        ),
        (
            "a.jsonl",
            [
                {"text": TEXT, "tokens": WORDS, "spans": [[1, 2, "DRUG"], [3, 5, "SYM"]]},
                span_row("Rest well"),
            ],
        ),
        (
            "a.jsonl",
            [
                {"text": TEXT, "tokens": WORDS, "spans": [[1, 1, "DRUG"], [3, 4, "SYM"]]},
                span_row("Rest well"),
            ],
        ),
        (
            "a.txt",
            "1|t|Take zinc\n1|a|for dry cough\n1\t5\t9\tzinc\tDRUG\tD1\n"
            "1\t14\t23\tdry cough\tSYM\n1\tCID\tD1\tD2\n\n2|t|Rest well\n",
        ),
    ],
    ids=lambda value: "" if isinstance(value, list) or len(value) > 9 else value,
)
def test_files(tmp_path, name, content):
    path = save(tmp_path / name, content)
    assert labelled(path, strict=True) == EXPECTED
    assert {doc.text for doc in read_raw(path)[0]} == {TEXT, "Rest well"}


@pytest.mark.parametrize(
    "entities",
    [
        each(lambda s, e, t, w: {"start": s, "end": e, "type": t}),
        each(lambda s, e, t, w: {"start": s, "end": e, "entity": t, "value": w.upper() + "s"}),
        each(lambda s, e, t, w: {"start": s, "end": e, "entity_group": t, "word": f" {w}"}),
        each(lambda s, e, t, w: {"start_idx": s, "end_idx": e - 1, "type": t, "entity": w}),
        each(lambda s, e, t, w: {"BeginOffset": s, "EndOffset": e, "Type": t, "Text": w}),
        each(lambda s, e, t, w: {"startOffset": s, "endOffset": e, "tag": t}),
        each(lambda s, e, t, w: {"offset": s, "length": e - s, "category": t, "text": w}),
        each(lambda s, e, t, w: {"span": [s, e], "label": t}),
        each(lambda s, e, t, w: {"label": [t], "points": [{"start": s, "end": e - 1, "text": w}]}),
        each(lambda s, e, t, w: [t, s, e]),
        each(lambda s, e, t, w: [s, e, t, w]),
        each(lambda s, e, t, w: [w, s, e, t]),
        each(lambda s, e, t, w: [t, w, [s, e]]),
        {t: {w: [[s, e - 1]]} for s, e, t, w in SPANS},
        {t: [[s, e]] for s, e, t, w in SPANS},
        {t: [{"text": w, "start": s, "end": e, "confidence": 0.5}] for s, e, t, w in SPANS},
        [
            {"entity": tag, "word": word, "start": start, "end": start + len(word.strip("#"))}
            for tag, word, start in [
                ("B-DRUG", "zi", 5),
                ("I-DRUG", "##nc", 7),
                ("B-SYM", "dry", 14),
                ("I-SYM", "cough", 18),
            ]
        ],
        each(lambda s, e, t, w: {"start": 0, "end": 1, "start_char": s, "end_char": e, "label": t}),
        # Strings.
        [{t: [w] for s, e, t, w in SPANS}],
        [*each(lambda s, e, t, w: [w, t]), ["for", "O"], {"text": "", "label": "GENE"}],
        f"```json {json.dumps(each(lambda s, e, t, w: [w, t]))}```",
        each(lambda s, e, t, w: {"text": w, "label": t}),
        each(lambda s, e, t, w: {"entity": w.title(), "type": t, "reason": "it is one"}),
        each(lambda s, e, t, w: {"name": w, "entity_type": t}),
        each(lambda s, e, t, w: {"entity": t, "value": w}),
        each(
            lambda s, e, t, w: {"extraction_text": w, "extraction_class": t, "char_interval": None}
        ),
        each(
            lambda s, e, t, w: {
                "extraction_text": w,
                "extraction_class": t,
                "alignment_status": "match_lesser",
                "char_interval": {"start_pos": s, "end_pos": s + 3},
            }
        ),
        [
            *each(lambda s, e, t, w: {"text": w, "label": t}),
            {"text": "for", "label": "X", "is_entity": False},
        ],
        each(lambda s, e, t, w: [w, t]),
        each(lambda s, e, t, w: [t, w]),
        each(lambda s, e, t, w: {t: w}),
        each(lambda s, e, t, w: {"type": t, "mentions": [w]}),
        {t: [w] for s, e, t, w in SPANS} | {"GENE": [], "PLACE": None},
        {t: w for s, e, t, w in SPANS},
        {w: t for s, e, t, w in SPANS},
        {"entities": {t: [w] for s, e, t, w in SPANS}, "entity_descriptions": {"DRUG": "for"}},
        f"Here they are:\n```json\n{json.dumps(each(lambda s, e, t, w: [w, t]))}\n```\nAny more?",
    ],
)
@pytest.mark.parametrize("keys", [("text", "entities"), ("input", "output")])
def test_entities(tmp_path, keys, entities):
    rows = [dict(zip(keys, row, strict=True)) for row in [(TEXT, entities), ("Rest well", [])]]
    assert labelled(save(tmp_path / "a.jsonl", rows), strict=True) == EXPECTED


@pytest.mark.parametrize("name", ["a.json", "a.txt", "a.md"])
def test_a_language_models_answer_as_it_came(tmp_path, name):
    rows = [{"text": TEXT, "entities": each(lambda s, e, t, w: [w, t])}, span_row("Rest well")]
    answer = f"Sure:\n\n```json\n{json.dumps(rows, indent=1)}\n```\nThat is all."
    assert labelled(save(tmp_path / name, answer)) == EXPECTED


def test_an_answer_that_is_cut_off_is_unknown(tmp_path):
    rows = [{"text": "zinc", "response": answer} for answer in ('{"X": ["zi', '{"X": ["zinc"]}')]
    docs, account = read(save(tmp_path / "a.jsonl", rows))
    assert (shown(docs), account.count("response-broken")) == (["[zinc|?]", "[zinc|X]"], 1)


@pytest.mark.parametrize(
    "text, strings, expected, counted",
    [
        ("Iron, iron, environment", ["iron"], "[Iron|X], [iron|X], environment", {}),
        ("dry cough, cough", ["cough", "dry cough"], "[dry cough|X], [cough|X]", {}),
        ("dry cough", ["cough", "dry cough"], "[dry cough|X]", {"span-nested": 1}),
        ("zinc", ["iron", "zinc", "zinc"], "[zinc|X]", {"string-absent": 1}),
        ("notable", ["no table"], "notable", {"string-absent": 1}),
        ("US told us", ["US"], "[US|X] told [us|?]", {"string-lower-case": 1}),
        ("L - dopa and Crohn’s", ["L-dopa", "Crohn's"], "[L - dopa|X] and [Crohn’s|X]", {}),
        ("रामायण राम", ["राम"], "रामायण [राम|X]", {}),
        ("서울에 간다", ["서울"], "[서울|X]에 간다", {"token-split": 1}),
        ("a 予VC片口服 b c d e f", ["VC片"], "a 予[VC片|X]口服 b c d e f", {"token-split": 1}),
    ],
)
def test_every_whole_word_mention_is_labelled(tmp_path, text, strings, expected, counted):
    docs, account = read(save(tmp_path / "a.jsonl", [{"text": text, "entities": {"X": strings}}]))
    assert (shown(docs), changes(account)) == ([expected], counted)


def test_a_string_under_two_labels_has_an_open_type(tmp_path):
    row = {"text": "zinc", "entities": {"DRUG": ["zinc"], "METAL": ["zinc"]}}
    assert labelled(save(tmp_path / "a.jsonl", [row])) == ["[zinc|DRUG|METAL]"]


def test_offsets_that_a_model_made_up_can_be_ignored(tmp_path):
    row = {"text": "zinc or zinc", "spans": [{"start": 2, "end": 3, "label": "X", "text": "zinc"}]}
    with pytest.raises(NoisyNerError, match="--offsets none"):
        read(path := save(tmp_path / "a.jsonl", [row]))
    assert labelled(path, offsets="none") == ["[zinc|X] or [zinc|X]"]


@pytest.mark.parametrize(
    "content, message, options",
    [
        (
            columns("{w} {t}\n").replace("B-", "").replace("I-", "").replace(" O", " OTHER"),
            "--outside-tag",
            {"outside_tag": "OTHER"},
        ),
        (
            "word tag\n"
            + columns("{w} {t}\n").replace("B-", "").replace("I-", "").replace(" O", " NIL"),
            "--outside-tag",
            {"outside_tag": "NIL"},
        ),
        (
            columns("{w} {t} B-X\n").replace("zinc B-DRUG B-X", "zinc B-DRUG O"),
            "--tag-column",
            {"tag_column": "2"},
        ),
        (columns("{w}\t{t}\n").replace("-", "\t"), "separate columns", None),
        (columns("{w} {t}\n").replace("B-SYM", "B-SYM|B-X"), "more than a tag", None),
        (
            [{"text": TEXT, "spans": [{"start": 5, "end": 9, "entity": "zinc"}]}],
            "--label-col",
            None,
        ),
        *[
            ([{"text": TEXT, "annotations": {"ann": [span]}}], "'ann'.*--spans-column", None)
            for span in ([5, 9, "DRUG"], {"start": 5, "end": 9, "label": "DRUG"})
        ],
        (columns("{w}{i} {t}\n"), "no column looks like text", None),
        (columns("{w} {t}\n").replace(" O", " O O").replace("-", " "), "separate columns", None),
        (columns(CONLLU + "SpaceAfter=No\n"), "no one attribute", None),
        (
            [
                {"tokens": WORDS, "tags": ["OTHER", "DRUG", "OTHER", "SYM", "SYM"]},
                {"tokens": ["Rest", "well"], "tags": ["OTHER"] * 2},
            ],
            "--outside-tag",
            {"outside_tag": "OTHER"},
        ),
        (
            [span_row(TEXT, (1, 2, "DRUG"), (3, 5, "SYM"), (2, 3, "X"))],
            "scraps of words.*--offsets",
            None,
        ),
        (
            [{"document": "note_1.txt", "entities": [[0, 4, "X"]]}],
            "'note_1.txt'.*--text-column",
            None,
        ),
        (
            [
                {
                    "story": TEXT,
                    "gold": {"found": each(lambda s, e, t, w: {"a": s, "b": e, "kind": t})},
                },
                {"story": "Rest well", "gold": {"found": []}},
            ],
            "'story'.*--text-column",
            {
                "text_column": "story",
                "spans_column": "gold.found",
                "start_column": "a",
                "end_column": "b",
                "label_column": "kind",
            },
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_file_in_doubt_is_refused_and_flags_settle_it(tmp_path, content, message, options):
    path = save(tmp_path / ("a.jsonl" if isinstance(content, list) else "a.conll"), content)
    with pytest.raises(NoisyNerError, match=message):
        read(path)
    assert options is None or labelled(path, **options) == EXPECTED


def test_of_nested_tag_columns_the_outer_is_read(tmp_path):
    rows = "1\tLeeds\tB-ORG\tB-LOC\n2\tUnited\tI-ORG\tO\n3\twon\tO\tO\n"
    docs, account = read(save(tmp_path / "a.tsv", rows))
    assert (shown(docs), changes(account)) == (["[Leeds United|ORG] won"], {"tag-columns": 1})


@pytest.mark.parametrize("row", ["\t O", "\t\tO", " \tO"])
def test_a_token_of_white_space(tmp_path, row):
    gap = row[1]
    [doc], _ = read(save(tmp_path / "a.conll", f"a{gap}O\n{row}\nzinc{gap}B-X\nb{gap}O\n"))
    assert [token.text for token in doc] == ["a", " ", "zinc", "b"]


@pytest.mark.parametrize(
    "rows",
    [
        [["Ward 3"], ["Word", "Tag"], *SENTENCES[0], [], *SENTENCES[1]],
        [["text", "entities"], [TEXT, json.dumps([x[:3] for x in SPANS])], ["Rest well", "[]"]],
        [["text", "start", "end", "label"], *[[TEXT, *x[:3]] for x in SPANS], ["Rest well"]],
    ],
)
def test_workbooks(tmp_path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.create_sheet("About", 0).append(["Exported in May"])
    book.save(tmp_path / "a.xlsx")
    assert labelled(tmp_path / "a.xlsx") == EXPECTED


def test_webanno(tmp_path):
    content = (
        "#FORMAT=WebAnno TSV 3.3\n#T_SP=x.POS|PosValue\n#T_SP=x.NamedEntity|identifier|value\n\n\n"
        "#Text=💊 zinc_50, dry cough\n1-1\t10-12\t💊\tX\t_\t_\t\n1-2\t13-20\tzinc\\_50\tX\t_\t_\t\n"
        "1-2.1\t13-17\tzinc\t_\t*\tDRUG\t\n1-3\t20-21\t,\tX\t_\t_\t\n"
        "1-4\t22-25\tdry\tX\t*[1]\tA\\_B[1]\t\n1-5\t26-31\tcough\tX\t*[1]|*[2]\tA\\_B[1]|C[2]\t\n"
    )
    assert labelled(save(tmp_path / "a.tsv", content)) == ["💊 [zinc|DRUG]_50, [dry cough|A_B]"]


def test_bioc_counts_from_the_start_of_the_document_and_may_count_bytes(tmp_path):
    content = (
        "<collection><document><id>7</id><passage><offset>0</offset><text>Rest</text></passage>"
        "<passage><offset>5</offset><text>é zinc zinc</text><annotation id='1'>"
        "<infon key='type'>DRUG</infon><infon key='identifier'>D1</infon>"
        "<location offset='8' length='4'/><text>zinc</text></annotation></passage>"
        "</document></collection>"
    )
    docs, _ = read(save(tmp_path / "a.xml", content), strict=True)
    assert (shown(docs), docs[1].ents[0].kb_id_) == (["Rest", "é [zinc|DRUG] zinc"], "D1")
    with pytest.raises(NoisyNerError, match="not valid BioC"):
        read(save(tmp_path / "a.xml", content[:-30]))


def test_doccano_may_count_graphemes(tmp_path):
    rows = [{"text": "👩‍⚕️ gave zinc, 👍🏽 iron", "label": [[7, 11, "X"], [15, 19, "X"]]}]
    assert labelled(save(tmp_path / "a.jsonl", rows)) == ["👩‍⚕️ gave [zinc|X], 👍🏽 [iron|X]"]


def label_studio(text, *values, **more):
    results = [{"type": next(reversed(value)), "value": value} for value in values]
    return [{"data": {"text": text}, "annotations": [{"result": results}], **more}]


@pytest.mark.parametrize(
    "values, expected",
    [
        ([{"start": 5, "end": 9, "taxonomy": [["Thing", "DRUG"]]}], "Take [zinc|DRUG]"),
        ([{"start": 5, "end": 9, "text": "in", "labels": ["DRUG"]}], "Take [zinc|DRUG]"),
        (
            [{"start": 5, "end": 9, "choices": ["oral"]}, {"start": 5, "end": 9, "labels": ["X"]}],
            "Take [zinc|X]",
        ),
        ([{"start": 5, "end": 9, "text": ["a remark"]}], "Take [zinc|?]"),
    ],
)
def test_label_studio_regions(tmp_path, values, expected):
    assert labelled(save(tmp_path / "a.json", label_studio("Take zinc", *values))) == [expected]


@pytest.mark.parametrize("text", ["/data/upload/1/a.txt", "s3://notes/a.txt"])
def test_label_studio_text_that_is_elsewhere_is_refused(tmp_path, text):
    with pytest.raises(NoisyNerError, match="URL"):
        read(save(tmp_path / "a.json", label_studio(text, {"start": 1, "end": 5, "labels": ["X"]})))


def test_prodigy_has_the_last_word_over_what_we_left_unknown(tmp_path):
    unknown = [{"start": 0, "end": 4, "labels": ["A", "B"]}, {"start": 8, "end": 12}]
    row = span_row("zinc or iron", (0, 4, "A"), unknown=unknown, answer="accept")
    assert labelled(save(tmp_path / "a.jsonl", [row])) == ["[zinc|A] or iron"]


def test_a_label_takes_its_commonest_spelling_across_files(tmp_path):
    rows = [span_row(f"zinc {n}", (0, 4, x)) for n, x in enumerate(["drug.", "Drug", "ＤＲＵＧ"])]
    other = save(tmp_path / "b.conll", "iron B-Drug\n")
    _, account = read(save(tmp_path / "a.jsonl", rows), other)
    assert (account.entities, changes(account)) == ({"Drug": 4}, {"label-spelling": 2})


def test_files_about_the_data_are_not_data(tmp_path):
    for name in ("README.txt", "LICENSE", "notes.md", "a.conll"):
        save(tmp_path / name, "zinc B-X\n" if "conll" in name else "About these files")
    docs, account = read(tmp_path)
    assert (shown(docs), changes(account)) == (["[zinc|X]"], {"file-about": 2, "no-labels": 1})


def test_brat_gives_an_entity_its_id(tmp_path):
    save(tmp_path / "a.txt", "zinc")
    [doc], _ = read(save(tmp_path / "a.ann", "T1\tX 0 4\tzinc\nN1\tReference T1 MeSH:D1\tZinc\n"))
    assert doc.ents[0].kb_id_ == "MeSH:D1"


@pytest.mark.parametrize(
    "row",
    [
        '7,  zinc,"[[2, 6, 1]]"',
        '7,"\n zinc","[[2, 6, 1]]"',
        '7, zinc, "[[0, 4, 1]]"',
        '7, zinc,"[[0, 4, 1]]"',
    ],
)
def test_offsets_may_count_the_white_space_before_a_cells_text(tmp_path, row):
    [text] = labelled(save(tmp_path / "a.csv", f"id,text,spans\n{row}\n"), strict=True)
    assert text == "[zinc|1]"


def test_entities_without_their_text_are_not_taken_for_records(tmp_path):
    with pytest.raises(NoisyNerError, match="--text-column"):
        read(save(tmp_path / "a.jsonl", [{"entities": [{"text": "zinc", "label": "DRUG"}]}]))


def test_a_name_and_a_type_beside_a_note_are_no_entity(tmp_path):
    with pytest.raises(NoisyNerError, match="no labels"):
        read(save(tmp_path / "a.csv", "name,type,text\nAnn,letter,Dear Ann\n"))


@pytest.mark.parametrize("groups", ["OOB", "OOA"])
def test_notes_beside_a_blood_group_are_not_tokens(tmp_path, groups):
    rows = "".join(f"{n},Rest {group},{group}\n" for n, group in enumerate(groups))
    docs, _ = read_raw(save(tmp_path / "a.csv", f"id,text,blood\n{rows}"))
    assert [doc.text for doc in docs] == [f"Rest {group}" for group in groups]


def test_parts_of_speech_beside_spans_are_not_the_tags(tmp_path):
    row = span_row("Take zinc", (5, 9, "DRUG"), tokens=["Take", "zinc"], tags=["VB", "NN"])
    assert labelled(save(tmp_path / "a.jsonl", [row])) == ["Take [zinc|DRUG]"]


def test_a_conllu_attribute_that_no_word_has_is_refused(tmp_path):
    with pytest.raises(NoisyNerError, match="no one attribute"):
        read(save(tmp_path / "a.conllu", columns(CONLLU + "NE={t}\n")), tag_column="NER")


def test_a_span_under_a_merged_text_cell_is_not_lost(tmp_path):
    with pytest.raises(NoisyNerError, match=r"line 3: .*labels and no text"):
        read(save(tmp_path / "a.csv", f"text,entity,type\n{TEXT},zinc,DRUG\n,dry cough,SYM\n"))
