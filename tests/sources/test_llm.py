"""`label --llm`, against a server on loopback."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
import traceback
from pathlib import Path

import pytest

from spacy_noisyner import api
from spacy_noisyner.cli.label import label as label_command
from spacy_noisyner.corpus.origin import origin_of
from spacy_noisyner.sources.llm import threads
from spacy_noisyner.sources.llm.client import RightOfWay
from spacy_noisyner.sources.llm.endpoints import find_endpoints
from spacy_noisyner.sources.llm.server import PLAIN_TEXT
from tests.corpus.support import changes, labelled, language, run, save, shown, span_row
from tests.llm_server import HANG, ChatServer, Reply, completion, failure, right_answer

TEXT = "Zinc eased the cough."
RIGHT, UNKNOWN = "[Zinc|DRUG] eased the [cough|SYMPTOM].", f"[{TEXT}|?]"
ANSWER = '{"DRUG": ["zinc"], "SYMPTOM": ["cough"]}'
KEY = "sk-made-up-for-this-test"
MANY = [f"Take zinc on day {n}." for n in range(10, 22)]


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Building a tokenizer would be most of each test's time.
    monkeypatch.setattr("spacy_noisyner.jobs.label.blank_language", language)
    save(Path("types.csv"), "label,description\nDRUG,a medicine\nSYMPTOM,a complaint\n")
    with ChatServer() as server:
        yield server


@pytest.fixture
def label(server):
    def label(*texts, output=None, **settings):
        file = save(Path("texts.jsonl"), [{"text": text} for text in texts or [TEXT]])
        usual = {"llm": "tiny", "llm_url": server.url, "types": "types.csv"}
        return api.label(file, output, **usual | settings)

    return label


def flags(server):
    return ["--llm", "tiny", "--llm-url", server.url, "--types", "types.csv"]


def test_the_command_writes_a_corpus_that_knows_its_origin(server):
    save(Path("a.jsonl"), [{"id": 7, "text": TEXT}, {"text": "Rest."}, {"text": TEXT}])
    printed = run(label_command, "a.jsonl", *flags(server), "-o", "out/b.jsonl", "--account", "c")
    assert labelled(Path("out/b.jsonl")) == [RIGHT, "Rest.", RIGHT]
    first = json.loads(Path("out/b.jsonl").read_text().splitlines()[0])
    assert (first["labelled_by"], first["meta"]) == ("llm", {"id": 7})
    assert "tiny: 2 requests, 200 tokens in and 18 out" in printed
    assert json.loads(Path("c").read_text())["llm"]["tiny"]["answer_tokens"] == 18

    path, headers, body = server.requests[0]
    assert (path, body["model"], body["temperature"]) == ("/v1/chat/completions", "tiny", 0)
    assert "authorization" not in headers
    assert body["response_format"]["json_schema"]["schema"]["required"] == ["DRUG", "SYMPTOM"]
    instructions = body["messages"][0]["content"]
    assert "DRUG: a medicine" in instructions and '{"DRUG": [], "SYMPTOM": []}' in instructions


@pytest.mark.parametrize(
    "content",
    [
        f"Here you go:\n```json\n{ANSWER}\n```\nAnything else?",
        f"The entities are {ANSWER}.",
        f'<think>Perhaps {{"DRUG": ["eased"]}}</think>{ANSWER}',
        f'{{"entities": {ANSWER}}}',
        '{"drug": ["ZINC", "", "zinc"], "Symptom": "cough", "text": "Zinc eased the cough."}',
        '[{"text": "Zinc", "type": "DRUG", "start": 9, "end": 99}, ["cough", "SYMPTOM"]]',
        [{"type": "thinking", "thinking": "{}"}, {"type": "text", "text": ANSWER}],
    ],
)
def test_answers_in_other_shapes_give_the_same_labels(server, label, content):
    server.reply = lambda _: completion(content)
    result = label()
    assert (shown(result.docs), changes(result.account)) == ([RIGHT], {})


@pytest.mark.parametrize(
    ("content", "expected", "counted"),
    [
        ('{"DRUG": [], "SYMPTOM": null}', TEXT, {}),
        ("[]", TEXT, {}),
        ('{"entities": []}', TEXT, {}),
        ('{"DRUG": ["iron", "ease", "\\ud800"]}', TEXT, {"string-absent": 3}),
        ('{"DRUG": [], "ILL": ["cough"]}', "Zinc eased the [cough|?].", {"llm-other-type": 1}),
        (
            '{"DRUG": ["zinc"], "SYMPTOM": ["zinc"]}',
            "[Zinc|DRUG|SYMPTOM] eased the cough.",
            {"span-two-labels": 1},
        ),
    ],
)
def test_empty_and_invented_entities(server, label, content, expected, counted):
    server.reply = lambda _: completion(content)
    result = label(account_file="account.json")
    assert (shown(result.docs), changes(result.account)) == ([expected], counted)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (completion(ANSWER, "length"), "llm-cut-off"),
        (completion(None, refusal="I cannot help"), "llm-refused"),
        (completion("{}", "content_filter"), "llm-refused"),
        (completion(""), "llm-unreadable"),
        (completion(None), "llm-unreadable"),
        (completion("I cannot help"), "llm-unreadable"),
        (completion('{"error": "I cannot help"}'), "llm-unreadable"),
        (completion('{"error": null}'), "llm-unreadable"),
        (completion('{"DRUG": ["zinc"], "SYMPTOM": ["cou'), "llm-unreadable"),
        (completion('[{"text": "zinc", "type": "DRUG"}, {"te'), "llm-unreadable"),
        (completion("DRUG: zinc\nSYMPTOM: []"), "llm-unreadable"),
        (completion("<think>Perhaps {}"), "llm-unreadable"),
        (completion("```\n{}\n```\nor\n```\n" + ANSWER + "\n```"), "llm-unreadable"),
        (completion('["zinc", "cough"]'), "llm-unreadable"),
    ],
)
def test_an_unusable_answer_is_unknown_and_is_not_paid_for_again(server, label, reply, cause):
    server.scripted[TEXT] = [reply]
    for _ in range(2):
        result = label(TEXT, "Take iron")
        assert shown(result.docs) == [UNKNOWN, "Take [iron|DRUG]"]
        assert changes(result.account) == {cause: 1}
    assert len(server.requests) == 2


def test_types_may_be_called_like_the_keys_of_a_span(server, label):
    save(Path("types.csv"), "label,description\nSTART,from\nEND,to\nLABEL,a firm\nYEAR,when\n")
    answer = {"START": ["Rome"], "END": ["Oslo"], "LABEL": [], "YEAR": [1967, 1980]}
    server.reply = lambda _: completion(json.dumps(answer))
    assert shown(label("Rome to Oslo in 1967 or 1980").docs) == [
        "[Rome|START] to [Oslo|END] in [1967|YEAR] or [1980|YEAR]"
    ]


def test_a_higher_token_limit_asks_again_only_what_was_cut_off(server, label):
    server.scripted[TEXT] = [completion("{", "length")]
    label(TEXT, "Rest")
    assert shown(label(TEXT, "Rest", llm_max_tokens=4000).docs) == [RIGHT, "Rest"]
    assert server.texts == [TEXT, "Rest", TEXT]


@pytest.mark.parametrize(
    ("lang", "sentence"), [("en", "On day {} zinc eased it.  "), ("zh", "第{}天服用zinc。\n")]
)
def test_a_long_text_is_cut_at_sentences_and_a_bad_answer_loses_one_piece(
    server, label, lang, sentence
):
    text = "".join(map(sentence.format, range(70)))
    server.reply = lambda x: completion("") if "69" in x.text else right_answer(x)
    [doc] = label(text, lang=lang, llm_concurrency=1).docs
    assert len(server.texts) > 2 and "".join("".join(server.texts).split()) == "".join(text.split())
    assert all(piece.endswith(sentence.strip()[-1]) for piece in server.texts)
    answered, last = text.split(server.texts[-1])
    expected = f"{answered.replace('zinc', '[zinc|DRUG]')}[{server.texts[-1]}|?]{last}"
    assert shown([doc]) == [expected]


def test_a_blank_text_costs_nothing(server, label):
    assert [doc.text for doc in label("", " \n", TEXT).docs][-1:] == server.texts


def test_429_and_500_are_retried_when_the_server_says(server, label):
    server.scripted[TEXT] = [failure(429, wait="0.8"), failure(500), failure(503)]
    times = []
    server.process_request = lambda *arguments: (
        times.append(time.monotonic()) or ChatServer.process_request(server, *arguments)
    )
    assert shown(label().docs) == [RIGHT]
    # Left to itself, the client would wait at most 0.5 s.
    assert server.texts == [TEXT] * 4 and times[1] - times[0] >= 0.8


def test_no_request_starts_while_another_waits_out_a_429(server, label, monkeypatch):
    other_began, refused, on_retry = threading.Event(), threading.Event(), RightOfWay.on_retry
    monkeypatch.setattr(RightOfWay, "on_retry", lambda *args: on_retry(*args) or refused.set())

    def reply(request):
        if request.text == MANY[1] and not refused.is_set():
            other_began.wait(60)
            return failure(429, wait="0.8")
        if request.text == MANY[2]:
            other_began.set()
            refused.wait(60)
        return right_answer(request)

    server.reply = reply
    label(*MANY[:4], llm_concurrency=2)
    assert server.texts[-2:] == [MANY[1], MANY[3]]


@pytest.mark.parametrize(
    "replies",
    [
        [failure(500)] * 6,
        [failure(400, "Filtered")],
        [Reply(200, {"error": "Too long"})],
        [HANG] * 2,
    ],
)
def test_a_text_that_the_server_fails_on_is_unknown_until_the_next_run(server, label, replies):
    server.scripted[TEXT] = list(replies)
    result = label(TEXT, "Take iron", llm_timeout=1 if HANG in replies else 60)
    assert shown(result.docs) == [UNKNOWN, "Take [iron|DRUG]"]
    assert changes(result.account) == {"llm-unanswered": 1}
    assert server.texts.count(TEXT) == len(replies)
    assert "response_format" in server.requests[-1].body
    server.requests.clear()
    assert shown(label(TEXT, "Take iron").docs)[0] == RIGHT
    assert server.texts == [TEXT]


@pytest.mark.parametrize(
    ("reply", "message", "n_requests"),
    [
        (failure(401, "Bad key"), "HTTP 401: Bad key.*--llm-key-env", 1),
        (Reply(404, {"error": "No model tiny"}), "HTTP 404: No model tiny. Check --llm", 1),
        (failure(429, "Come tomorrow", wait="86400"), "Come tomorrow .Retry-After: 86400", 1),
        (failure(429, "No quota"), "No quota", 6),
        (failure(400, "Invalid model"), "Invalid model", 6),
        (failure(500, "Out of memory\x1b[2J"), r"Out of memory\\x1b", 12),
        (Reply(200, "<html>Log in</html>"), "no chat completion: <html>Log in", 2),
        (HANG, "raise --llm-timeout", 2),
    ],
)
def test_a_server_that_can_answer_nothing_stops_the_run(server, label, reply, message, n_requests):
    server.reply = lambda _: reply
    with pytest.raises(api.NoisyNerError, match=f"^tiny at {server.url}: .*{message}"):
        label(*MANY, output="out.spacy", llm_timeout=0.3 if reply is HANG else 60)
    assert len(server.requests) == n_requests and set(server.texts) <= {MANY[0], PLAIN_TEXT}
    assert not Path("out.spacy").exists()


def test_a_server_that_is_not_running(label):
    with ChatServer() as gone:
        pass
    with pytest.raises(api.NoisyNerError, match="that the server runs"):
        label(llm_url=gone.url)


def test_an_error_halfway_keeps_the_answers_under_way(server, label):
    is_asked = threading.Event()

    def reply(request):
        if request.text == MANY[1]:
            is_asked.set()
            time.sleep(0.3)
        if request.text == MANY[2] and is_asked.wait(30):
            return failure(402)
        return right_answer(request)

    server.reply = reply
    with pytest.raises(api.NoisyNerError, match="402"):
        label(*MANY, llm_concurrency=2)
    assert label(*MANY[:2]).llm_report.models[0].reused == 2 and len(server.requests) == 3


def test_a_hung_request_does_not_hold_up_an_error(server, label, monkeypatch):
    monkeypatch.setattr(threads, "GRACE_SECONDS", 0)
    server.scripted = {MANY[1]: [HANG], MANY[2]: [failure(401)]}
    started = time.monotonic()
    with pytest.raises(api.NoisyNerError, match="401"):
        label(*MANY[:3])
    assert time.monotonic() - started < 60


@pytest.mark.parametrize(
    ("refused", "reply", "accepted"),
    [
        ({"response_format"}, failure(400), {"temperature", "max_tokens"}),
        ({"response_format"}, failure(500, "Bad response_format"), {"temperature", "max_tokens"}),
        ({"temperature", "max_tokens"}, failure(400), {"response_format", "max_completion_tokens"}),
        ({"response_format", "temperature"}, failure(422), set()),
    ],
)
def test_parameters_that_a_server_refuses_are_dropped_once(server, label, refused, reply, accepted):
    server.reply = lambda request: reply if refused & request.body.keys() else right_answer(request)
    assert all(doc.ents for doc in label(*MANY).docs)
    later = [request.body.keys() for request in server.requests if request.text in MANY[1:]]
    assert later == [{"model", "messages", *accepted}] * len(MANY[1:])


def test_a_few_requests_run_at_a_time(server, label):
    together, running, most = threading.Barrier(3, timeout=30), [], []

    def reply(request):
        running.append(request)
        most.append(len(running))
        if request.text != MANY[0]:
            together.wait()
        running.remove(request)
        return right_answer(request)

    server.reply = reply
    label(*MANY[:10], llm_concurrency=3)
    assert max(most) == 3


@pytest.mark.skipif(sys.platform == "win32", reason="Needs SIGKILL")
def test_no_answer_is_asked_for_again_after_a_kill(server):
    save(Path("a.txt"), "\n".join(MANY))
    server.scripted = {text: [HANG] for text in MANY[6:8]}
    arguments = ["a.txt", *flags(server), "--llm-concurrency", "2", "-o", "out.spacy"]
    with subprocess.Popen([sys.executable, "-m", "spacy_noisyner", "label", *arguments]) as first:
        try:
            assert all(server.hanging.acquire(timeout=120) for _ in range(2))
            with pytest.raises(api.OutputError, match="Another run"):
                run(label_command, *arguments)
        finally:
            first.send_signal(signal.SIGKILL)
    server.requests.clear()
    assert "Reused 6 kept answers" in run(label_command, *arguments)
    assert sorted(server.texts) == MANY[6:]
    assert labelled(Path("out.spacy")) == [text.replace("zinc", "[zinc|DRUG]") for text in MANY]


def test_answers_are_kept_by_model_prompt_and_text(server, label):
    label(output="a.spacy")
    label(output="b.jsonl", llm_url=f"{server.url}/chat/completions/")
    assert len(server.requests) == 1
    label(llm="other")
    save(Path("types.csv"), "label,description\nDRUG,any medicine\nSYMPTOM,a complaint\n")
    label()
    label(answers="elsewhere")
    assert len(server.requests) == 4


def test_a_damaged_store_is_named(label):
    save(Path("kept/answers.sqlite"), "not a database at all")
    with pytest.raises(api.OutputError, match=r"answers\.sqlite.*--answers"):
        label(answers="kept")


def test_a_limit_tries_the_first_texts_and_estimates_the_rest(server, label):
    trial = label(*MANY, MANY[0], limit=3)
    assert len(trial.docs) == 3 and sorted(server.texts) == MANY[:3]
    assert "other 10 texts: 9 requests, about 900 tokens in and 81 out" in str(trial)
    assert label(*MANY).llm_report.models[0].used == (9, 900, 81)


def test_a_server_that_counts_no_tokens(server, label):
    server.reply = lambda _: Reply(200, {"choices": [{"message": {"content": ANSWER}}]})
    assert "11 requests, with no count of tokens" in str(label(*MANY, limit=1))


def test_examples_cover_the_types_and_show_nothing_unknown(server, label):
    rows = [span_row(text, (5, 9, "drug")) for text in MANY * 2 + [f"{x} Again." for x in MANY]]
    rows += [span_row("Not sure", unknown=[{"start": 0, "end": 3}]), span_row("Rest")]
    rows += [span_row("A cough", (2, 7, "SYMPTOM"))]
    label(examples=save(Path("examples.jsonl"), rows))
    turns = [turn["content"] for turn in server.requests[0].body["messages"][1:-1]]
    answers = dict(zip(turns[::2], map(json.loads, turns[1::2]), strict=True))
    assert len(answers) == 20 and "Not sure" not in answers
    assert answers[MANY[0]] == {"DRUG": ["zinc"], "SYMPTOM": []}
    assert answers["A cough"]["SYMPTOM"] == ["cough"] and not any(answers["Rest"].values())


def test_several_models_vote(server, label):
    answers = {"a": ANSWER, "b": '{"DRUG": ["zinc", "eased"]}', "c": ANSWER}
    server.reply = lambda request: completion(answers[request.body["model"]])
    docs = label(llm=list(answers)).docs
    assert shown(docs) == ["[Zinc|DRUG] [eased|?] the [cough|SYMPTOM]."]
    assert origin_of(docs) == "llm"


def test_a_wrong_second_model_stops_before_the_first_has_done(server, label):
    server.reply = lambda x: failure(404) if x.body["model"] == "b" else right_answer(x)
    with pytest.raises(api.NoisyNerError, match=r"^b at"):
        label(*MANY, llm=["a", "b"])
    assert len(server.requests) == 2


def test_a_term_list_votes_on_its_own_types_and_gives_ids(server, label):
    terms = save(Path("terms.csv"), "id,term,label\nD1,zinc,drug\nP1,home,PLACE\n")
    texts = [TEXT, "Iron at home", "Zinc or rest"]
    server.scripted[texts[2]] = [completion("")]
    label(*texts)
    docs = label(*texts, terms=terms).docs
    assert shown(docs) == [RIGHT, "[Iron|?] at [home|PLACE]", "[Zinc|DRUG] [or rest|?]"]
    assert (docs[0].ents[0].kb_id_, origin_of(docs), len(server.requests)) == ("D1", None, 3)


def test_the_environment_sends_nothing_anywhere(server, label, monkeypatch):
    with ChatServer() as other:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY", "OPENAI_BASE_URL"):
            monkeypatch.setenv(name, other.address)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"OPENAI_{name}", KEY)
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Token: {KEY}\nAuthorization: {KEY}")
        label()
        assert KEY not in str(server.requests) and server.texts == [TEXT] and not other.requests
        label("Rest", llm_proxy=other.address)
        assert other.texts == ["Rest"]


def test_a_redirect_is_not_followed(server, label):
    with ChatServer() as other:
        server.reply = lambda _: Reply(307, "", (("Location", f"{other.url}/chat/completions"),))
        with pytest.raises(api.NoisyNerError, match=f"{other.url}.*no redirect"):
            label()
        assert not other.requests


def test_a_key_goes_to_its_own_server_and_is_never_kept_or_shown(server, label, monkeypatch):
    monkeypatch.setenv("MY_KEY", f"{KEY}\n")
    server.scripted["Rest"] = [failure(400, f"Not with {KEY}"), failure(401, f"Bad key {KEY}")]
    with ChatServer() as other:
        settings = {"llm": ["a", "b"], "llm_url": [server.url, other.url]}
        settings |= {"llm_key_env": ["MY_KEY", ""], "account_file": "account.json"}
        result = label(TEXT, "Rest", output="out.jsonl", **settings)
        with pytest.raises(api.NoisyNerError, match=r"Bad key \[key\]") as stop:
            label("Rest", **settings)
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert other.requests and KEY not in str(other.requests)
    assert KEY not in f"{result} {traceback.format_exception(stop.value)}"
    for file in filter(Path.is_file, Path().rglob("*")):
        assert KEY.encode() not in file.read_bytes() and b"127.0.0.1" not in file.read_bytes()


def test_openais_variable_is_for_openai_alone(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    urls = ["https://api.openai.com/v1", "http://api.openai.com/v1", "https://api.openai.com.test"]
    assert [endpoint.key for endpoint in find_endpoints("abc", urls, [])] == [KEY, "", ""]


@pytest.mark.skipif(os.name != "posix", reason="Needs Unix permissions")
def test_kept_answers_are_private_and_out_of_git(label):
    label(output="out/a.spacy")
    folder = Path("out/.noisyner-answers")
    assert not any(path.stat().st_mode & 0o077 for path in (folder, folder / "answers.sqlite"))
    assert (folder / ".gitignore").read_text() == "*\n"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"llm": None}, "Give --terms, or --llm"),
        ({"llm": None, "terms": "types.csv"}, "need --llm too"),
        ({"llm_url": None}, "There is no default"),
        ({"llm_url": ""}, "not an address"),
        ({"llm_url": "localhost:8080"}, "not an address"),
        ({"llm_url": f"http://me:{KEY}@localhost/v1"}, "no password"),
        ({"llm_url": f"http://localhost/v1?key={KEY}"}, "no password or query"),
        ({"llm_key_env": KEY}, "give its name, not the key"),
        ({"llm_key_env": ["", ""]}, "once for each --llm-url"),
        ({"llm": ["a", "a"]}, "its own"),
        ({"llm_proxy": KEY}, "not an address"),
        ({"llm_concurrency": 0}, "--llm-concurrency is 0"),
        ({"limit": 0}, "limit is 0"),
        ({"types": None}, "--types"),
        ({"types": "absent.csv"}, "absent.csv"),
        ({"output": "types.csv", "to": "conll"}, "already an input"),
        ({"output": "out.pdf"}, "out.pdf"),
        ({"answers": "types.csv"}, "is a file"),
        ({"examples": "other.jsonl"}, "record 1: the label 'PER' is not among the types"),
        ({"terms": "types.csv"}, "No term matches"),
    ],
)
def test_a_mistake_is_refused_before_any_request(server, label, settings, message):
    save(Path("other.jsonl"), [span_row("Ann", (0, 3, "PER"))])
    with pytest.raises(api.NoisyNerError, match=message) as stop:
        label(**settings)
    assert not server.requests and KEY not in str(stop.value)
