"""A chat server on loopback, whose replies a test decides."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

NAMES = {"DRUG": ["zinc", "iron"], "SYMPTOM": ["cough"]}
# A reply that never comes.
HANG = object()


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        return self.body["messages"][-1]["content"]


class Reply(NamedTuple):
    status: int
    body: object
    headers: tuple = ()


def completion(content, finish_reason="stop", **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    return Reply(
        200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 9}}
    )


def failure(status, message="It failed", wait="0.001"):
    return Reply(status, {"error": {"message": message}}, (("Retry-After", wait),))


def right_answer(request):
    text = request.text.lower()
    found = {label: [name for name in names if name in text] for label, names in NAMES.items()}
    return completion(json.dumps(found))


class ChatServer(ThreadingHTTPServer):
    """`scripted` has the next replies for a text, and `reply` makes all the others."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.address}/v1"
        self.requests, self.scripted, self.reply = [], {}, right_answer
        self.hanging, self.closing = threading.Semaphore(0), threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    @property
    def texts(self):
        return [request.text for request in self.requests]

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        self.server.requests.append(request)
        scripted = self.server.scripted.get(request.text)
        reply = scripted.pop(0) if scripted else self.server.reply(request)
        if reply is HANG:
            self.server.hanging.release()
            self.server.closing.wait()
            return
        content = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in (*reply.headers, ("Content-Length", len(content))):
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass
