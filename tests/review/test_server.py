"""Whom the review's server answers, and what it does with a bad request."""

import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.review.server import listen
from tests.review.served import answers, serving, untrained


@pytest.fixture(scope="module")
def review(tmp_path_factory):
    with untrained(tmp_path_factory.mktemp("review"), ["We met [Ann|PER] in secret"]) as review:
        yield review


@pytest.fixture(scope="module")
def server(review):
    with serving(review) as server:
        yield server


def ask(address, body=None, **headers):
    url = urlsplit(address)
    connection = HTTPConnection(url.hostname, url.port)
    connection.request("GET" if body is None else "POST", url.path, body, headers)
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def root_of(server):
    return f"http://{urlsplit(server.address).netloc}"


def test_it_listens_on_loopback_at_the_same_port_for_the_same_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with listen(tmp_path / "review") as listener:
        host, port = listener.getsockname()
        with pytest.raises(NoisyNerError, match=f"Port {port} cannot be opened.*--port"):
            listen(tmp_path.joinpath("review").relative_to(tmp_path))
    assert host == "127.0.0.1"


@pytest.mark.parametrize("start", ["", "/", "/guess", "/%C3%A9"])
def test_nothing_is_served_without_the_token(server, start):
    assert "secret" in ask(f"{server.address}api/next", "{}").text
    for path, body in ("/", None), ("/main.js", None), ("/api/next", "{}"):
        response = ask(root_of(server) + start + path, body)
        assert (response.status, "printed" in response.text) == (403, True)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://example.com"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Host": "example.com", "Origin": "http://example.com"}, 400),
        ({"Host": "127.0.0.1.example.com"}, 400),
    ],
)
def test_another_origin_or_host_is_refused_even_with_the_token(server, review, headers, status):
    body = json.dumps({"key": review.next_card().key, "entities": []})
    assert ask(f"{server.address}api/answer", body, **headers).status == status
    assert answers(review) == []


def test_a_tunnel_may_change_the_name_and_the_port(server):
    headers = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert ask(f"{server.address}api/status", "{}", **headers).status == 200


def test_the_page_may_load_nothing_from_elsewhere_and_is_not_cached(server):
    response = ask(server.address)
    assert "<title>noisyner review</title>" in response.text
    assert response.getheader("content-security-policy").startswith("default-src 'self';")
    assert response.getheader("cache-control") == "no-store"
    assert ask(f"{server.address}../server.py").status == 404


def test_the_address_on_the_browsers_command_line_works_once(server):
    assert root_of(server) + ask(server.launch_address).getheader("location") == server.address
    assert ask(server.launch_address).status == 403


@pytest.mark.parametrize(
    ("action", "body", "status", "words"),
    [
        ("answer", "{", 400, "Invalid JSON"),
        ("answer", "[]", 400, "A bad request"),
        ("answer", '{"key": "KEY"}', 400, "Missing"),
        ("answer", '{"key": "KEY", "entities": [{"start": "a"}]}', 400, "integer"),
        ("answer", '{"key": "KEY", "entities": [{"start":0,"end":9,"label":"A"}]}', 400, "token 0"),
        ("answer", '{"key": "other", "entities": []}', 400, "no sentence"),
        ("add_label", '{"name": " "}', 400, "cannot name a type"),
        ("try_text", '{"text": "Ann"}', 503, "no model yet"),
        ("close", "{}", 404, "no such action"),
    ],
)
def test_a_bad_request_gets_a_message_and_changes_nothing(
    server, review, action, body, status, words
):
    response = ask(f"{server.address}api/{action}", body.replace("KEY", review.next_card().key))
    assert response.status == status
    assert words in json.loads(response.text)["error"]
    assert (answers(review), review.labels) == ([], ("PER",))
